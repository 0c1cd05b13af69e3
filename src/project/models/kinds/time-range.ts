import { type Sql, sql } from '../../../core/sql/fragment.ts';
import type { Interval } from '../../../core/sql/macro-context.ts';
import { insertClause } from '../../../core/sql/merge.ts';
import { quoteColumns, quoteTable } from '../../../core/sql/names.ts';
import { UNIT_LENGTHS_MS } from '../cron.ts';
import type { TimeRangeKind } from '../model.ts';
import { type Batch, insertRows, selectRows, type Write } from '../write/batch.ts';
import { storedFields } from '../write/partitioning.ts';
import { between, boundsOf, type TimeColumn, timeColumnOf } from '../write/time-column.ts';

/** The batch replaces its window. Its rows that have no time are left out, and counted. */
export function writeTimeRange(given: Batch, kind: TimeRangeKind): Write {
  const { model, columns, window } = given;
  if (!window) throw new Error('A time-range batch has a window.');
  const column = timeColumnOf(model, kind, columns);
  const bounds = boundsOf(column, window);
  const inWindow = between(column, bounds);
  const batch = { ...given, rows: sql`(SELECT * FROM ${given.rows} WHERE ${inWindow})` };
  const checksums = columns.map((each) => `checksum(${quoteColumns([each])})`);
  const statement =
    batch.past === 'empty'
      ? insertRows(batch).statement
      : replaceWindow(batch, between(column, bounds, 'target.'));
  return {
    commit: { statement, rows: batch.rows, mostPartitions: mostPartitions(batch, column, window) },
    preview: selectRows(batch),
    untimed: sql`SELECT count(*), ${checksums.join(', ')} FROM ${given.rows} WHERE (${inWindow}) IS DISTINCT FROM true`,
  };
}

/**
 * DELETE then INSERT would be two commits. In this MERGE one marker row matches, and so deletes, every row in
 * the window, and the new rows match nothing. The equality lets Trino hash the join.
 */
function replaceWindow({ columns, rows, target }: Batch, targetInWindow: string): Sql {
  return sql`MERGE INTO ${quoteTable(target)} AS target
USING (
  SELECT CAST(NULL AS boolean) AS ldk_marker, ${quoteColumns(columns)} FROM ${rows}
  UNION ALL SELECT true, ${columns.map(() => 'NULL').join(', ')}
) AS source
ON source.ldk_marker = (${targetInWindow}) AND ${targetInWindow}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND source.ldk_marker IS NULL THEN ${insertClause(columns)}`;
}

/** The days that the window touches, for a table that is partitioned by day alone. */
function mostPartitions(
  { model, stored }: Batch,
  time: TimeColumn,
  { start, end }: Interval,
): number | undefined {
  const isDaily = storedFields(model, stored).every(
    ({ column, transform, type }) => column === time.name && (transform === 'day' || type === 'date'),
  );
  return isDaily ? Math.ceil((end - start) / UNIT_LENGTHS_MS.day) + 1 : undefined;
}
