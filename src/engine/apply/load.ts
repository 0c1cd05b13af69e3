import { type Sql, type SqlTemplate, sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { renderSql } from '../../core/sql/render.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import type { WriteRules } from '../../project/models/kinds/model-kind.ts';
import { isIncremental, rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { macroContext } from '../../project/models/scope.ts';
import {
  type Batch,
  type Commit,
  replaceWith,
  selectRows,
  type Write,
} from '../../project/models/write/batch.ts';
import { valueFields } from '../../project/models/write/partitioning.ts';
import { adoptPartitions, changedPartitions } from '../../project/models/write/replace-partitions.ts';
import { between, boundsOf, timeColumnOf } from '../../project/models/write/time-column.ts';
import { rebind, renderQuery } from '../bindings.ts';
import { ownColumns, selectList } from '../columns.ts';
import { scratchName } from '../names.ts';
import { floorTo, windowFor } from '../plan/intervals.ts';
import type { Load, PhysicalTable } from '../state/records.ts';
import { put, remove } from '../state/state-store.ts';
import { currentSnapshot } from '../warehouse/warehouse.ts';
import { audit, auditedRows } from './audit.ts';
import { refuseDuplicateKeys, sendCommit } from './commit.ts';
import { afterLoad, type Job, momentOf, reachableRelease } from './job.ts';
import { keyParts } from './key-parts.ts';
import { inBatchesThatFit } from './smaller-batches.ts';
import { runBatchStatements, tablesChangedBy } from './statements.ts';

/** One load of one table. */
interface Pass {
  readonly job: Job;
  readonly table: PhysicalTable;
  readonly window: Interval | undefined;
  readonly past: Batch['past'];
  readonly audits: readonly AuditUse[];
}

/** Loads a table that nobody reads yet: write, then audit. A failure leaves it incomplete, so it is never used. */
export function loadUnseen(
  job: Job,
  table: PhysicalTable,
  load: Load,
  isEmpty: boolean,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  return inBatchesThatFit(job.model, table, load, async (current, batch) => {
    const pass = passFor(job, current, batch, audits);
    await writeThenAudit(isEmpty && current === table ? { ...pass, past: 'empty' } : pass);
    return afterLoad(current, batch);
  });
}

/** Loads a table that readers may be looking at: audit first, then one commit, which state knows of beforehand. */
export function loadLive(
  job: Job,
  table: PhysicalTable,
  load: Load,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  const key = tableKey(table.name);
  return inBatchesThatFit(job.model, table, load, async (current, batch) => {
    const pass = passFor(job, current, batch, audits);
    await (needsRehearsal(pass) ? rehearseThenCommit(pass, batch) : auditThenCommit(pass, batch));
    const loaded = afterLoad(current, batch);
    await job.writer.ledger.record([put('tables', key, loaded), remove('intents', key)]);
    return loaded;
  });
}

function passFor(job: Job, table: PhysicalTable, { window }: Load, audits: readonly AuditUse[]): Pass {
  const { model, shape } = job;
  const past = table.intervals.length > 0 ? 'loaded' : table.reached > 0 ? 'restated' : 'unloaded';
  return {
    job,
    table,
    window: window && windowFor(timeColumnOf(model, shape.columns), window),
    past,
    audits,
  };
}

async function writeThenAudit(pass: Pass, statements?: 'others'): Promise<void> {
  const { job, table, window, audits } = pass;
  await runBatchStatements(job, 'preStatements', table.name, window, statements);
  await withWrite(pass, false, ({ commit }) => sendCommit(job, table.columns, commit));
  await runBatchStatements(job, 'postStatements', table.name, window, statements);
  await audit(job, audits, auditedRows(job, table.name, window), window);
}

async function auditThenCommit(pass: Pass, load: Load): Promise<void> {
  const { job, table, window, audits } = pass;
  await runBatchStatements(job, 'preStatements', table.name, window);
  await withWrite(pass, audits.length > 0, async ({ commit, preview }) => {
    if (preview) await audit(job, audits, preview, window);
    await commitWithIntent(pass, load, commit, job.model.postStatements.length > 0);
  });
  await runBatchStatements(job, 'postStatements', table.name, window);
}

/** Whether only doing the whole load, on a copy, can show what readers would get. */
function needsRehearsal({ job, window, audits }: Pass): boolean {
  if (!batchRules(job.model).hasPreview && audits.length > 0) return true;
  const changedAfter = tablesChangedBy(job, 'postStatements', window);
  return (
    [...tablesChangedBy(job, 'preStatements', window), ...changedAfter].includes(job.model.key) ||
    audits.some(({ custom }) => custom?.reads.some((key) => changedAfter.includes(key)))
  );
}

async function rehearseThenCommit(pass: Pass, load: Load): Promise<void> {
  const { job, table, window } = pass;
  const copy = scratchName(table.name, 'rehearsal');
  await runBatchStatements(job, 'preStatements', table.name, window, 'upkeep');
  await withScratch(job, copy, sql`SELECT * FROM ${quoteTable(table.name)}`, async () => {
    await writeThenAudit({ ...pass, table: { ...table, name: copy } }, 'others');
    await commitCopy(pass, load, copy);
  });
  await runBatchStatements(job, 'postStatements', table.name, window, 'upkeep');
}

/** A table that grows by partitions soon has too many to be replaced whole, so only those that differ are. */
function commitCopy(pass: Pass, load: Load, name: TableName): Promise<void> {
  const { job, table } = pass;
  const { model } = job;
  const { columns } = table;
  const copy = { model, target: table.name, stored: columns, columns, rows: sql`${quoteTable(name)}` };
  if (!isIncremental(model.kind) || valueFields(model, columns).length === 0)
    return commitWithIntent(pass, load, replaceWith(copy, selectRows(copy)), false);
  const changed = scratchName(table.name, 'stage');
  return withScratch(job, changed, changedPartitions(copy), () =>
    commitWithIntent(pass, load, adoptPartitions(copy, changed), false),
  );
}

async function commitWithIntent(
  { job, table, window }: Pass,
  load: Load,
  commit: Commit,
  hasFollowUp: boolean,
): Promise<void> {
  const { trino, writer, executionTime, environment } = job;
  const followUp = hasFollowUp ? { environment, release: reachableRelease(job, job.model.key) } : undefined;
  const snapshot = await currentSnapshot(trino, table.name);
  const intent = { table: table.name, snapshot, load: { ...load, window }, executionTime, followUp };
  await writer.ledger.record([put('intents', tableKey(table.name), intent)]);
  await sendCommit(job, table.columns, commit);
}

/** Evaluates the query, into a staging table if its rows are read more than once. */
async function withWrite(
  pass: Pass,
  isPreviewed: boolean,
  use: (write: Write) => Promise<void>,
): Promise<void> {
  const { job, table, window, past } = pass;
  const { model, site, shape } = job;
  const context = macroContext(model.scope, site.config, momentOf(job, 'evaluating', window));
  const render = (template: SqlTemplate): Tokens => renderSql(template, context);
  const columns = ownColumns(model, shape.columns);
  const useRows = async (rows: Sql): Promise<void> => {
    const write = batchRules(model).forBatch({
      model,
      target: table.name,
      stored: table.columns,
      columns,
      rows,
      window,
      ...batchTime(pass),
      past,
      render,
      keyParts: (templates) => keyParts(templates.map(render), columns),
    });
    if (write.uniqueKey) await refuseDuplicateKeys(job.trino, model, rows, write.uniqueKey);
    await use(write);
    if (write.untimed) await countUntimed(job, write.untimed);
  };
  const query = await batchQuery(pass);
  const isStaged = isPreviewed || isIncremental(model.kind) || model.partitionedBy.length > 0;
  if (!isStaged) return useRows(sql`(${query})`);
  const stage = scratchName(table.name, 'stage');
  return withScratch(job, stage, query, () => useRows(sql`${quoteTable(stage)}`));
}

function batchRules({ key, kind }: Model): Extract<WriteRules, { type: 'batches' }> {
  const { write } = rulesOf(kind);
  if (write.type !== 'batches') throw new Error(`${key} is not loaded in batches.`);
  return write;
}

async function countUntimed({ trino, writer, model }: Job, query: Sql): Promise<void> {
  const [rows, ...checksums] = (await trino.query(query)).rows[0] ?? [];
  writer.journal?.noteUntimed(model.key, Number(rows), checksums.join());
}

/** A window that is loaded late shows the source as a run at its end would have found it. */
function batchTime({ job, table, window }: Pass): Pick<Batch, 'observedAt' | 'isOvertaken'> {
  const { model, site, executionTime } = job;
  const textFor = (interval: Interval): string =>
    renderQuery(model, site, momentOf(job, 'evaluating', interval)).text;
  const isLate =
    window &&
    rulesOf(model.kind).schedule.due === 'later' &&
    window.end < floorTo(executionTime, model.schedule.unit);
  // A query that ignores its window shows the source as it is now.
  if (!isLate || textFor(window) === textFor({ start: 0, end: 1 }))
    return { observedAt: executionTime, isOvertaken: false };
  return { observedAt: window.end, isOvertaken: window.end < (table.intervals.at(-1)?.end ?? 0) };
}

/** The model's query with its table's columns and types, and only the rows inside the window or with no time. */
async function batchQuery({ job, table, window }: Pass): Promise<Sql> {
  const { model, shape } = job;
  const site = rebind(job.site, { model, table: table.name, columns: shape.columns, hidesColumns: true });
  const query = renderQuery(model, site, momentOf(job, 'evaluating', window));
  const queried = shape.queried ?? (await describeQuery(job.trino, query));
  const typed = sql`SELECT ${selectList(model, shape.columns, queried)} FROM (\n${query}\n)`;
  const column = window && timeColumnOf(model, shape.columns);
  if (!column) return typed;
  return sql`SELECT * FROM (${typed}) WHERE ${between(column, boundsOf(column, window))} OR ${column.isUntimed}`;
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
