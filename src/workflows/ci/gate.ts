import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import type { ConnectOptions } from '../../cluster/connect.ts';
import type { ClusterFlags } from '../../cluster/flags.ts';
import { sparePort } from '../../cluster/ports.ts';
import { isHosted } from '../../cluster/render/catalogs.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import type { Progress } from '../../core/progress.ts';
import { type CheckedProject, loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import type { CatalogSetting } from '../../project/catalogs/settings.ts';
import { loadConfig } from '../../project/config/config.ts';
import { DEFAULT_VIEW_NAMING } from '../../project/config/view-naming.ts';
import { readProject } from '../../project/project.ts';
import { sqlMask } from '../../project/secrets.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import type { EnvironmentDiff } from '../diff/environments.ts';
import { requireOwnEngine } from '../hand-over/choose-engine.ts';
import { bringUp } from '../up/bring-up.ts';
import { type BaseFiles, COPIES_CATALOG } from './base-build.ts';
import { errorFinding, type Finding } from './findings.ts';
import { type Base, checkOut, findBase } from './git-base.ts';
import { type Scratch, withScratch } from './scratch.ts';
import type { Version } from './site.ts';
import { CI_ENVIRONMENT, runStages, type StageRequest } from './stages.ts';

export interface GateRequest extends ConnectOptions, StageRequest {
  readonly root: string;
  /** The path of the command's script. */
  readonly ldk: string;
  readonly ref: string | undefined;
  readonly flags: ClusterFlags;
  readonly progress: Progress;
}

export interface Verdict {
  readonly base: Base | undefined;
  /** A stage that was not reached has none. */
  readonly findings: readonly Finding[];
  readonly diff?: EnvironmentDiff | undefined;
}

/** `ldk ci`. A fault of the project is a finding. Only wrong usage and an interruption are thrown. */
export async function runGate(request: GateRequest): Promise<Verdict> {
  const { root, ref, signal } = request;
  const base = await findBase(root, ref, signal);
  const verdict = await withScratch(request, (scratch) => judge(request, scratch, base)).catch(
    (thrown: unknown) => {
      const error = asUserError(thrown);
      if (error.exitCode === 2) throw error;
      return { findings: [errorFinding('Start', 'the project and its cluster', error)] };
    },
  );
  signal.throwIfAborted();
  const config = await loadConfig(root).catch(asUserError);
  const mask = config instanceof UserError ? String : sqlMask(config);
  const findings = verdict.findings.map((each) => ({ ...each, message: mask(each.message) }));
  return { ...verdict, base, findings };
}

async function judge(
  request: GateRequest,
  scratch: Scratch,
  base: Base | undefined,
): Promise<Omit<Verdict, 'base'>> {
  const { root, progress } = request;
  await requireOwnEngine({ root, remote: false }, 'ci');
  const head = await readVersion(root, scratch, await loadCheckedProject(root, progress, {}));
  const { project } = head.checked;
  const catalogs = (await chooseCatalogs(project.config, head.settings)).map(({ catalog }) => catalog);
  const outside = catalogs.filter((catalog) => !isHosted(catalog)).map(({ name }) => name);
  refuseOutsideModels(head, outside);
  const files = base && (await readBase(request, scratch, base, outside));
  const extra = files ? [COPIES_CATALOG, ...(await catalogsOnlyIn(files, head, catalogs))] : [];
  const start = {
    ...request,
    config: { ...project.config, root: scratch.clusterRoot },
    settings: { ...head.settings, catalogs: [...head.settings.catalogs, ...extra] },
    project,
    environment: CI_ENVIRONMENT,
    flags: { ...request.flags, port: await sparePort([]) },
  };
  return bringUp(start, ({ trino, stack }, writer) => {
    const { clusterRoot } = scratch;
    return runStages(
      request,
      { writer: { ...writer, trino }, catalogs: stack.catalogs, clusterRoot, head },
      files,
    );
  });
}

/** A fault in its files is kept for the report. A commit that git cannot check out fails the gate. */
async function readBase(
  { root, progress }: GateRequest,
  scratch: Scratch,
  base: Base,
  outside: readonly string[],
): Promise<BaseFiles> {
  const copy = await checkOut(root, base, scratch.baseFolder);
  const read = async (): Promise<Version> => {
    const options = { skipLinter: true, skipTests: true, keepGoing: true };
    const version = await readVersion(copy, scratch, await loadCheckedProject(copy, progress, options));
    refuseOutsideModels(version, outside);
    return version;
  };
  const version = await read().catch(asUserError);
  const partly = version instanceof UserError ? await readProject(copy).catch(asUserError) : version.checked;
  return { ...base, root: copy, version, project: partly instanceof UserError ? undefined : partly.project };
}

/** The local catalogs that the change removes, which the base needs. No model of the change may be built in one. */
async function catalogsOnlyIn(
  { version }: BaseFiles,
  head: Version,
  own: readonly { readonly name: string }[],
): Promise<CatalogSetting[]> {
  if (version instanceof UserError) return [];
  const taken = [
    ...own.map(({ name }) => name),
    ...head.checked.project.models.map(({ name }) => name.catalog),
  ];
  const all = await chooseCatalogs(version.checked.project.config, version.settings).catch(asUserError);
  if (all instanceof UserError) return [];
  return all.filter(({ catalog }) => catalog.kind !== 'properties' && !taken.includes(catalog.name));
}

/** With none of the settings that lead to the user's own state, port or views. */
async function readVersion(root: string, { statePath }: Scratch, checked: CheckedProject): Promise<Version> {
  const config = {
    ...checked.project.config,
    statePath,
    pinnedPort: undefined,
    viewNaming: DEFAULT_VIEW_NAMING,
    currentEnvironment: undefined,
    defaultEnvironment: CI_ENVIRONMENT,
  };
  const settings = await loadSettings(root);
  return { checked: { ...checked, project: { ...checked.project, config } }, settings };
}

function refuseOutsideModels({ checked }: Version, outside: readonly string[]): void {
  const model = checked.project.models.find(({ name }) => outside.includes(name.catalog));
  if (!model) return;
  throw new UserError(
    `${model.key} is built in a catalog that ldk does not host, where others would see it.`,
    {
      code: 'catalog-unsuitable',
      place: model.place,
      fix: `Remove ${model.name.catalog} from ldk.yaml, so that a local catalog stands in for it.`,
    },
  );
}
