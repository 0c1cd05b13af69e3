import { digest } from '../core/digest.ts';
import type { Progress } from '../core/progress.ts';
import { count } from '../core/words.ts';
import type { CatalogSetting } from '../project/catalogs/settings.ts';
import type { Config } from '../project/config/config.ts';
import { loadEnvironment } from '../project/config/environment.ts';
import { formatMemory } from '../project/settings/memory.ts';
import type { Settings } from '../project/settings/settings.ts';
import { chooseCatalogs } from './choose-catalogs.ts';
import { chooseRuntime } from './choose-runtime.ts';
import { type ConnectOptions, type LocalCluster, localCluster } from './connect.ts';
import { fitStack } from './fit-stack.ts';
import { type ClusterFlags, checkClusterFlags } from './flags.ts';
import { composeOverrides, writeGeneratedFiles } from './generated-files.ts';
import { writeCertificate } from './login/login.ts';
import { knownSecrets, readSecrets } from './login/secrets.ts';
import { vetManifest } from './manifest/follow.ts';
import { catalogKinds, releaseOf } from './pins.ts';
import { copyPlugins } from './plugin-copies.ts';
import { choosePort, chooseSparePorts, pinnedPort, withPortLock } from './ports.ts';
import { withLookupsHeld } from './readiness/held-lookups.ts';
import { managedCluster } from './readiness/project-inputs.ts';
import { waitUntilReady } from './readiness/readiness.ts';
import { type ClusterRecord, findRecord, type Launch, newRecord, saveRecord } from './record.ts';
import { canHoldLookups } from './render/discovery.ts';
import { COORDINATOR, nodesOf, type Stack } from './render/stack.ts';
import { stackFiles } from './render/stack-files.ts';
import type { NodeState } from './runtime.ts';
import { isService, serversOf, withGeneratedSecrets } from './services/services.ts';
import { recordStart } from './started-with.ts';
import { stopLeftovers } from './stop.ts';

const PORT_CLAIM_MS = 120_000;

export interface StartRequest extends ConnectOptions {
  readonly config: Config;
  readonly settings: Settings;
  readonly flags: ClusterFlags;
  readonly progress: Progress;
  /** Whether nodes that were ready, and still run, need not answer again. */
  readonly trustsNodes?: boolean | undefined;
}

export interface StartedCluster extends LocalCluster {
  /** Holds the shared secret: print only parts of it. */
  readonly stack: Stack;
  /** The nodes that this call started. Empty when nothing had changed. */
  readonly started: readonly string[];
  /** Makes later starts quicker, in the background. The more the cluster has done by then, the better. */
  prepareNextStart(): Promise<void>;
}

