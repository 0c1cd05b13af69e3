import type { Resolver } from '../../core/sql/bind-tables.ts';
import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { quoteTable, type TableName } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';

/** The rows that one check looks at: a table, less what its filters leave out. */
export interface Subject {
  /** What follows FROM. */
  readonly source: Sql;
  readonly filters: readonly Sql[];
}

/** Aliased with the public name, so that checks can qualify columns with it wherever the rows really are. */
export function sourceOf(name: TableName, resolve: Resolver): Sql {
  const relation = resolve(name) ?? { table: name };
  const rows = 'table' in relation ? quoteTable(relation.table) : sql`(\n${relation.query}\n)`;
  return sql`${rows} AS ${quoteIdentifier(name.table)}`;
}

/** NULL for the rows that are filtered out. That lets aggregates with different filters share one scan. */
export function within({ filters }: Subject, expression: Sql | string): Sql {
  return filters.length === 0 ? sql`${expression}` : sql`IF(${allOf(filters)}, ${expression})`;
}

/** What follows FROM in a query of the subject's own. */
export function rowsOf({ source, filters }: Subject): Sql {
  return filters.length === 0 ? source : sql`${source} WHERE ${allOf(filters)}`;
}

export function rowsWhere(subject: Subject, condition: Sql): Sql {
  return sql`SELECT * FROM ${subject.source} WHERE ${within(subject, condition)}`;
}

/** An aggregate. */
export function rowCount(subject: Subject): Sql {
  return sql`count(${within(subject, '1')})`;
}

/** An aggregate. */
export function countWhere(subject: Subject, condition: Sql): Sql {
  return sql`count_if(${within(subject, condition)})`;
}

/** One row for each key that occurs more than once. */
export function repeatedKeys(subject: Subject, key: readonly Sql[]): Sql {
  const positions = key.map((_, index) => index + 1).join(', ');
  return sql`SELECT ${joinSql(key, ', ')}, count(*) AS occurrences FROM ${rowsOf(subject)}
    GROUP BY ${positions} HAVING count(*) > 1`;
}

/** Trino rounds the mean of decimals to their own scale, and that of integers to a double. */
export function exactMean(values: Sql): Sql {
  return sql`avg((${values}) + DECIMAL '0.000000000')`;
}

/** A sum of integers as a decimal, which does not overflow at 64 bits. */
export function exactSum(values: Sql): Sql {
  return sql`sum((${values}) + DECIMAL '0')`;
}

function allOf(conditions: readonly Sql[]): Sql {
  return sql`(${joinSql(conditions, ') AND (')})`;
}

export function anyOf(conditions: readonly Sql[]): Sql {
  return sql`(${joinSql(conditions, ') OR (')})`;
}
