import { UserError } from '../../../core/errors.ts';
import { sql } from '../../../core/sql/fragment.ts';
import { tokensOf } from '../../../core/sql/lexer.ts';
import { mergeByMarkers } from '../../../core/sql/merge.ts';
import { type Column, quoteColumns, quoteTable, type TableName, tableKey } from '../../../core/sql/names.ts';
import { isQueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { parsePartitioning, partitioningText } from '../../../project/models/write/partitioning.ts';
import { measureLargeWrite } from '../../partition-memory.ts';
import { timeOfQuery } from './query-record.ts';
import type { TargetTable } from './target-table.ts';
import type { Verdict, Write } from './write.ts';

/** Whether the table's present rows descend from a commit of this query. Trino writes its id into the snapshot. */
export async function findIcebergSnapshotOf(
  trino: Trino,
  name: TableName,
  queryId: string,
): Promise<Verdict> {
  const metadata = (suffix: string): string => quoteTable({ ...name, table: `${name.table}$${suffix}` });
  const { rows } = await trino
    .query(`SELECT element_at(summary, 'trino_query_id'), committed_at < ${timeOfQuery(queryId)}, parent_id IS NULL
FROM ${metadata('snapshots')} WHERE snapshot_id IN (SELECT snapshot_id FROM ${metadata('history')} WHERE is_current_ancestor)`)
    .catch((error: unknown) =>
      isQueryError(error, 'TABLE_NOT_FOUND', 'SCHEMA_NOT_FOUND') ? { rows: [] } : Promise.reject(error),
    );
  if (rows.some(([id]) => id === queryId)) return 'committed';
  if (rows.every(([, isEarlier]) => isEarlier)) return 'absent';
  // Its snapshot may have expired, unless those that are left reach back to before the query, or to the first.
  const isWhole = rows.some(([, isEarlier, isFirst]) => isEarlier || isFirst);
  return isWhole && rows.some(([id]) => id !== null) ? 'absent' : 'unknown';
}

/** Refuses rows that fill more partitions of an existing table than the local cluster has memory for. */
export async function refuseTooManyPartitions(
  trino: Trino,
  { name, connector, columns: stored, workerHeapMb }: TargetTable,
  { columns, select }: Write,
): Promise<void> {
  if (connector !== 'iceberg' || !stored || !workerHeapMb) return;
  const tokens = tokensOf(await definitionOf(trino, name));
  const start = tokens.findIndex(
    ({ key }, index) => key === 'PARTITIONING' && tokens[index + 1]?.key === '=',
  );
  const end = tokens.findIndex(({ key }, index) => index > start && key === ']');
  const fields = start < 0 ? [] : parsePartitioning(tokens.slice(start, end), columns);
  const large = await measureLargeWrite(trino, workerHeapMb, { fields, stored, rows: sql`(${select})` });
  if (!large || large.partitions <= large.limit) return;
  throw new UserError(
    `${tableKey(name)} is partitioned by ${partitioningText(fields)}, and these rows fill ${large.partitions} partitions. This cluster has memory for ${large.limit} in one commit. Nothing was written.`,
    {
      code: 'partition-limit',
      fix: 'Load fewer partitions at a time, partition the table more coarsely, or raise trino.memory in ldk.yaml.',
    },
  );
}

async function definitionOf(trino: Trino, table: TableName): Promise<string> {
  const { rows } = await trino.query(`SHOW CREATE TABLE ${quoteTable(table)}`);
  return String(rows[0]?.[0]);
}

/** Replaces all rows in one commit, and leaves the table's definition as it is. */
export async function replaceRows(
  trino: Trino,
  target: TableName,
  stored: readonly Column[],
  write: Write,
): Promise<void> {
  const options = optionsOf(await definitionOf(trino, target));
  if (options === undefined) return mergeAll(trino, target, write);
  const cells = stored.map((column) => {
    const isFilled = write.columns.some(({ name }) => name === column.name);
    return `${isFilled ? '' : `CAST(NULL AS ${column.type}) AS `}${quoteColumns([column])}`;
  });
  await trino.query(
    `CREATE OR REPLACE TABLE ${quoteTable(target)}${options}\nAS SELECT ${cells.join(', ')} FROM (${write.select})`,
  );
}

/** The text after the columns. Nothing if a column has what CREATE TABLE AS cannot say: a comment, NOT NULL, a default. */
function optionsOf(definition: string): string | undefined {
  let depth = 0;
  for (const token of tokensOf(definition)) {
    if (token.kind === 'string' || token.key === 'NOT' || token.key === 'DEFAULT') return undefined;
    if (token.key === '(') depth += 1;
    if (token.key === ')' && --depth === 0) return definition.slice(token.offset + 1);
  }
  return undefined;
}

/** Slower, since it deletes row by row. Each old row matches one of two markers, on an equality that Trino can hash. */
async function mergeAll(trino: Trino, target: TableName, { columns, select }: Write): Promise<void> {
  const rows = sql`(SELECT false AS ldk_marker, CAST(NULL AS boolean) AS ldk_is_null, * FROM (${select})
UNION ALL SELECT true, is_null, ${columns.map(() => 'NULL').join(', ')} FROM (VALUES true, false) AS t(is_null))`;
  const on = sql`(target.${quoteColumns(columns.slice(0, 1))} IS NULL) = source.ldk_is_null`;
  await trino.query(mergeByMarkers({ target, columns, rows, on }));
}
