import type { AuditUse } from '../../project/model.ts';
import { macroContext } from '../../project/scope.ts';
import { type Sql, sql } from '../../sql/fragment.ts';
import type { Interval } from '../../sql/macro-context.ts';
import { quoteColumns, quoteTable, type TableName, tableKey } from '../../sql/names.ts';
import { renderSql } from '../../sql/render.ts';
import type { Load, PhysicalTable } from '../../state/records.ts';
import { put, remove } from '../../state/state-store.ts';
import { describeQuery } from '../../trino/describe.ts';
import { rebind, renderQuery } from '../bindings.ts';
import { ownColumns, selectList } from '../columns.ts';
import { type Batch, type Commit, replaceWith, type Write } from '../kinds/batch.ts';
import { partitionFields } from '../kinds/partitioning.ts';
import { between, boundsOf, timeColumnOf, windowFor } from '../kinds/time-column.ts';
import { isIncremental, isScd } from '../kinds/traits.ts';
import { writeFor } from '../kinds/write-for.ts';
import { scratchName } from '../names.ts';
import { floorTo } from '../plan/intervals.ts';
import { currentSnapshot } from '../warehouse.ts';
import { audit, auditedRows } from './audit.ts';
import { refuseDuplicateKeys, sendCommit } from './commit.ts';
import { afterLoad, type Job, momentOf, reachableRelease } from './job.ts';
import { runBatchStatements, statementsChangeRows } from './statements.ts';

/** One load of one table. */
interface Pass {
  readonly job: Job;
  readonly table: PhysicalTable;
  readonly window: Interval | undefined;
  readonly past: Batch['past'];
  readonly audits: readonly AuditUse[];
}

/** Loads a table that nobody reads yet: write, then audit. A failure leaves it incomplete, so it is never used. */
export async function loadUnseen(
  job: Job,
  table: PhysicalTable,
  load: Load,
  isEmpty: boolean,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  const pass = passFor(job, table, load, audits);
  await writeThenAudit(isEmpty ? { ...pass, past: 'empty' } : pass);
  return afterLoad(table, load);
}

/** Loads a table that readers may be looking at: audit first, then one commit, which state knows of beforehand. */
export async function loadLive(
  job: Job,
  table: PhysicalTable,
  load: Load,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  const pass = passFor(job, table, load, audits);
  await (needsRehearsal(pass) ? rehearseThenReplace(pass, load) : auditThenCommit(pass, load));
  const loaded = afterLoad(table, load);
  const key = tableKey(table.name);
  await job.writer.ledger.record([put('tables', key, loaded), remove('intents', key)]);
  return loaded;
}

function passFor(job: Job, table: PhysicalTable, { window }: Load, audits: readonly AuditUse[]): Pass {
  const { model, shape } = job;
  const past = table.intervals.length > 0 ? 'loaded' : table.reached > 0 ? 'restated' : 'unloaded';
  const fitted =
    window && model.kind.name === 'INCREMENTAL_BY_TIME_RANGE'
      ? windowFor(timeColumnOf(model, model.kind, shape.columns), window)
      : window;
  return { job, table, window: fitted, past, audits };
}

async function writeThenAudit(pass: Pass): Promise<void> {
  const { job, table, window, audits } = pass;
  await runBatchStatements(job, 'preStatements', table.name, window);
  await withWrite(pass, isIncremental(job.model.kind), ({ commit }) =>
    sendCommit({ ...job, stored: table.columns }, commit),
  );
  await runBatchStatements(job, 'postStatements', table.name, window);
  await audit(job, audits, auditedRows(job, table.name, window), window);
}

async function auditThenCommit(pass: Pass, load: Load): Promise<void> {
  const { job, table, window, audits } = pass;
  await runBatchStatements(job, 'preStatements', table.name, window);
  await withWrite(pass, isIncremental(job.model.kind) || audits.length > 0, async ({ commit, preview }) => {
    if (preview) await audit(job, audits, preview, window);
    await commitWithIntent(pass, load, commit, job.model.postStatements.length > 0);
  });
  await runBatchStatements(job, 'postStatements', table.name, window);
}

/** Whether only doing the whole load, on a copy, can show what readers would get. */
function needsRehearsal({ job, table, window, audits }: Pass): boolean {
  const { kind } = job.model;
  const mergesItsOwnWay = kind.name === 'INCREMENTAL_BY_UNIQUE_KEY' && (kind.whenMatched || kind.mergeFilter);
  if (mergesItsOwnWay && audits.length > 0) return true;
  // A table that grows by partitions soon has too many to be replaced in one commit.
  const grows = isIncremental(kind) && partitionFields(job.model, table.columns).length > 0;
  return !grows && statementsChangeRows(job, window);
}

