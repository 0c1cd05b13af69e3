import { joinSql, type Sql, sql } from '../../../core/sql/fragment.ts';
import { hashableFloat } from '../../../core/sql/merge.ts';
import { isFloatType, isNestedType } from '../../../core/sql/types.ts';

/** One part of a key: its SQL over a table with this alias, and its type where that is known. */
export interface KeyPart {
  readonly on: (alias: string) => Sql;
  readonly type?: string | undefined;
}

/** Every part equal, with NULL equal to NULL and NaN to NaN. */
export function keysMatch(parts: readonly KeyPart[], left: string, right: string): Sql {
  return joinSql(
    parts.map(({ on, type }) => {
      const exact = sql`${on(left)} IS NOT DISTINCT FROM ${on(right)}`;
      const [a, b] = [hashable(on(left), type), hashable(on(right), type)];
      return a && b ? sql`${a} = ${b} AND ${exact}` : exact;
    }),
    ' AND ',
  );
}

/** Trino joins on IS NOT DISTINCT FROM by comparing every pair of rows. An equality beside it can be hashed. */
export function hashable(value: Sql, type: string | undefined): Sql | undefined {
  if (type === 'varchar' || type === 'varbinary') return sql`coalesce(${value}, CAST('' AS ${type}))`;
  if (isFloatType(type)) return hashableFloat(value);
  if (/^(integer|bigint|decimal)/.test(type ?? '')) return sql`coalesce(${value}, 0)`;
  return isNestedType(type) ? undefined : sql`format('%s', ${value})`;
}
