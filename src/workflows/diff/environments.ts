import { mapAtOnce } from '../../core/at-once.ts';
import { misuse, UserError } from '../../core/errors.ts';
import type { Mask } from '../../core/mask.ts';
import { bothSides, type Pair } from '../../core/sql/comparable.ts';
import { type Column, quoteColumns, quoteTable } from '../../core/sql/names.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { PROD } from '../../engine/names.ts';
import { definitionOf, tableIn } from '../../engine/plan/plan.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { type Published, publishedOf } from '../../engine/published.ts';
import type { Release } from '../../engine/state/records.ts';
import type { State } from '../../engine/state/state-store.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import { selectModels } from '../../project/models/select.ts';
import { sqlMask } from '../../project/secrets.ts';
import { affectedMetrics, type MetricMove, moveOf } from './metrics.ts';
import { sessionForTables } from './session.ts';
import {
  type DiffOptions,
  diffRelations,
  refuseKey,
  relationOf,
  sharedColumns,
  type TableDiff,
} from './tables.ts';

/** Each comparison may fill much of the cluster's memory. */
export const AT_ONCE = 2;

export interface EnvironmentRequest extends Omit<DiffOptions, 'mask'> {
  /** Absent: the default environment, or where that is the base, the only other one. */
  readonly environment?: string | undefined;
  /** Absent: prod. */
  readonly base?: string | undefined;
  readonly selectors?: readonly string[] | undefined;
}

export type ModelDiff = {
  readonly model: string;
  /** Its key in the base, if that is another. */
  readonly renamedFrom?: string;
} & (
  | ({ readonly status: 'changed' | 'same' } & TableDiff)
  | { readonly status: 'added' | 'removed'; readonly columns: readonly Column[]; readonly rows: number }
  | { readonly status: 'failed'; readonly error: string }
);

/** `before` is the base's name, and `after` the other environment's. */
export interface EnvironmentDiff extends Pair<string> {
  /** What could not be compared counts as different. */
  readonly differs: boolean;
  readonly models: readonly ModelDiff[];
  /** The models that were not read, because both environments serve one table. */
  readonly shared: readonly string[];
  readonly metrics: readonly MetricMove[];
}

export interface DiffSite {
  readonly trino: Trino;
  readonly state: State;
  readonly config: Config;
}

/** A model in one environment. */
interface Served {
  readonly model: Model;
  readonly query: string;
  readonly columns: readonly Column[];
  readonly isTable?: boolean;
}

/** Compares what two environments serve. It only reads. `key` holds for the models that have its columns. */
export async function diffEnvironments(
  { trino, state, config }: DiffSite,
  { selectors, key, samples, ...request }: EnvironmentRequest,
): Promise<EnvironmentDiff> {
  const names = comparedEnvironments({ state, config }, request);
  const published = bothSides((side) => publishedOf(state, names[side]) as Published);
  const deployments = { ...published.before.release, ...published.after.release };
  const all = Object.values(deployments)
    .map((deployment) => definitionOf(deployment, state).model)
    .filter(({ isRollup }) => !isRollup);
  const selected = selectors?.length ? selectModels(all, selectors, config) : undefined;
  const renames = renamesBetween(bothSides((side) => published[side].release));
  const replaced = new Set(renames.values());
  const pairs = all
    .filter(({ key: model }) => !replaced.has(model))
    .map(({ key: model }) => ({ model, old: renames.get(model) ?? model }))
    .filter(({ model, old }) => !selected || selected.has(model) || selected.has(old))
    .map(({ model, old }) => ({
      model,
      before: servedIn(published.before, old, state),
      after: servedIn(published.after, model, state),
    }))
    .filter(({ before, after }) => before || after);
  if (selected && pairs.length === 0) refuseTableless();
  const isShared = ({ model, before, after }: (typeof pairs)[number]): boolean =>
    before?.query === after?.query && !renames.has(model);
  const unshared = pairs.filter((pair) => !isShared(pair));
  const candidates = unshared.flatMap(({ before, after }) =>
    before && after ? [{ before: before.columns, after: after.columns }] : [],
  );
  if (key) requireKeyFits(key, candidates);
  const mask = sqlMask(config);
  const forTables = await sessionForTables(trino, config);
  const models = await mapAtOnce(unshared, AT_ONCE, async ({ model, before, after }): Promise<ModelDiff> => {
    const session = before?.isTable && after?.isTable ? forTables : trino;
    const diff = await diffModel(session, model, { before, after }, { key, samples, mask });
    const renamedFrom = renames.get(model);
    return renamedFrom ? { ...diff, renamedFrom } : diff;
  });
  const differing = new Map(models.map((diff) => [diff.model, differingColumns(diff)]));
  const metrics = await mapAtOnce(affectedMetrics(published, { differing, selected }), AT_ONCE, (metric) =>
    moveOf(trino, published, metric, mask),
  );
  return {
    ...names,
    differs:
      models.some(({ renamedFrom }) => renamedFrom) ||
      [...models, ...metrics].some(({ status }) => status !== 'same'),
    models,
    shared: pairs.filter(isShared).map(({ model }) => model),
    metrics,
  };
}

