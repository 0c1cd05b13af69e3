import { type Place, UserError } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import type { Piece } from './block.ts';
import type { Datum } from './cells/datum.ts';

export const MAX_COLUMNS = 1000;

/** Hears how much of a source has been read, from 0 to 1. */
export type OnShare = (share: number) => void;

/** Open data of any format, as rows. */
export interface Source<Cell extends Datum = Datum> {
  readonly columns: readonly SourceColumn[];
  /** Where the column names are. */
  readonly header: Place;
  /** What to do if those are not the names, in a format where they have to be found. */
  readonly headerFix?: string;
  /** Whether its rows have a `line`. */
  readonly hasLines?: boolean;
  /** Whether each row names its own values, as in JSON. Then `columns` is whole only after a first reading. */
  readonly isRecords?: boolean;
  /** What divides the cells of a CSV file. */
  readonly delimiter?: string | undefined;
  /** Of several files: where a row's `line` is, which then counts through them all. `index` is a column's. */
  locate?(line: number, index?: number): Place;
  /** Of several files: which of them lack columns that others have. */
  readonly gaps?: readonly string[];
  /** Of a single Parquet file, which may be copied instead of read. */
  readonly parquet?: ParquetFile;
  /** May be read more than once. */
  chunks(onShare?: OnShare): AsyncIterable<readonly SourceRow<Cell>[]>;
  /** The same rows, many of them in blocks. Only a source whose columns all have names has this. */
  readonly pieces?: ((onShare?: OnShare) => AsyncIterable<Piece>) | undefined;
  /** What the last reading left out. */
  warnings?(): string[];
  close?(): Promise<void>;
}

interface ParquetFile {
  readonly absolutePath: string;
  readonly signal: AbortSignal | undefined;
  readonly rows: number;
}

export interface SourceColumn {
  /** As written; it may be empty or repeated. */
  readonly name: string;
  /** Trino's spelling of the type, in a format that records types. */
  readonly type?: string | undefined;
  /** Where a record first names it. */
  readonly line?: number | undefined;
  /** Where the first of several files names it. */
  readonly place?: Place;
}

export interface SourceRow<Cell extends Datum = Datum> {
  /** A record has holes for the columns that it does not name. */
  readonly cells: readonly Cell[];
  /** The line on which the row starts, in a format that has lines. */
  readonly line?: number;
  /** The line of each cell that starts on a later one. */
  readonly lines?: readonly number[] | undefined;
}

/** A column's name as Trino would store it. */
export function comparable(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** Where a column is named. */
export function placeOfColumn({ header, columns }: Source, index: number): Place {
  const { line, place } = columns[index] ?? {};
  return place ?? (header.line ? { ...header, column: index + 1 } : { ...header, line });
}

/** Where a row's `line` is. */
export function placeOfLine({ header, locate }: Source, line: number | undefined): Place {
  return line && locate ? locate(line) : { file: header.file, line };
}

/** Where a cell is, and what a message calls it. `number` counts rows from 1. */
export function placeOfCell(
  { header, isRecords, locate }: Source,
  { name, index }: { readonly name: string; readonly index: number },
  row: SourceRow,
  number: number,
): { subject: string; place: Place } {
  const line = row.lines?.[index] ?? row.line;
  const position = line && (isRecords ? { line } : { line, column: index + 1 });
  return {
    subject: line ? `Column ${name}` : `In row ${number}, column ${name}`,
    place: line && locate ? locate(line, index) : { file: header.file, ...position },
  };
}

export function tooManyColumns(place: Place): UserError {
  return new UserError(`${place.file} has more than ${count(MAX_COLUMNS, 'column')}.`, {
    code: 'limit',
    place,
    fix: 'Split it into narrower files.',
  });
}
