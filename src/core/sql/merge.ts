import { joinSql, type Sql, sql } from './fragment.ts';
import { type Column, quoteColumns, quoteTable, type TableName } from './names.ts';

// The MERGE statements that models, `ingest` and the SCD loads share. Each is one commit.

const SAMPLE_KEYS = 5;

interface Merge {
  readonly target: TableName;
  /** Those that the new rows fill. */
  readonly columns: readonly Column[];
  /** A table's name, or a query in brackets. */
  readonly rows: Sql;
  /** A condition over `target` and `source`. */
  readonly on: Sql;
}

/** Updates the rows that match, and adds the rest. */
export function mergeByKey({ target, columns, rows, on }: Merge, whenMatched: Sql = updateAll(columns)): Sql {
  return sql`MERGE INTO ${quoteTable(target)} AS target USING ${rows} AS source
ON ${on}
${whenMatched}
WHEN NOT MATCHED THEN ${insertClause(columns)}`;
}

/** Rows whose `ldk_marker` is true delete what they match. The others must match nothing, and are added. */
export function mergeByMarkers({ target, columns, rows, on }: Merge): Sql {
  return sql`MERGE INTO ${quoteTable(target)} AS target
USING ${rows} AS source
ON ${on}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT source.ldk_marker THEN ${insertClause(columns)}`;
}

/** A few of the keys that several rows share: how many, then the key's parts, then `more`. Both are SQL over `source`. */
export function repeatedKeys(rows: Sql, key: readonly Sql[], more: readonly string[] = []): Sql {
  return sql`SELECT ${joinSql(['count(*)', ...key, ...more], ', ')} FROM ${rows} AS source
GROUP BY ${joinSql(key, ', ')} HAVING count(*) > 1 ORDER BY 1 DESC LIMIT ${String(SAMPLE_KEYS)}`;
}

/** A real or double that `=` finds equal to itself, which NULL and NaN are not. Both become 0. */
export function hashableFloat(value: Sql | string): Sql {
  return sql`IF(is_nan(${value}), 0, coalesce(${value}, 0))`;
}

function updateAll(columns: readonly Column[]): Sql {
  const assignments = columns.map((column) => `${quoteColumns([column])} = source.${quoteColumns([column])}`);
  return sql`WHEN MATCHED THEN UPDATE SET ${assignments.join(', ')}`;
}

/** The clause of a MERGE that inserts a row of `source`. */
export function insertClause(columns: readonly Column[]): string {
  const values = columns.map((column) => `source.${quoteColumns([column])}`);
  return `INSERT (${quoteColumns(columns)}) VALUES (${values.join(', ')})`;
}
