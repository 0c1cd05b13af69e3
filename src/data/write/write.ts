import type { Column } from '../../sql/names.ts';
import { quoteIdentifier } from '../../sql/quote.ts';

export type Mode = 'append' | 'replace' | 'upsert';

/** Rows for a user's table, and what becomes of those that it has. */
export interface Write {
  readonly mode: Mode;
  /** A query that gives exactly `columns`, in their order and types. */
  readonly select: string;
  readonly columns: readonly Column[];
  /** For `upsert`. No row of `select` has NULL in it, and no two share it. */
  readonly key: readonly string[];
}

/** A condition over `target` and `source`, which Trino and PostgreSQL read alike. */
export function sameKey(key: readonly string[]): string {
  return key
    .map(quoteIdentifier)
    .map((name) => `target.${name} = source.${name}`)
    .join(' AND ');
}
