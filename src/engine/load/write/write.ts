import type { Column } from '../../../core/sql/names.ts';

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

/** What became of a statement's rows. */
export type Verdict = 'committed' | 'absent' | 'unknown';
