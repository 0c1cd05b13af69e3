import { UserError } from '../../core/errors.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import { downstreamOf } from '../../project/models/graph.ts';
import {
  hasIndependentWindows,
  isIncremental,
  isMaterialized,
  rulesOf,
  seedOf,
} from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { PROD } from '../names.ts';
import type { PhysicalTable, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import { ALL_TIME, subtract, widen } from './intervals.ts';
import type { PlanRequest } from './plan.ts';

interface RestatementRequest {
  readonly models: readonly Model[];
  /** The time to load again, by the key of a model or a source table. */
  readonly named: ReadonlyMap<string, Interval>;
  /** Models whose history the user is willing to lose. */
  readonly allowed: ReadonlySet<string>;
  /** Models that this environment shares with prod. */
  readonly shared: ReadonlySet<string>;
}

export interface Restatement {
  /** The time to load again, by the key of a model or of a named source. */
  readonly restate: ReadonlyMap<string, Interval>;
  readonly skipped: readonly { readonly model: string; readonly reason: string }[];
}

/** The named models and all that is downstream of them. */
export function planRestatement(request: RestatementRequest): Restatement {
  const { models, named } = request;
  const outdated = new Map(named);
  const restate = new Map(outdated);
  const skipped: { model: string; reason: string }[] = [];
  for (const model of models) {
    const { key, kind, reads, place } = model;
    const causes = [key, ...reads].flatMap((each) => outdated.get(each) ?? []);
    if (causes.length === 0) continue;
    const own = outdatedTime(model, causes);
    outdated.set(key, own);
    restate.delete(key);
    if (!isMaterialized(kind)) continue;
    const obstacle = obstacleTo(model, request);
    if (obstacle && named.has(key) && !seedOf(kind)) {
      throw new UserError(`${key} cannot be restated: ${obstacle.reason}.`, {
        code: 'history-at-risk',
        place,
        fix: obstacle.fix,
      });
    }
    if (obstacle) skipped.push({ model: key, reason: obstacle.reason });
    else restate.set(key, hasIndependentWindows(kind) ? own : ALL_TIME);
  }
  return { restate, skipped };
}

/**
 * The records of the tables that a restatement outdates, without the restated time. In prod that includes tables
 * which it does not serve now, since a promotion or a rollback may serve them again.
 */
export function clearedTables(
  { tables, definitions }: State,
  { restate, environment }: Pick<PlanRequest, 'restate' | 'environment'>,
  release: Release,
): PhysicalTable[] {
  if (restate.size === 0) return [];
  const served = new Map(
    Object.entries(release).flatMap(([model, { table }]) => (table ? [[tableKey(table), model]] : [])),
  );
  const readers = downstreamOf(
    [...definitions.values()].map(({ model }) => model),
    restate.keys(),
  );
  return [...tables].flatMap(([key, table]) => {
    const isOtherVersion = !served.has(key) && environment === PROD && !table.keepsHistory;
    const range =
      restate.get(served.get(key) ?? table.model) ??
      (isOtherVersion && readers.has(table.model) ? ALL_TIME : undefined);
    return range && (served.has(key) || isOtherVersion)
      ? [{ ...table, intervals: subtract(table.intervals, [range]) }]
      : [];
  });
}

function outdatedTime({ kind, readsItself, schedule }: Model, causes: readonly Interval[]): Interval {
  const start = Math.min(...causes.map((cause) => cause.start));
  const end = Math.max(...causes.map((cause) => cause.end));
  if (!hasIndependentWindows(kind)) return { start, end };
  // Later rows of a model that reads itself were made from the earlier ones.
  return widen({ start, end: readsItself ? ALL_TIME.end : end }, schedule.unit);
}

function obstacleTo(
  { key, kind }: Model,
  { allowed, shared }: RestatementRequest,
): { reason: string; fix: string } | undefined {
  if (seedOf(kind)) return { reason: 'a seed loads only when its file changes', fix: '' };
  if (shared.has(key)) {
    return { reason: 'this environment shares its table with prod', fix: 'Restate it in prod.' };
  }
  if (isIncremental(kind) && kind.disableRestatement) {
    return {
      reason: 'it has disable_restatement',
      fix: 'To load its latest interval again, use `ldk run --force`. To discard its history, set `disable_restatement false` and plan first.',
    };
  }
  if (rulesOf(kind).history.isLostOnReload && !allowed.has(key)) {
    return {
      reason: 'it keeps history that its source may no longer have',
      fix: `To accept that loss, add --allow-destructive-model ${key}.`,
    };
  }
  return undefined;
}
