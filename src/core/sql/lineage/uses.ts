import { groupBy } from '../../collections.ts';
import type { Place } from '../../errors.ts';

/** The column's values go into the output. Each kind here hides the ones before it. */
const DIRECT_KINDS = ['copy', 'expression', 'aggregate'] as const;

export type DirectKind = (typeof DIRECT_KINDS)[number];

/** The column decides which rows there are, or which of them a value is computed from. */
export type IndirectKind =
  | 'filter'
  | 'join'
  | 'grouping'
  | 'distinct'
  | 'ordering'
  | 'window'
  | 'set operation'
  | 'unnest'
  | 'pattern'
  | 'table function';

export type UseKind = DirectKind | IndirectKind;

/** One way in which a query reads a column of a table. */
export interface Use {
  /** As `tableKey` gives it. */
  readonly table?: string;
  readonly column?: string;
  /** The part of a ROW that is read, such as `size.width`. */
  readonly field?: string;
  readonly kind: UseKind;
  /** Of a direct use, where the table's column is named. Of an indirect one, the name in that clause. */
  readonly place: Place;
  /** Why this use is only possible. Then no `column` stands for any column, and no `table` for any table. */
  readonly unknown?: string;
}

export function isDirect(kind: UseKind): kind is DirectKind {
  return DIRECT_KINDS.some((direct) => direct === kind);
}

/** False only if the use is surely of another column. */
export function mayRead(use: Use, table: string, column: string): boolean {
  return (use.table ?? table) === table && (use.column ?? column) === column;
}

/** Finds those of `uses` that may read a column, without a look at the others. */
export function usesByColumn<U extends Use>(uses: readonly U[]): (table: string, column: string) => U[] {
  const named = groupBy(uses, ({ column }) => column);
  return (table, column) =>
    [column, undefined].flatMap((name) => named.get(name) ?? []).filter((use) => mayRead(use, table, column));
}

/** Without this, a chain of CTEs that each read a column twice would double the list at every step. */
export function uniqueUses(uses: readonly Use[]): Use[] {
  const keyOf = ({ table, column, field, kind, place, unknown }: Use): string =>
    [table, column, field, kind, place.file, place.line, place.column, unknown].join('\0');
  return uses.length < 2 ? [...uses] : [...new Map(uses.map((use) => [keyOf(use), use])).values()];
}

/** The uses behind a value, once it has been put to a further use. An indirect use stays what it was. */
export function through(kind: UseKind, uses: readonly Use[]): Use[] {
  const hides = (inner: UseKind): boolean =>
    isDirect(inner) && (!isDirect(kind) || DIRECT_KINDS.indexOf(kind) > DIRECT_KINDS.indexOf(inner));
  return uniqueUses(uses.map((use) => (hides(use.kind) ? { ...use, kind } : use)));
}

/** The uses behind a column, as the clause at `place` sees them. */
export function usedAt(kind: IndirectKind, place: Place, uses: readonly Use[]): Use[] {
  return uniqueUses(uses.map((use) => ({ ...use, kind, place })));
}

export function uncertain(reason: string, uses: readonly Use[]): Use[] {
  return uniqueUses(uses.map((use) => ({ ...use, unknown: use.unknown ?? reason })));
}
