import { type Sql, sql } from '../../core/sql/fragment.ts';
import { type Column, quoteTable } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { pinFields } from '../../core/sql/row-fields.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { asSubquery } from '../../core/trino/describe.ts';
import { isIncremental, rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse } from '../../project/models/model.ts';
import { replaceWith } from '../../project/models/write/batch.ts';
import { noRows, renderQuery } from '../bindings.ts';
import type { DataFile } from '../load/data-file.ts';
import { trialMoment } from '../prepare/shapes.ts';
import type { Load, PhysicalTable } from '../state/records.ts';
import { audit, auditedRows } from './audit.ts';
import { sendCommit } from './commit.ts';
import { copyHistory } from './copy-history.ts';
import { emptyBatches } from './empty-batches.ts';
import { afterLoad, type Job, momentOf } from './job.ts';
import { loadTable } from './load.ts';
import { inputRows } from './small-queries.ts';
import { runBatchStatements, runCreationStatements } from './statements.ts';

interface Building {
  readonly job: Job;
  /** As it will be recorded, before any load. */
  readonly table: PhysicalTable;
  /** The table whose history it takes over. */
  readonly source?: PhysicalTable | undefined;
  readonly loads: readonly Load[];
  readonly audits: readonly AuditUse[];
  readonly onLoad: (index: number) => void;
}

/** Makes a table that nothing reads yet, from scratch whatever a dead command left under its name. */
export async function buildTable({
  job,
  table: planned,
  source,
  loads,
  audits,
  onLoad,
}: Building): Promise<PhysicalTable> {
  const { model, executionTime } = job;
  const { window } = loads[0] ?? trialMoment(model, 'creating', executionTime);
  // The other kinds come into being with their one load, unless a signal holds it back.
  const startsEmpty = isIncremental(model.kind) || model.readsItself || loads.length === 0;
  await runCreationStatements(job, 'preStatements', planned.name, window);
  if (startsEmpty) {
    await job.trino.query(
      replaceWith({ model, target: planned.name, stored: planned.columns }, noRows(planned.columns))
        .statement,
    );
    if (source) await copyHistory(job, source, planned);
    await runCreationStatements(job, 'postStatements', planned.name, window);
  }
  let table = planned;
  const isEmpty = emptyBatches(job, source ? [] : loads, audits);
  for (const [index, load] of loads.entries()) {
    onLoad(index);
    if (await isEmpty(index)) {
      table = afterLoad(table, load);
      continue;
    }
    table =
      rulesOf(model.kind).write.type !== 'batches'
        ? await evaluateInPlace(job, table, load, audits)
        : await loadTable(job, table, index === 0 && !source ? 'empty' : 'unpublished', load, audits);
  }
  if (!startsEmpty) await runCreationStatements(job, 'postStatements', planned.name, window);
  return { ...table, complete: true };
}

/** Adds the model's new columns. Readers do not notice, because their views name each column. */
export async function extendTable({ trino, shape }: Job, table: PhysicalTable): Promise<PhysicalTable> {
  const added = shape.columns.filter(({ name }) => !table.columns.some((column) => column.name === name));
  for (const { name, type } of added) {
    await trino.query(
      `ALTER TABLE ${quoteTable(table.name)} ADD COLUMN IF NOT EXISTS ${quoteIdentifier(name)} ${type}`,
    );
  }
  return { ...table, columns: [...table.columns, ...added] };
}

/** A view or a seed. A view that exists already is redefined only if its text moves with the clock. */
export async function evaluateInPlace(
  job: Job,
  table: PhysicalTable,
  load: Load,
  audits: readonly AuditUse[],
): Promise<PhysicalTable> {
  await runBatchStatements(job, 'preStatements', table.name, undefined);
  const { seed } = job.shape;
  const rows = seed && (await loadSeed(job, table, seed));
  if (!seed && (!table.complete || viewQuery(job).text !== viewQuery({ ...job, executionTime: 0 }).text)) {
    await job.trino.query(sql`CREATE OR REPLACE VIEW ${quoteTable(table.name)} AS\n${viewQuery(job)}`);
  }
  await runBatchStatements(job, 'postStatements', table.name, undefined);
  await audit(job, audits, auditedRows(job, table.name, undefined), undefined, rows ?? inputRows(job));
  return { ...afterLoad(table, load), rows };
}

/** With explicit columns, the view stays valid when a table under it gains one. */
function viewQuery(job: Job): Sql {
  const query = renderQuery(job.model, job.site, momentOf(job, 'evaluating', undefined));
  const { columns, queried = [] } = job.shape;
  const untyped = new Set(
    queried.filter(({ type }) => type === 'unknown').map(({ name }) => name.toLowerCase()),
  );
  const cells = columns.map(({ name, type }) =>
    untyped.has(name) ? `CAST(NULL AS ${type}) AS ${quoteIdentifier(name)}` : viewCell(job, { name, type }),
  );
  return sql`SELECT ${cells.join(', ')} FROM ${asSubquery(query, queried)}`;
}

/** Trino fits a source's ROW to the view's by position, so the view itself picks each field by name. */
function viewCell({ model }: Job, { name, type }: Column): string {
  const column = quoteIdentifier(name);
  const pinned = (value: string): string => pinFields(value, shapeOf(type));
  if (pinned(column) === column) return column;
  // The cast gives the fields their names back, and must not round one whose type has changed.
  const isSameType = `typeof(${pinned(column)}) = typeof(${pinned(`CAST(NULL AS ${type})`)})`;
  const fault = `A source of ${model.key} has changed the type of a field of ${name}. Change the model's stamp, and run ldk plan.`;
  return `IF(${isSameType}, CAST(${pinned(column)} AS ${type}), fail(${quoteString(fault)})) AS ${column}`;
}

async function loadSeed(
  job: Job,
  { name, columns }: PhysicalTable,
  file: DataFile,
): Promise<number | undefined> {
  const { withFileRows } = await import('../load/data-file.ts');
  const { model, trino, writer } = job;
  let rows: number | undefined;
  await withFileRows(file, { trino, beside: name, uploads: writer.uploads }, async ({ select }) => {
    rows = await sendCommit(
      job,
      columns,
      replaceWith({ model, target: name, stored: columns }, sql`${select}`),
    );
  });
  return rows;
}
