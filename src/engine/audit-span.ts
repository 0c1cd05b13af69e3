import type { Resolver } from '../core/sql/bind-tables.ts';
import { sql } from '../core/sql/fragment.ts';
import type { Interval, Moment } from '../core/sql/macro-context.ts';
import { tableKey } from '../core/sql/names.ts';
import type { Trino } from '../core/trino/trino.ts';
import { reach, readersByKey } from '../project/models/graph.ts';
import { isEmbedded, isIncremental } from '../project/models/kinds/model-kinds.ts';
import type { Model } from '../project/models/model.ts';
import { between, boundsOf, timeColumnOf } from '../project/models/write/time-column.ts';
import { type RenderSite, resolver } from './bindings.ts';
import { hasMacroArguments } from './plan/definition.ts';
import { addUnits, splitEvery, union, windowFor } from './plan/intervals.ts';
import { definitionOf, tableIn } from './plan/plan.ts';
import { compileSampleAudits } from './quality/audit/compile.ts';
import { ROW_AUDITS } from './quality/audit/row-audits.ts';
import { runAudits } from './quality/audits.ts';
import { type CheckId, isBad, type QualityResult } from './quality/result.ts';
import { sourceOf } from './quality/subject.ts';
import type { Deployment, Release } from './state/records.ts';
import type { State } from './state/state-store.ts';

interface SpanAudit {
  readonly trino: Trino;
  readonly site: RenderSite;
  readonly model: Model;
  readonly moment: Moment;
  readonly batches: readonly Interval[];
}

/**
 * Audits the rows of many batches in one statement. A rule such as "one row for each shop" may hold in every
 * batch and not across them, so one that fails there is judged again, batch by batch.
 */
export async function auditSpan(
  { trino, site, model, moment, batches }: SpanAudit,
  isDue?: (check: CheckId) => boolean,
): Promise<QualityResult[]> {
  const { config } = site;
  const covered = union(batches);
  const span = { start: covered[0]?.start ?? 0, end: covered.at(-1)?.end ?? moment.executionTime };
  const whole = { ...moment, window: span };
  const results = await runAudits(
    { trino, config, model, moment: whole, resolve: resolver(site, whole) },
    isDue,
  );
  if (batches.length < 2) return results;
  const verdicts = new Map(results.map((result) => [result.name, result]));
  const byRow = compileSampleAudits(model, config)
    .filter(({ use }) => !use.custom && use.name in ROW_AUDITS && !hasMacroArguments(use))
    .map(({ name }) => name);
  const open = new Set(
    results.flatMap((each) => (isBad(each) && !byRow.includes(each.name) ? each.name : [])),
  );
  for (const window of batches) {
    if (open.size === 0) break;
    const run = { trino, config, model, ...oneBatch(site, model, moment, window) };
    for (const result of await runAudits(run, ({ name }) => open.has(name))) {
      verdicts.set(result.name, result);
      if (isBad(result)) open.delete(result.name);
    }
  }
  return [...verdicts.values()];
}

/** The windows in which a new build would load what the model holds. An EMBEDDED model has its readers'. */
export function heldBatches(model: Model, release: Release, state: State): Interval[] {
  if (!isEmbedded(model.kind)) return tableBatches(model, release, state);
  return inliningModels(model, release, state).flatMap((reader) => tableBatches(reader, release, state));
}

/** A release's graph is asked about for each of its EMBEDDED models. */
const graphs = new WeakMap<Release, ReadonlyMap<string, readonly string[]>>();

/** The models whose SQL has this EMBEDDED one as a subquery. */
export function inliningModels({ key }: Model, release: Release, state: State): Model[] {
  const modelOf = (each: string): Model => definitionOf(release[each] as Deployment, state).model;
  const readers = graphs.get(release) ?? readersByKey(Object.keys(release).map(modelOf));
  graphs.set(release, readers);
  const reached = reach([key], (each) => (isEmbedded(modelOf(each).kind) && readers.get(each)) || []);
  return [...reached].map(modelOf).filter(({ kind }) => !isEmbedded(kind));
}

function tableBatches({ key, kind, schedule }: Model, release: Release, state: State): Interval[] {
  const table = tableIn(state, release[key]?.table);
  if (!table || !isIncremental(kind)) return [];
  const { intervals, reached } = table;
  const partial = { start: reached, end: addUnits(reached, 1, schedule.unit) };
  const held = union(schedule.allowPartials && reached > 0 ? [...intervals, partial] : intervals);
  return held.flatMap((each) => (kind.batchSize ? splitEvery(each, kind.batchSize, schedule.unit) : each));
}

function oneBatch(
  site: RenderSite,
  model: Model,
  base: Moment,
  window: Interval,
): { moment: Moment; resolve: Resolver } {
  const { key, name } = model;
  const columns = site.bindings.get(key)?.columns ?? [];
  const column = timeColumnOf(model, columns);
  const moment = { ...base, window: windowFor(column, window) };
  const others = resolver(site, moment);
  if (!column) return { moment, resolve: others };
  const query = sql`SELECT * FROM ${sourceOf(name, others)} WHERE ${between(column, boundsOf(column, moment.window))}`;
  return { moment, resolve: (table) => (tableKey(table) === key ? { query } : others(table)) };
}