/** Brings the cluster in line with the project's files and returns once it is ready. The caller holds the lock. */
export async function startCluster(request: StartRequest): Promise<StartedCluster> {
  const { config, settings, flags, progress, signal, onStatement } = request;
  const { root } = config;
  checkClusterFlags(flags);
  const warnings = vetManifest(config, settings);
  const catalogs = await chooseCatalogs(config, settings);
  const known = (await findRecord(root)) ?? (await newRecord(root));
  const environment = withGeneratedSecrets(loadEnvironment(root), known);
  const written = readSecrets(catalogs, environment);
  const runtime = await chooseRuntime(root, known, settings, flags.runtime, progress);
  const fitted = await fitStack(request, known, runtime, catalogs);
  const serviceImages = { ...fitted.serviceImages };
  for (const server of serversOf(fitted))
    serviceImages[server.name] = await runtime.installService(server, request, serviceImages[server.name]);
  const { projectId, login, workers, install, plugins = [] } = fitted;
  // Fitting may have moved an address into a variable.
  const secrets = {
    ...written,
    ...knownSecrets(
      fitted.catalogs.map((catalog) => ({ catalog })),
      environment,
    ),
  };
  await stopLeftovers(known, runtime, progress);

  const before = await runtime.nodes();
  const running = before.filter((node) => node.running).map(({ name }) => name);
  const record = { ...known, login, sparePorts: await chooseSparePorts(fitted, running) };
  const pinned = record.launch?.pinned ?? false;
  const launch = await claimPort(request, record, running.includes(COORDINATOR), {
    runtime: runtime.name,
    release: releaseOf(install),
    image: install.runtime === 'docker' ? install.pin : undefined,
    serviceImages,
    engine: await runtime.engine(),
    catalogKinds: { ...record.launch?.catalogKinds, ...catalogKinds(catalogs) },
    workers,
    pinned,
  });
  const { port } = launch;
  const stack: Stack = { ...fitted, serviceImages, port, sparePorts: record.sparePorts };
  const cluster = localCluster(stack, { signal, onStatement });
  try {
    await writeGeneratedFiles(root, projectId, stackFiles(stack, composeOverrides(root)));
    if (login) await writeCertificate(projectId, login);
    await copyPlugins(root, plugins);
    const { started, nodesDigest } = await progress.step(
      `Start Trino ${launch.release} (${runtime.name})`,
      async (step) => {
        await runtime.start(stack, secrets, signal);
        const after = await runtime.nodes();
        await recordStart({ root, stack, environment }, after);
        const names = startedSince(before, after);
        step.update(describeStart(names, stack));
        return { started: names, nodesDigest: digest(after.map(({ instance }) => instance)) };
      },
    );
    if (!started.every(isService)) tellAdaptations(stack, catalogs, warnings, progress);
    const inputs = { catalogs, plugins, manifest: managedCluster(config, settings) };
    const wasReady = known.launch?.readyNodes === nodesDigest;
    const check = { ...inputs, cluster, stack, runtime, started, wasReady, secrets, progress, signal };
    const isAllNew = nodesOf(stack).every(({ name }) => started.includes(name));
    if (isAllNew && canHoldLookups(stack)) {
      await saveRecord({ ...record, launch: { ...claimed(launch), hidesWorkers: true } });
      await withLookupsHeld(check, (until) => waitUntilReady({ ...check, signal: until }));
    } else await waitUntilReady({ ...check, trustsNodes: request.trustsNodes });
    await saveRecord({ ...record, launch: { ...launch, pinned: true, readyNodes: nodesDigest } });
    const prepareNextStart = async (): Promise<void> => {
      // A project's own classes stay out of an archive that others share, and a failure costs only speed.
      if (started.includes(COORDINATOR) && plugins.length === 0)
        await runtime.archiveClasses(install).catch(() => {});
    };
    return { ...cluster, stack, started, prepareNextStart };
  } catch (error) {
    await saveRecord({ ...record, launch });
    throw error;
  }
}

/** Records the launch before any node starts, so that `down` finds them whatever happens next. */
function claimPort(
  { config, settings, flags, progress, signal }: StartRequest,
  record: ClusterRecord,
  isUp: boolean,
  launch: Omit<Launch, 'port'>,
): Promise<Launch> {
  return withPortLock(signal, async () => {
    const pinned = pinnedPort(flags.port, settings, config);
    const port = await choosePort(
      { projectId: record.projectId, pinned, last: record.launch?.port, isUp },
      progress,
    );
    if (config.pinnedPort && config.pinnedPort !== port) {
      progress.warn(
        `config.yaml names port ${config.pinnedPort}, so other tools that read it will miss this cluster.`,
      );
    }
    await saveRecord({ ...record, launch: claimed({ ...launch, port }) });
    return { ...launch, port };
  });
}

function claimed(launch: Launch): Launch {
  return { ...launch, claimedUntil: Date.now() + PORT_CLAIM_MS };
}

function describeStart(started: readonly string[], { memoryMb }: Stack): string {
  const nodes = started.filter((name) => !isService(name)).length;
  const parts = [
    ...(nodes > 0 ? [`${count(nodes, 'node')} of ${formatMemory(memoryMb)}`] : []),
    ...started.filter(isService),
  ];
  return parts.join(', ') || 'already running';
}

function tellAdaptations(
  { deployment }: Stack,
  catalogs: readonly CatalogSetting[],
  warnings: readonly string[],
  progress: Progress,
): void {
  for (const warning of warnings) progress.warn(warning);
  if (!deployment) return;
  const adaptations = [...deployment.adaptations, ...catalogs.flatMap((each) => each.adaptations ?? [])];
  progress.note(`  Adapted from ${deployment.file}: ${adaptations.join('; ')}.`);
}

function startedSince(before: readonly NodeState[], after: readonly NodeState[]): string[] {
  const known = new Set(before.map(({ instance }) => instance));
  return after.filter(({ instance }) => !known.has(instance)).map(({ name }) => name);
}
