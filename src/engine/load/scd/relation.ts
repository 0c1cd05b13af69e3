import { UserError } from '../../../core/errors.ts';
import { sql } from '../../../core/sql/fragment.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { icebergType } from '../../../core/sql/types.ts';
import { describeQuery } from '../../../core/trino/describe.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { count } from '../../../core/words.ts';
import { findColumn, refuseRepeatedKeys } from '../write/keys.ts';

/** The table or view that an SCD load reads. */
export interface Relation {
  readonly name: TableName;
  readonly columns: readonly Column[];
}

export interface ScdResult {
  readonly table: string;
  readonly created: boolean;
  /** How many the source had. */
  readonly sourceRows: number;
}

export async function describeRelation(trino: Trino, name: TableName): Promise<Relation> {
  const columns = await describeQuery(trino, sql`SELECT * FROM ${quoteTable(name)}`);
  return { name, columns: columns.map((column) => ({ ...column, name: column.name.toLowerCase() })) };
}

export function columnOf({ name, columns }: Relation, wanted: string, role: string): Column {
  const names = columns.map((column) => column.name);
  return columns[names.indexOf(findColumn(wanted, names, tableKey(name), role))] as Column;
}

/** The column that a new table would keep these values in. */
export function storedColumn({ name, type }: Column): Column {
  return { name, type: icebergType(type) };
}

/** Counts the rows, and refuses them unless each has a `key` of its own. `labels` are the source's names for it. */
export async function checkRows(
  trino: Trino,
  source: TableName,
  select: string,
  key: readonly string[],
  labels: readonly string[] = key,
): Promise<number> {
  const nulls = key.map((name) => `count_if(${quoteIdentifier(name)} IS NULL)`);
  const { rows } = await trino.query(`SELECT ${['count(*)', ...nulls].join(', ')} FROM (${select})`);
  const [total = 0, ...empty] = (rows[0] ?? []).map(Number);
  const gap = empty.findIndex(Boolean);
  if (gap !== -1) {
    throw new UserError(
      `${labels[gap]} is NULL in ${count(empty[gap] ?? 0, 'row')} of ${tableKey(source)}. Nothing was written.`,
      { code: 'scd-load', fix: 'Give each row a value, or load from a view that leaves those rows out.' },
    );
  }
  if (key.length > 0) await refuseRepeatedKeys(trino, { source: tableKey(source), select, key, labels });
  return total;
}
