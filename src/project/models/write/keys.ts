import { columnStarts } from '../../../core/sql/column-references.ts';
import { joinSql, type Sql, type SqlTemplate, sql } from '../../../core/sql/fragment.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { hashableFloat } from '../../../core/sql/merge.ts';
import type { Column } from '../../../core/sql/names.ts';
import { toSql } from '../../../core/sql/print.ts';
import { nameOf } from '../../../core/sql/tokens.ts';
import { isFloatType, isNestedType } from '../../../core/sql/types.ts';
import type { Batch } from './batch.ts';

/** One part of a key: its SQL over a table with this alias, and its type where that is known. */
export interface KeyPart {
  readonly on: (alias: string) => Sql;
  readonly type?: string | undefined;
}

export function keyParts({ render, columns }: Batch, templates: readonly SqlTemplate[]): KeyPart[] {
  return templates.map(render).map((tokens) => {
    const [only] = tokens.length === 1 ? tokens : [];
    return {
      on: qualifier(tokens, columns),
      type: columns.find(({ name }) => only && name === nameOf(only))?.type,
    };
  });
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

/** Puts `alias.` before each name of one of the model's columns. */
function qualifier(tokens: Tokens, columns: readonly Column[]): KeyPart['on'] {
  const starts = columnStarts(tokens);
  return (alias) => {
    const qualified = tokens.map((token, index) =>
      starts.has(index) && columns.some(({ name }) => name === nameOf(token))
        ? { ...token, text: `${alias}.${token.text}` }
        : token,
    );
    return sql`(${toSql(qualified)})`;
  };
}
