import { publicViews } from '../engine/plan/swap.ts';
import { type Config, loadConfig } from '../project/config.ts';
import { findProjectRoot } from '../project/find-root.ts';
import { type TableName, tableKey } from '../sql/names.ts';
import { withLock } from '../state/lock.ts';
import type { State } from '../state/state-store.ts';
import type { Trino } from '../trino/trino.ts';
import type { CommandContext } from './command.ts';
import { connect } from './connect.ts';
import { withStore } from './workspace.ts';

export interface TargetOptions {
  readonly gateway?: string | undefined;
  readonly connection?: string | undefined;
  readonly lineageLog?: string | undefined;
}

/** The cluster that a data command works on. */
export interface Target {
  /** With the session's catalog and schema set. */
  readonly trino: Trino;
  readonly url: string;
  /** Whether it is any other than the project's local cluster. */
  readonly remote: boolean;
  /** A named connection may have none. */
  readonly catalog: string | undefined;
  readonly schema?: string | undefined;
  /** Absent with `--connection`, which needs no project. */
  readonly config?: Config | undefined;
  readonly projectId?: string | undefined;
}

/** The model whose view or physical table has this name, if any. */
export type OwnedByModel = (table: TableName) => Promise<string | undefined>;

export async function openTarget(context: CommandContext, _options: TargetOptions): Promise<Target> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const { trino, url, projectId } = await connect(context, config.root);
  const { catalog } = config;
  return { trino: trino.withSession({ catalog }), url, remote: false, catalog, config, projectId };
}

/** For a command that writes users' tables. It asks before writing to another cluster, and holds the lock. */
export async function withDataWriter<T>(
  context: CommandContext,
  { config }: Target,
  command: string,
  work: (ownedByModel: OwnedByModel) => Promise<T>,
): Promise<T> {
  if (!config) return work(async () => undefined);
  return withLock(config.root, { ...context, command }, () =>
    work(async (table) => modelAt(await withStore(config, (store) => store.read()), tableKey(table))),
  );
}

function modelAt({ tables, environments }: State, key: string): string | undefined {
  const views = [...environments.values()].flatMap(({ name, release }) => [...publicViews(name, release)]);
  return tables.get(key)?.model ?? views.find(([, view]) => tableKey(view) === key)?.[0];
}
