import { comparable } from '../../core/sql/comparable.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { type Column, quoteTable, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { count } from '../../core/words.ts';
import { UNIT_LENGTHS_MS } from '../../project/models/cron.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import { timeColumnOf } from '../../project/models/write/time-column.ts';
import { PROD } from '../names.ts';
import { intersect, subtract, widen, windowFor } from '../plan/intervals.ts';
import { type Plan, type PlannedModel, tableIn } from '../plan/plan.ts';
import { changedSince, revise, withLoad } from '../plan/revisions.ts';
import type { PhysicalTable, Revisions } from '../state/records.ts';
import { put } from '../state/state-store.ts';
import { rangeText } from '../unloaded-time.ts';
import type { Job } from './job.ts';

// A rebuild reads its sources as they are now, and may break ties in another way. No lineage foresees that.

const MOST_NAMED = 3;

type Site = Pick<Job, 'model' | 'writer' | 'environment'>;

/** The revisions of a table built from nothing, so that kept readers are behind it wherever its rows have moved. */
export async function rebuiltRevisions(
  job: Job,
  planned: PlannedModel,
  built: PhysicalTable,
  plan: Plan,
): Promise<Revisions | undefined> {
  const { revisions, intervals } = built;
  if (!revisions || built.type === 'view' || planned.placement.action !== 'create') return revisions;
  const readers = keptReaders(job.model.key, plan);
  const late = readers.length > 0 ? await movedTime(job, planned, built, plan) : [];
  if (late.length > 0) warnOfLateRows(job, late, readers);
  // A parent that this plan rebuilt may have been revised in the same way since the loads were planned.
  const parents = Object.entries(revisions.parents).map(([key, read]) => [
    key,
    tableIn(job.writer.ledger.state, job.release[key]?.table)?.revisions?.own ?? read,
  ]);
  const own = revise(revisions.own, late);
  return withLoad(revisions, { own, parents: Object.fromEntries(parents) }, intervals);
}

/** The same for a table that another plan built, and may have compared with another table, or with none. */
export async function reviseReusedTables(site: Omit<Site, 'model'>, plan: Plan): Promise<void> {
  const { ledger } = site.writer;
  for (const planned of plan.request.restoring ? [] : plan.models) {
    const { definition, placement, deployed, change } = planned;
    const [table, replaced] = [placement.table, deployed?.table].map((name) => tableIn(ledger.state, name));
    const isReused = placement.action === 'keep' && table !== replaced && typeof change.impact === 'object';
    if (!isReused || table?.type !== 'table' || !table.revisions) continue;
    const readers = keptReaders(definition.model.key, plan);
    if (readers.length === 0) continue;
    const job = { ...site, model: definition.model };
    const known = changedSince(replaced?.revisions?.own ?? [], table.revisions.own);
    const late = subtract(await movedTime(job, planned, table, plan), known);
    if (late.length === 0) continue;
    warnOfLateRows(job, late, readers);
    const revisions = { ...table.revisions, own: revise(table.revisions.own, late) };
    await ledger.record([put('tables', tableKey(table.name), { ...table, revisions })]);
  }
}

/** Those that read the model directly or through views, and keep rows made from another table of it. */
function keptReaders(key: string, { byKey, readers }: Plan): string[] {
  const reached = new Set(readers.get(key));
  const kept: string[] = [];
  for (const reader of reached) {
    const { definition, placement } = byKey.get(reader) as PlannedModel;
    if (!isMaterialized(definition.model.kind))
      for (const next of readers.get(reader) ?? []) reached.add(next);
    else if (placement.action !== 'create') kept.push(reader);
  }
  return kept.sort();
}

/** Where the new table differs from the one that it replaces, in the columns that were to stay as they were. */
async function movedTime(
  { model, writer }: Site,
  { change: { impact }, deployed }: PlannedModel,
  built: PhysicalTable,
  { request }: Plan,
): Promise<Interval[]> {
  const replaced = tableIn(request.state, deployed?.table);
  if (!replaced || typeof impact !== 'object') return [];
  const same = built.columns.filter(({ name }) => !impact.changed.includes(name));
  const time = timeColumnOf(model, built.columns);
  const sums = [replaced, built].map(
    ({ name }) =>
      `SELECT ${time?.day ?? 'NULL'} AS day, checksum(${rowText(same)}) AS hash FROM ${quoteTable(name)} GROUP BY 1`,
  );
  const { rows } = await writer.trino.query(
    `SELECT DISTINCT CAST(day AS varchar) FROM (${sums.join(' UNION ALL ')}) GROUP BY day, hash HAVING count(*) = 1`,
  );
  const held = intersect(replaced.intervals, built.intervals);
  const days = rows.flatMap(([day]) => {
    const start = Date.parse(String(day));
    if (Number.isNaN(start)) return held;
    return widen(windowFor(time, { start, end: start + UNIT_LENGTHS_MS.day }), model.schedule.unit);
  });
  return intersect(days, held);
}

/** The checksum of a ROW itself stays the same when two rows swap a value. */
function rowText(columns: readonly Column[]): string {
  const cells = columns.map(({ name, type }) => {
    const shape = shapeOf(type);
    return `CAST(${comparable(quoteIdentifier(name), 'after', { before: shape, after: shape })} AS varchar)`;
  });
  return `json_format(CAST(ROW(${cells.join(', ') || 'true'}) AS JSON))`;
}

function warnOfLateRows(
  { model, writer, environment }: Site,
  late: readonly Interval[],
  readers: readonly string[],
): void {
  const some = (texts: readonly string[]): string =>
    [...texts.slice(0, MOST_NAMED), ...(texts.length > MOST_NAMED ? ['…'] : [])].join(', ');
  const shared = environment === PROD ? '' : ' A table that is shared with prod waits for the promotion.';
  writer.progress.warn(
    `${model.key} differs in more than was edited for ${some(late.map(rangeText))}, as after a change in a source. ` +
      `That leaves ${count(readers.length, 'kept reader')} behind: ${some(readers)}. ` +
      `The next plan or run loads that time again, unless that would rewrite history.${shared}`,
  );
}
