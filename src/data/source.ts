import { type Place, UserError } from '../errors.ts';
import { count } from '../words.ts';

export const MAX_COLUMNS = 1000;

/** An open data file of any format, as rows of text. */
export interface Source {
  readonly columns: readonly SourceColumn[];
  /** Where the column names are. */
  readonly header: Place;
  /** May be read more than once. */
  chunks(): AsyncIterable<readonly SourceRow[]>;
  close?(): Promise<void>;
}

export interface SourceColumn {
  /** As written; it may be empty or repeated. */
  readonly name: string;
  /** Trino's spelling of the type, in a format that records types. */
  readonly type?: string;
}

export interface SourceRow {
  readonly cells: readonly (string | null)[];
  /** The line on which the row starts, in a format that has lines. */
  readonly line?: number;
}

export function lineBreaksIn(cells: readonly (string | null)[]): number {
  return cells.reduce((sum, cell) => (cell?.includes('\n') ? sum + cell.split('\n').length - 1 : sum), 0);
}

export function tooManyColumns(place: Place): UserError {
  return new UserError(`${place.file} has more than ${count(MAX_COLUMNS, 'column')}.`, {
    place,
    fix: 'Split it into narrower files.',
  });
}
