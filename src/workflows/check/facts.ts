import { type ClusterRecord, findRecord } from '../../cluster/record.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import type { SignInOptions } from '../../core/trino/oauth-grants.ts';
import { withStore } from '../../engine/state/open-state.ts';
import type { State } from '../../engine/state/state-store.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { readManifests } from '../../project/manifest/manifest.ts';
import type { Manifest } from '../../project/manifest/types.ts';
import { loadSettings, type Settings } from '../../project/settings/settings.ts';
import { type LiveFacts, liveFacts } from './live-facts.ts';
import { type MachineFacts, machineFacts } from './machine-facts.ts';
import { once } from './once.ts';
import { Skip } from './rule.ts';
import { readSources, type Sources } from './sources.ts';

export interface CheckRequest extends SignInOptions {
  readonly root: string;
  /** The folder whose cluster is asked, and the state, in place of the project's own. */
  readonly elsewhere?: { readonly root: string; readonly statePath: string } | undefined;
  readonly now: number;
  /** Whether rules may ask the cluster. */
  readonly live: boolean;
  /** From the command line. It wins over ldk.yaml. */
  readonly engine?: Settings['engine'] | undefined;
  /** From the command line: the rules then ask that gateway's cluster, and read its state. */
  readonly gateway?: string | undefined;
  /** Whether a rule may write a table on that cluster, and drop it. */
  readonly mayWrite?: boolean | undefined;
  readonly signal: AbortSignal;
  readonly onStatement?: ((text: string) => void) | undefined;
}

/** What the files say. Each getter throws `Skip` when its file cannot be read. */
export interface FileFacts extends CheckRequest {
  readonly engine: Settings['engine'];
  readonly record: ClusterRecord | undefined;
  /** Why config.yaml or ldk.yaml cannot be read. */
  readonly unreadable: { readonly config: UserError | undefined; readonly settings: UserError | undefined };
  readonly manifests: readonly Manifest[];
  readonly unreadableManifests: readonly UserError[];
  config(): Config;
  settings(): Settings;
  sources(): Promise<Sources>;
  state(): Promise<State>;
}

/** All that a rule can know. Whatever is slow is found once, and only if a rule asks. */
export type Facts = FileFacts & MachineFacts & LiveFacts;

export async function gatherFacts(request: CheckRequest): Promise<Facts> {
  const { root, elsewhere } = request;
  const [config, settings, record] = await Promise.all([
    loadConfig(root, request.gateway).then(
      (own) => ({ ...own, statePath: elsewhere?.statePath ?? own.statePath }),
      asUserError,
    ),
    loadSettings(root).catch(asUserError),
    findRecord(elsewhere?.root ?? root),
  ]);
  const { manifests, problems } = readManifests(root);
  const files: FileFacts = {
    ...request,
    engine: request.engine ?? (settings instanceof UserError ? 'ldk' : settings.engine),
    record,
    unreadable: { config: errorIn(config), settings: errorIn(settings) },
    manifests,
    unreadableManifests: problems,
    config: () => orSkip(config, 'config.yaml'),
    settings: () => orSkip(settings, 'ldk.yaml'),
    sources: once(async () => readSources(files.config())),
    state: once(() => withStore(files.config(), (store) => store.read())),
  };
  return { ...files, ...machineFacts(files), ...liveFacts(files) };
}

function errorIn(read: unknown): UserError | undefined {
  return read instanceof UserError ? read : undefined;
}

function orSkip<T>(read: T | UserError, file: string): T {
  if (read instanceof UserError) throw new Skip(`${file} cannot be read.`);
  return read;
}
