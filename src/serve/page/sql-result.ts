import type { Column } from '../../core/sql/names.ts';

// The browser's code reads this file too, so it must not reach anything of Node's.

export const SHOWN_ROWS = 10_000;

export interface SqlResult {
  readonly columns: readonly Column[];
  /** Each value as its exact text. `null` is SQL's NULL. */
  readonly rows: readonly (readonly (string | null)[])[];
  /** Whether there are more rows than these. */
  readonly isCut: boolean;
}
