import type { TimeRangeKind } from '../../project/model.ts';
import { type Sql, sql } from '../../sql/fragment.ts';
import { insertClause } from '../../sql/merge.ts';
import { quoteColumns, quoteTable } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import type { Row } from '../../trino/trino.ts';
import { type Batch, insertInto, type Split, selectRows, type Write } from './batch.ts';
import {
  bucketCount,
  isTimestamp,
  partitionFields,
  partitionValue,
  rawTimestampField,
} from './partitioning.ts';
import { between, boundsOf, type TimeColumn, timeColumnOf } from './time-column.ts';

type Bounds = readonly [from: string, to: string];

/** The batch replaces its window. */
export function writeTimeRange(batch: Batch, kind: TimeRangeKind): Write {
  if (!batch.window) throw new Error('A time-range batch has a window.');
  const column = timeColumnOf(batch.model, kind, batch.columns);
  const bounds = boundsOf(column, batch.window);
  return {
    commit: { statement: replaceWindow(batch, column, bounds), split: splitByTime(batch, column, bounds) },
    preview: selectRows(batch),
  };
}

/**
 * DELETE then INSERT would be two commits. In this MERGE one marker row matches, and so deletes, every row in
 * the window, and the new rows match nothing. The equality lets Trino hash the join.
 */
function replaceWindow(batch: Batch, column: TimeColumn, bounds: Bounds): Sql {
  const { columns, rows, target } = batch;
  const inWindow = between(column, bounds);
  if (batch.past === 'empty') return insertInto(batch, sql`${selectRows(batch)} WHERE ${inWindow}`);
  const targetInWindow = between(column, bounds, 'target.');
  return sql`MERGE INTO ${quoteTable(target)} AS target
USING (
  SELECT CAST(NULL AS boolean) AS ldk_marker, ${quoteColumns(columns)} FROM ${rows} WHERE ${inWindow}
  UNION ALL SELECT true, ${columns.map(() => 'NULL').join(', ')}
) AS source
ON source.ldk_marker = (${targetInWindow}) AND ${targetInWindow}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND source.ldk_marker IS NULL THEN ${insertClause(columns)}`;
}

/** Into shorter windows, so that readers never see part of a day. */
function splitByTime(batch: Batch, column: TimeColumn, [from, to]: Bounds): Split | undefined {
  const fields = partitionFields(batch.model, batch.stored);
  const hourly = fields.some((field) => field.column === column.name && field.transform === 'hour');
  const value = quoteIdentifier(column.name);
  const slot = isTimestamp(column.type) ? `date_trunc('${hourly ? 'hour' : 'day'}', ${value})` : value;
  const partitions = `count(DISTINCT ROW(${[slot, ...fields.map((field) => partitionValue(field))].join(', ')}))`;
  const raw = rawTimestampField(fields);
  const timestamps = raw ? `count(DISTINCT ${quoteIdentifier(raw.column)})` : '1';
  return {
    survey: sql`SELECT CAST(${slot} AS varchar), least(count(*), ${partitions} * ${String(bucketCount(fields))}), ${timestamps}
FROM ${batch.rows} GROUP BY ${slot} ORDER BY ${slot}`,
    slices(slots, limit) {
      // Slicing would succeed in writing a file for every row, which helps nobody.
      if (slots.some(([, , distinct]) => Number(distinct) > 1)) return [];
      const cuts = cutPoints(slots, limit).map((text) => `CAST(${quoteString(text)} AS ${column.type})`);
      if (cuts.length === 0) return [];
      return [from, ...cuts].map((start, index) => replaceWindow(batch, column, [start, cuts[index] ?? to]));
    },
  };
}

/** The slots at which a new slice must begin. */
function cutPoints(slots: readonly Row[], limit: number): string[] {
  const cuts: string[] = [];
  let filled = 0;
  for (const [slot, partitions] of slots) {
    if (filled > 0 && filled + Number(partitions) > limit) {
      cuts.push(String(slot));
      filled = 0;
    }
    filled += Number(partitions);
  }
  return cuts;
}