async function rehearseThenReplace(pass: Pass, load: Load): Promise<void> {
  const { job, table } = pass;
  const copy = scratchName(table.name, 'rehearsal');
  await withScratch(job, copy, sql`SELECT * FROM ${quoteTable(table.name)}`, async () => {
    await writeThenAudit({ ...pass, table: { ...table, name: copy } });
    const rows = sql`SELECT ${quoteColumns(table.columns)} FROM ${quoteTable(copy)}`;
    const statement = replaceWith({ model: job.model, target: table.name, stored: table.columns }, rows);
    await commitWithIntent(pass, load, { statement }, false);
  });
}

function commitWithIntent(
  { job, table, window }: Pass,
  load: Load,
  commit: Commit,
  hasFollowUp: boolean,
): Promise<void> {
  const { trino, writer, executionTime, environment } = job;
  const key = tableKey(table.name);
  const followUp = hasFollowUp ? { environment, release: reachableRelease(job, job.model.key) } : undefined;
  // An earlier slice needs no intent: until the last one lands, the batch is simply done again.
  const announce = async (completes: boolean): Promise<void> => {
    if (!completes)
      return writer.ledger.record(writer.ledger.state.intents.has(key) ? [remove('intents', key)] : []);
    const snapshot = await currentSnapshot(trino, table.name);
    const intent = { table: table.name, snapshot, load: { ...load, window }, executionTime, followUp };
    return writer.ledger.record([put('intents', key, intent)]);
  };
  return sendCommit({ ...job, stored: table.columns, announce }, commit);
}

/** Evaluates the query, into a staging table if its rows are read more than once. */
async function withWrite(pass: Pass, staged: boolean, use: (write: Write) => Promise<void>): Promise<void> {
  const { job, table, window, past } = pass;
  const { model, site, shape } = job;
  const context = macroContext(model.scope, site.config, momentOf(job, 'evaluating', window));
  const useRows = async (rows: Sql): Promise<void> => {
    const write = writeFor({
      model,
      target: table.name,
      stored: table.columns,
      columns: ownColumns(model, shape.columns),
      rows,
      window,
      ...batchTime(pass),
      past,
      render: (template) => renderSql(template, context),
    });
    if (write.uniqueKey) await refuseDuplicateKeys(job.trino, model, rows, write.uniqueKey);
    await use(write);
  };
  const query = await batchQuery(pass);
  if (!staged) return useRows(sql`(${query})`);
  const stage = scratchName(table.name, 'stage');
  return withScratch(job, stage, query, () => useRows(sql`${quoteTable(stage)}`));
}

/** A window that is loaded late shows the source as a run at its end would have found it. */
function batchTime({ job, table, window }: Pass): Pick<Batch, 'observedAt' | 'isOvertaken'> {
  const { model, site, executionTime } = job;
  const textFor = (interval: Interval): string =>
    renderQuery(model, site, momentOf(job, 'evaluating', interval)).text;
  const isLate = window && isScd(model.kind) && window.end < floorTo(executionTime, model.schedule.unit);
  // A query that ignores its window shows the source as it is now.
  if (!isLate || textFor(window) === textFor({ start: 0, end: 1 }))
    return { observedAt: executionTime, isOvertaken: false };
  return { observedAt: window.end, isOvertaken: window.end < (table.intervals.at(-1)?.end ?? 0) };
}

/** The model's query with its table's columns and types, and only the rows inside the window. */
async function batchQuery({ job, table, window }: Pass): Promise<Sql> {
  const { model, shape } = job;
  const site = rebind(job.site, { model, table: table.name, columns: shape.columns, hidesColumns: true });
  const query = renderQuery(model, site, momentOf(job, 'evaluating', window));
  const queried = shape.queried ?? (await describeQuery(job.trino, query));
  const typed = sql`SELECT ${selectList(model, shape.columns, queried)} FROM (\n${query}\n)`;
  if (model.kind.name !== 'INCREMENTAL_BY_TIME_RANGE' || !window) return typed;
  const column = timeColumnOf(model, model.kind, shape.columns);
  return sql`SELECT * FROM (${typed}) WHERE ${between(column, boundsOf(column, window))}`;
}

async function withScratch(
  { trino }: Job,
  name: TableName,
  query: Sql,
  work: () => Promise<void>,
): Promise<void> {
  await trino.query(sql`CREATE OR REPLACE TABLE ${quoteTable(name)} AS\n${query}`);
  const drop = (): Promise<unknown> => trino.query(`DROP TABLE IF EXISTS ${quoteTable(name)}`);
  try {
    await work();
  } catch (error) {
    // The first fault is the one to report. If this fails too, the next writer drops the table.
    await drop().catch(() => {});
    throw error;
  }
  await drop();
}