/** Both have a plan, and they are not the same. */
export function comparedEnvironments(
  { state, config: { defaultEnvironment } }: Omit<DiffSite, 'trino'>,
  { environment, base = PROD }: Pick<EnvironmentRequest, 'environment' | 'base'>,
): Pair<string> {
  const others = [...state.environments.keys()].filter((name) => name !== base).sort();
  const usual = defaultEnvironment === base && others.length === 1 ? others[0] : defaultEnvironment;
  const names = { before: base, after: environment ?? usual ?? base };
  for (const name of Object.values(names)) requireEnvironment(state, name, defaultEnvironment);
  if (names.after !== base) return names;
  throw misuse(
    `Name another environment to compare with ${base}.`,
    others.length > 0 ? `Use one of: ${others.join(', ')}.` : 'There is none yet. `ldk plan dev` makes one.',
  );
}

/** By its key in `after`, the key in `before` of each model that a plan of either has renamed. */
function renamesBetween({ before, after }: Pair<Release>): Map<string, string> {
  const madeIn = (own: Release, other: Release): [string, string][] =>
    Object.entries(own).flatMap(([key, { formerKeys }]) => {
      const old = other[key] ? undefined : formerKeys?.find((each) => other[each] && !own[each]);
      return old ? [[key, old]] : [];
    });
  return new Map([
    ...madeIn(before, after).map(([key, old]) => [old, key] as const),
    ...madeIn(after, before),
  ]);
}

function refuseTableless(): never {
  throw misuse(
    'The selection has only sources and EMBEDDED models, so it has no table to compare.',
    'Put + after the name, to compare the models that read it.',
  );
}

/** An EMBEDDED model serves nothing. */
function servedIn({ release }: Published, key: string, state: State): Served | undefined {
  const deployment = release[key];
  if (!deployment?.table) return undefined;
  const { table, columns } = deployment;
  const query = `SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)}`;
  const isTable = tableIn(state, table)?.type === 'table';
  return { model: definitionOf(deployment, state).model, query, columns, isTable };
}

/** By its grain, unless `options` has a key that fits. A comparison that Trino cannot make is a result too. */
export function diffModel(
  trino: Trino,
  model: string,
  served: Pair<Served | undefined>,
  options: DiffOptions & { readonly mask: Mask },
): Promise<ModelDiff> {
  return compareServed(trino, model, served, options).catch((error: unknown): ModelDiff => {
    if (!(error instanceof QueryError || (error instanceof UserError && error.code === 'limit'))) throw error;
    return { model, status: 'failed', error: options.mask(error.message) };
  });
}

async function compareServed(
  trino: Trino,
  model: string,
  served: Pair<Served | undefined>,
  { key, ...options }: DiffOptions,
): Promise<ModelDiff> {
  if (!served.before || !served.after) {
    const { query, columns } = (served.before ?? served.after) as Served;
    const { rows } = await trino.query(`SELECT count(*) FROM (${query})`);
    return { model, status: served.after ? 'added' : 'removed', columns, rows: Number(rows[0]?.[0]) };
  }
  const [before, after] = await Promise.all([
    relationOf(trino, served.before.query),
    relationOf(trino, served.after.query),
  ]);
  const keys = [...(key ? [key] : []), ...served.after.model.grains, ...served.before.model.grains];
  const usable = keys.find((each) => !lackedBy({ before: before.columns, after: after.columns }, each));
  const diff = await diffRelations(trino, { before, after }, { ...options, key: usable });
  return { model, status: diff.differs ? 'changed' : 'same', ...diff };
}

function differingColumns(diff: ModelDiff): readonly string[] | 'rows' {
  if (!('differs' in diff) || diff.rows.added + diff.rows.removed > 0) return 'rows';
  return Object.values(diff.columns).flatMap((columns) => columns.map(({ name }) => name.toLowerCase()));
}

function requireKeyFits(key: readonly string[], tables: readonly Pair<readonly Column[]>[]): void {
  const lacked = tables.map((columns) => lackedBy(columns, key));
  if (lacked.length === 0 || lacked.includes(undefined)) return;
  // The table that has the longest start of the key is the one that was meant.
  refuseKey(key.findLast((name) => lacked.includes(name)) ?? '', tables);
}

/** The first column of the key that is not on both sides. */
function lackedBy(columns: Pair<readonly Column[]>, key: readonly string[]): string | undefined {
  const shared = sharedColumns(columns);
  return key.find((name) => !shared.some((column) => column.name === name.toLowerCase()));
}
