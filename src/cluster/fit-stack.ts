import type { Progress } from '../core/progress.ts';
import { count } from '../core/words.ts';
import type { Catalog } from '../project/catalogs/catalog.ts';
import type { CatalogSetting } from '../project/catalogs/settings.ts';
import type { Config } from '../project/config/config.ts';
import { loadEnvironment } from '../project/config/environment.ts';
import { findPlugins } from '../project/plugins.ts';
import { formatMemory, nodeMemoryMb, workersThatFit } from '../project/settings/memory.ts';
import { DEFAULT_WORKERS, type Settings } from '../project/settings/settings.ts';
import { installTrino } from './choose-runtime.ts';
import { jarsInUse } from './jars-in-use.ts';
import { withKoralium } from './java/koralium.ts';
import { newLogin } from './login/login.ts';
import { followedManifest } from './manifest/follow.ts';
import { adaptCluster } from './manifest/server-config.ts';
import { fittedReplicas, largestHeapMb } from './manifest/size.ts';
import type { ClusterRecord } from './record.ts';
import { needsLogin } from './render/login.ts';
import { namesLoopback, throughGateway } from './render/loopback.ts';
import type { Stack } from './render/stack.ts';
import type { Runtime, Task } from './runtime.ts';
import { buildServices } from './services/build-services.ts';
import { filesRoot } from './table-files.ts';

// `ldk up` starts what these give, and `ldk check` compares the running cluster with it.

interface StackWishes {
  readonly config: Config;
  readonly settings: Settings;
  readonly flags: { readonly workers?: number | undefined };
  readonly progress?: Progress;
}

/** The cluster that the project's files describe, fitted to this machine. Only its ports are still open. */
export async function fitStack(
  request: StackWishes & Task,
  { projectId, sharedSecret, login, launch, sparePorts }: ClusterRecord,
  runtime: Runtime,
  catalogs: readonly CatalogSetting[],
): Promise<Omit<Stack, 'port'>> {
  const { config, settings, progress } = request;
  const { plugins, strays } = findPlugins(config.root);
  for (const jar of strays)
    progress.warn(`${jar} will not load: a JAR belongs directly in dependencies/java/<plugin>/.`);
  const size = await fitSize(request, runtime);
  const written = catalogs.map(({ catalog }) => catalog);
  const jars = (version: number): string[] | undefined => jarsInUse(written, version);
  const install = await installTrino(runtime, settings.trino, launch, request, jars);
  const manifest = followedManifest(config, settings);
  const { fullJit, memoryMb } = settings.trino;
  const local = { ...size, install, fullJit, memoryIsSet: memoryMb !== undefined };
  return {
    projectId,
    sharedSecret,
    login: needsLogin(written) ? (login ?? (await newLogin())) : undefined,
    ...size,
    fullJit,
    install,
    ...(await reachSources(config.root, runtime, written)),
    plugins: await withKoralium(plugins, catalogs, install, request),
    serviceJars: await buildServices(catalogs, install, request),
    serviceImages: launch?.pinned ? launch.serviceImages : undefined,
    filesRoot: filesRoot(projectId, install),
    sparePorts,
    deployment: manifest?.cluster && adaptCluster(manifest.file, manifest.cluster, local),
  };
}

export async function fitSize(
  { config, settings, flags, progress }: StackWishes,
  runtime: Runtime,
): Promise<Pick<Stack, 'workers' | 'memoryMb'>> {
  const cluster = followedManifest(config, settings)?.cluster;
  const machine = await runtime.memory();
  const wanted = settings.trino.memoryMb;
  const asked =
    flags.workers ??
    settings.trino.workers?.value ??
    fittedReplicas(cluster, machine.availableMb, wanted?.value) ??
    DEFAULT_WORKERS;
  // A team shares ldk.yaml among machines of any size. A flag or a size of node is not overruled.
  const workers = flags.workers === undefined && !wanted ? workersThatFit(asked, machine.availableMb) : asked;
  const memoryMb = nodeMemoryMb({
    workers,
    wanted,
    wantedHeapMb: largestHeapMb(cluster, workers),
    ...machine,
  });
  if (workers < asked) {
    const runs = workers === 0 ? 'the coordinator does the work alone' : `the cluster has only ${workers}`;
    progress?.warn(
      `There is no room for ${count(asked, 'worker')} in the ${formatMemory(machine.availableMb)} that ${machine.owner} has, so ${runs}.`,
    );
  }
  return { workers, memoryMb };
}

async function reachSources(
  root: string,
  runtime: Runtime,
  catalogs: readonly Catalog[],
): Promise<Pick<Stack, 'catalogs' | 'hostAccess'>> {
  const environment = loadEnvironment(root);
  const hasLocalSource = catalogs.some((catalog) => namesLoopback(catalog, environment));
  const hostAccess = hasLocalSource ? await runtime.hostAccess() : undefined;
  if (hostAccess !== 'gateway') return { catalogs, hostAccess };
  return { catalogs: catalogs.map((catalog) => throughGateway(catalog, environment)), hostAccess };
}
