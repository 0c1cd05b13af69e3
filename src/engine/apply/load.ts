import { type Sql, type SqlTemplate, sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { renderSql } from '../../core/sql/render.ts';
import { asSubquery, describeQuery } from '../../core/trino/describe.ts';
import type { WriteRules } from '../../project/models/kinds/model-kind.ts';
import { accumulates, isIncremental, rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { macroContext } from '../../project/models/scope.ts';
import { type Batch, replaceWith, selectRows, type Write } from '../../project/models/write/batch.ts';
import { valueFields } from '../../project/models/write/partitioning.ts';
import { adoptPartitions, changedPartitions } from '../../project/models/write/replace-partitions.ts';
import { between, boundsOf, timeColumnOf } from '../../project/models/write/time-column.ts';
import { rebind, renderQuery } from '../bindings.ts';
import { ownColumns, selectList } from '../columns.ts';
import { scratchName } from '../names.ts';
import { addUnits, floorTo, windowFor } from '../plan/intervals.ts';
import type { Load, PhysicalTable } from '../state/records.ts';
import { put, remove } from '../state/state-store.ts';
import { snapshotsAfter } from '../warehouse/iceberg-snapshots.ts';
import { icebergSnapshotId } from '../warehouse/warehouse.ts';
import { audit, auditedRows } from './audit.ts';
import { refuseDuplicateKeys, sendCommit } from './commit.ts';
import { afterLoad, type Job, momentOf, reachableRelease } from './job.ts';
import { keyParts } from './key-parts.ts';
import { inputRows, sizedJob } from './small-queries.ts';
import { inBatchesThatFit } from './smaller-batches.ts';
import { runBatchStatements, tablesChangedBy } from './statements.ts';

/** `served`: readers may be looking at the table. `empty`: it was just created. */
type Target = 'served' | 'unpublished' | 'empty';

/** One batch of one table. */
interface Pass {
  readonly job: Job;
  readonly table: PhysicalTable;
  readonly isServed: boolean;
  readonly load: Load;
  /** The load's, widened to what the time column can tell apart. */
  readonly window: Interval | undefined;
  readonly past: Batch['past'];
  readonly audits: readonly AuditUse[];
}

/** `staged` is the count of the rows that it writes, if they were staged first. */
type UseWrite = (write: Write, staged?: number) => Promise<void>;

/** State learns of each batch of a served table. Any other stays incomplete until its last, and so unused. */
export function loadTable(
  job: Job,
  table: PhysicalTable,
  target: Target,
  whole: Load,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  const { model, shape, writer } = job;
  const key = tableKey(table.name);
  const isServed = target === 'served';
  return inBatchesThatFit(model, table, whole, async (current, load) => {
    const window = load.window && windowFor(timeColumnOf(model, shape.columns), load.window);
    const past = target === 'empty' && current === table ? 'empty' : pastOf(current);
    const rows = await loadBatch({ job, table: current, isServed, load, window, past, audits });
    const snapshots = await snapshotsAfter(job.trino, table.name, load);
    const loaded = { ...afterLoad(current, load), rows, snapshots };
    if (isServed) await writer.ledger.record([put('tables', key, loaded), remove('intents', key)]);
    return loaded;
  });
}

function pastOf({ intervals, reached }: PhysicalTable): Batch['past'] {
  return intervals.length > 0 ? 'loaded' : reached > 0 ? 'restated' : 'unloaded';
}

/**
 * Every batch is one commit between the model's statements. A served table is audited before that commit, of which
 * state knows beforehand. Any other is audited last, which needs no preview of its rows. Gives their count, if known.
 */
async function loadBatch(pass: Pass, statements?: 'others'): Promise<number | undefined> {
  const { job, table, isServed, window, audits } = pass;
  const isCopied = isServed && needsCopy(pass);
  const only = isCopied ? 'upkeep' : statements;
  await runBatchStatements(job, 'preStatements', table.name, window, only);
  let rows: number | undefined;
  await (isCopied ? withLoadedCopy : withWrite)(pass, async ({ commit, preview }, staged) => {
    // Any other commit also reads the table itself, or writes to many partitions.
    const isPlain = !isIncremental(job.model.kind) && job.model.partitionedBy.length === 0;
    const size = isPlain ? (staged ?? inputRows(job)) : undefined;
    if (isServed) {
      if (preview) await audit(job, audits, preview, window, size);
      await recordIntent(pass, !isCopied && job.model.postStatements.length > 0);
    }
    rows = await sendCommit(await sizedJob(job, size), table.columns, commit);
  });
  await runBatchStatements(job, 'postStatements', table.name, window, only);
  if (!isServed) await audit(job, audits, auditedRows(job, table.name, window), window, rows);
  return rows;
}

/** Whether only doing the whole load, on a copy, can show what readers would get. */
function needsCopy({ job, window, audits }: Pass): boolean {
  if (!batchRules(job.model).hasPreview && audits.length > 0) return true;
  const changedAfter = tablesChangedBy(job, 'postStatements', window);
  return (
    [...tablesChangedBy(job, 'preStatements', window), ...changedAfter].includes(job.model.key) ||
    audits.some(({ custom }) => custom?.reads.some((key) => changedAfter.includes(key)))
  );
}

/** Loads and audits a copy of the table, and gives the write that makes the table equal to it. */
function withLoadedCopy(pass: Pass, use: UseWrite): Promise<void> {
  const { job, table } = pass;
  const { model } = job;
  const { columns } = table;
  const name = scratchName(table.name, 'copy');
  const copy = { model, target: table.name, stored: columns, columns, rows: sql`${quoteTable(name)}` };
  return withScratch(job, name, sql`SELECT * FROM ${quoteTable(table.name)}`, async () => {
    await loadBatch({ ...pass, table: { ...table, name }, isServed: false }, 'others');
    if (!isIncremental(model.kind) || valueFields(model, columns).length === 0)
      return use({ commit: replaceWith(copy, selectRows(copy)) });
    // A table that grows by partitions soon has too many to be replaced whole, so only those that differ are.
    const changed = scratchName(table.name, 'stage');
    return withScratch(job, changed, changedPartitions(copy), () =>
      use({ commit: adoptPartitions(copy, changed) }),
    );
  });
}

async function recordIntent({ job, table, load, window }: Pass, hasFollowUp: boolean): Promise<void> {
  const { trino, writer, executionTime, environment } = job;
  const followUp = hasFollowUp ? { environment, release: reachableRelease(job, job.model.key) } : undefined;
  const snapshot = await icebergSnapshotId(trino, table.name);
  const intent = { table: table.name, snapshot, load: { ...load, window }, executionTime, followUp };
  await writer.ledger.record([put('intents', tableKey(table.name), intent)]);
}

/** Evaluates the query, into a staging table if its rows are read more than once. */
async function withWrite(pass: Pass, use: UseWrite): Promise<void> {
  const { job, table, window, past } = pass;
  const { model, site, shape } = job;
  const context = macroContext(model.scope, site.config, momentOf(job, 'evaluating', window));
  const render = (template: SqlTemplate): Tokens => renderSql(template, context);
  const columns = ownColumns(model, shape.columns);
  const useRows = async (rows: Sql, staged?: number): Promise<void> => {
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
    await use(write, staged);
    if (write.untimed) await countUntimed(job, write.untimed);
  };
  const isPreviewed = pass.isServed && pass.audits.length > 0;
  const isStaged = isPreviewed || isIncremental(model.kind) || model.partitionedBy.length > 0;
  const stage = scratchName(table.name, 'stage');
  return withModelRows(pass, async (typed) => {
    const query = insideWindow(pass, typed);
    if (!isStaged) return useRows(sql`(${query})`);
    return withScratch(await sizedJob(job, inputRows(job)), stage, query, (staged) =>
      useRows(sql`${quoteTable(stage)}`, staged),
    );
  });
}

function batchRules({ key, kind }: Model): Extract<WriteRules, { type: 'batches' }> {
  const { write } = rulesOf(kind);
  if (write.type !== 'batches') throw new Error(`${key} is not loaded in batches.`);
  return write;
}

async function countUntimed({ trino, writer, model }: Job, query: Sql): Promise<void> {
  const [rows, ...checksums] = (await trino.query(query)).rows[0] ?? [];
  writer.runLog?.noteUntimed(model.key, Number(rows), checksums.join());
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
  if (!isLate || !(model.python?.usesWindow ?? textFor(window) !== textFor({ start: 0, end: 1 })))
    return { observedAt: executionTime, isOvertaken: false };
  return { observedAt: window.end, isOvertaken: window.end < (table.intervals.at(-1)?.end ?? 0) };
}

/** Gives `use` what the model's query or its Python gives, with its table's columns and types. */
async function withModelRows(
  { job, table, load, window, past }: Pass,
  use: (typed: Sql) => Promise<void>,
): Promise<void> {
  const { model, shape } = job;
  if (model.python) {
    const { withPythonRows } = await import('./python-rows.ts');
    const exists = past !== 'empty' || isIncremental(model.kind) || model.readsItself;
    const mustWrite = past === 'restated' && accumulates(model.kind);
    return withPythonRows(
      job,
      { table: table.name, exists, mustWrite, window: window ?? coveredTime(job, load) },
      use,
    );
  }
  const site = rebind(job.site, { model, table: table.name, columns: shape.columns, hidesColumns: true });
  const query = renderQuery(model, site, momentOf(job, 'evaluating', window));
  const queried = shape.queried ?? (await describeQuery(job.trino, query));
  return use(sql`SELECT ${selectList(model, shape.columns, queried)} FROM ${asSubquery(query, queried)}`);
}

/** Python gets a start and an end even where its kind has no window. */
function coveredTime({ model: { schedule }, executionTime }: Job, { covers }: Load): Interval {
  const end = covers.at(-1)?.end ?? floorTo(executionTime, schedule.unit);
  return { start: covers[0]?.start ?? addUnits(end, -1, schedule.unit), end };
}

/** The rows inside the window, and those with no time. */
function insideWindow({ job: { model, shape }, window }: Pass, typed: Sql): Sql {
  const column = window && timeColumnOf(model, shape.columns);
  if (!column) return typed;
  return sql`SELECT * FROM (${typed}) WHERE ${between(column, boundsOf(column, window))} OR ${column.isUntimed}`;
}

async function withScratch(
  { trino }: Job,
  name: TableName,
  query: Sql,
  work: (rows: number | undefined) => Promise<void>,
): Promise<void> {
  const { updateCount } = await trino.query(sql`CREATE OR REPLACE TABLE ${quoteTable(name)} AS\n${query}`);
  const drop = (): Promise<unknown> => trino.query(`DROP TABLE IF EXISTS ${quoteTable(name)}`);
  try {
    await work(updateCount === undefined ? undefined : Number(updateCount));
  } catch (error) {
    // The first fault is the one to report. If this fails too, the next writer drops the table.
    await drop().catch(() => {});
    throw error;
  }
  await drop();
}
