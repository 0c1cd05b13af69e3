import { parseDateTime } from '../../../core/date-time.ts';
import type { Piece } from '../block.ts';
import { type Datum, textOf } from '../cells/datum.ts';
import type { OnShare, SourceRow } from '../source.ts';

/** A row of a CSV file or a sheet, before it is known to be a title, the header or data. */
export type GridRow = SourceRow & { readonly line: number };

/** Cells in rows, as a CSV file or a sheet has them. An empty one is null. */
export interface Grid {
  readonly file: string;
  /** Every row from the top. May be read more than once. */
  rows(onShare?: OnShare): AsyncIterable<readonly GridRow[]>;
  /** The same, with runs of rows that have `width` cells in blocks. Each piece has rows or a block, not both. */
  pieces?(width: number, onShare?: OnShare): AsyncIterable<Piece<GridRow>>;
  /** Where the header is, for a format that had to find it before it could tell cells apart. */
  readonly headerLine?: number;
  /** The first line above that with something in it. */
  readonly titleLine?: number | undefined;
  readonly delimiter?: string;
}

/** The layout of a table is judged by this many rows from the top. */
export const SAMPLE_ROWS = 100;

/** A number, an amount, a date or a time, in any country's spelling. */
const DIGITS = /^[-+(−]?\p{Sc}? ?\.?\d[\d\s.,:/'’+-]*(?:[te][\d.:+-]+)?(?:z|[ap]m|[)%\p{Sc}])?$/iu;

/** What people write where a value is missing. */
export const NO_VALUE = /^(?:[-–—?]+|#?n\/?a|null|none|nan|\\N|\((?:null|none|blank|empty)\))$/i;

export function textAt({ cells }: GridRow, index: number): string {
  return textOf(cells[index] ?? '').trim();
}

/** The indexes of the cells that hold something. */
export function filledCells(row: GridRow): number[] {
  return [...row.cells.keys()].filter((index) => textAt(row, index));
}

/** Whether it is a number, a date or a boolean, as opposed to words. */
export function isValue(text: string): boolean {
  return (
    DIGITS.test(text) || /^(?:true|false|[-+]?infinity)$/i.test(text) || parseDateTime(text) !== undefined
  );
}

/** Whether the column has values, and no words. */
export function holdsValues(rows: readonly GridRow[], index: number): boolean {
  const texts = rows.map((row) => textAt(row, index)).filter((text) => text && !NO_VALUE.test(text));
  return texts.length > 0 && texts.every(isValue);
}

/** Whether `row` leaves a cell empty that all of `others` fill. */
export function hasGap(row: GridRow, others: readonly GridRow[]): boolean {
  return row.cells.some((_, index) => !textAt(row, index) && others.every((other) => textAt(other, index)));
}

/** For a message. */
export function showCells(cells: readonly Datum[], delimiter: string = ','): string[] {
  const texts = cells.map((cell) => textOf(cell ?? ''));
  return texts
    .join(delimiter)
    .slice(0, 200)
    .split(/[\r\n]/, 1);
}
