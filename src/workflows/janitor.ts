import { mapAtOnce } from '../core/at-once.ts';
import { UserError } from '../core/errors.ts';
import { quoteTable, tableKey } from '../core/sql/names.ts';
import { ttlMs } from '../core/time.ts';
import { finishSwap } from '../engine/apply/publish.ts';
import { isInOwnSchema, PROD } from '../engine/names.ts';
import { tablesOf } from '../engine/plan/placement.ts';
import { publicViews } from '../engine/plan/swap.ts';
import { requireEnvironment } from '../engine/prepare/goals.ts';
import type { Environment, PhysicalTable } from '../engine/state/records.ts';
import { put, remove, type State } from '../engine/state/state-store.ts';
import { dropOwnViews } from '../engine/warehouse/own-views.ts';
import { dropEmptySchemas, viewDefinitions } from '../engine/warehouse/warehouse.ts';
import { whileWriting } from '../engine/while-writing.ts';
import type { Writer } from '../engine/writer.ts';
import type { Config } from '../project/config/config.ts';

interface SweepOptions {
  readonly now: number;
  /** Drop unneeded tables however recently they were needed. */
  readonly ignoreTtl: boolean;
  /** Environments to drop although they have not expired. */
  readonly environments: readonly string[];
}

interface Sweep {
  readonly environments: readonly Environment[];
  readonly tables: readonly PhysicalTable[];
}

/** What can go: expired environments, and the tables that no environment or rollback needs. Pure. */
export function planSweep(state: State, config: Config, options: SweepOptions): Sweep {
  const named = new Set(options.environments.map((name) => requireEnvironment(state, name).name));
  if (named.has(PROD)) {
    throw new UserError('The janitor never drops prod.', {
      code: 'usage',
      fix: config.remote ? 'Name another environment.' : 'To wipe all local data, run `ldk reset`.',
      exitCode: 2,
    });
  }
  const goes = (environment: Environment): boolean =>
    named.has(environment.name) || (expiryOf(environment, config) ?? Infinity) <= options.now;
  const all = [...state.environments.values()];
  const needed = new Set(
    all
      .filter((each) => !goes(each))
      .flatMap(({ release, previous }) => [...tablesOf(release), ...tablesOf(previous)]),
  );
  const isStale = ({ complete, neededAt }: PhysicalTable): boolean =>
    options.ignoreTtl || !complete || options.now - neededAt > ttlMs(config.unusedTableTtl);
  return {
    environments: all.filter(goes),
    tables: [...state.tables]
      .filter(([key, table]) => !needed.has(key) && isStale(table))
      .map(([, table]) => table),
  };
}

/** Prod and pinned environments never expire. */
export function expiryOf({ name, updatedAt }: Environment, config: Config): number | undefined {
  return [PROD, ...config.pinnedEnvironments].includes(name)
    ? undefined
    : updatedAt + ttlMs(config.environmentTtl);
}

export function sweep(writer: Writer, { environments, tables }: Sweep): Promise<void> {
  const { ledger, trino } = writer;
  return whileWriting(writer, async () => {
    for (const environment of environments) await dropEnvironment(writer, environment);
    // Until a swap is finished, its views may still read tables that look unneeded.
    for (const environment of [...ledger.state.environments.values()]) await finishSwap(writer, environment);
    await refuseTablesInUse(writer, tables);
    // Marked first, so that no later plan trusts a table that may be half dropped.
    await ledger.record(
      tables.map((table) => put('tables', tableKey(table.name), { ...table, complete: false })),
    );
    const existing = tables.filter(({ name }) => writer.inventory.has(tableKey(name)));
    await mapAtOnce(existing, writer.config.concurrentTasks, ({ name, type }) =>
      trino.query(`DROP ${type.toUpperCase()} IF EXISTS ${quoteTable(name)}`),
    );
    await ledger.record(tables.map(({ name }) => remove('tables', tableKey(name))));
    await forgetUnreferenced(writer);
  });
}

/** A view that someone made by hand may read one of ldk's tables by its physical name. */
async function refuseTablesInUse({ trino, ledger }: Writer, tables: readonly PhysicalTable[]): Promise<void> {
  if (tables.length === 0) return;
  const published = [...ledger.state.environments.values()].flatMap(({ name, release, previous }) =>
    [release, previous ?? {}].flatMap((each) => [...publicViews(name, each).values()]),
  );
  for (const [view, text] of await viewDefinitions(trino, published)) {
    const used = tables.find(({ name }) => text.includes(name.table));
    if (!used) continue;
    throw new UserError(`The view ${view} still reads ${tableKey(used.name)}, so no table was dropped.`, {
      code: 'view-changed',
      fix: "If the view is yours, point it at the model's name. If it is a model's, plan its environment again.",
    });
  }
}

async function dropEnvironment(writer: Writer, { name, release, swap }: Environment): Promise<void> {
  const views = [...publicViews(name, release).values(), ...(swap?.drop ?? [])];
  await dropOwnViews(writer, views);
  await dropEmptySchemas(
    writer.trino,
    views.filter((view) => isInOwnSchema(view, name)),
  );
  await writer.ledger.record([remove('environments', name)]);
}

/** A table whose definition is forgotten is not used again, because a restatement could no longer find it. */
function forgetUnreferenced({ ledger }: Writer): Promise<void> {
  const { environments, definitions, builds, layers } = ledger.state;
  const deployments = [...environments.values()].flatMap(({ release, previous }) => [
    ...Object.values(release),
    ...Object.values(previous ?? {}),
  ]);
  const referenced = new Set(deployments.map(({ definition }) => definition));
  const served = new Set(deployments.flatMap(({ table }) => (table ? [tableKey(table)] : [])));
  const applied = new Set(
    [...environments.values()].flatMap(({ layer, previousLayer }) => [layer, previousLayer]),
  );
  return ledger.record([
    ...[...layers.keys()].filter((id) => !applied.has(id)).map((id) => remove('layers', id)),
    ...[...definitions.keys()].filter((id) => !referenced.has(id)).map((id) => remove('definitions', id)),
    ...[...builds]
      .filter(([, { table }]) => !served.has(tableKey(table)))
      .map(([inputs]) => remove('builds', inputs)),
  ]);
}
