import { type Place, UserError } from '../../core/errors.ts';
import { comparable, MAX_COLUMNS, type SourceColumn, tooManyColumns } from './source.ts';

/** The columns of rows that name their own values, in the order in which they first appear. */
export class RecordColumns {
  readonly columns: SourceColumn[] = [];
  readonly #header: Place;
  readonly #byKey = new Map<string, number>();

  constructor(header: Place) {
    this.#header = header;
  }

  /** Where the value of `key` goes among a row's `cells`. */
  indexFor(key: string, cells: readonly unknown[], line?: number): number {
    const index = this.#byKey.get(key) ?? this.#add(key, line);
    if (cells[index] === undefined) return index;
    throw new UserError(`One row has the key ${JSON.stringify(key)} twice.`, {
      code: 'data-file',
      place: { ...this.#header, line },
      fix: 'Keep one of them. Letter case does not tell keys apart.',
    });
  }

  #add(key: string, line: number | undefined): number {
    const name = comparable(key);
    let index = this.columns.findIndex((column) => column.name === name);
    if (index === -1) index = this.columns.push({ name, line }) - 1;
    if (index >= MAX_COLUMNS) throw tooManyColumns({ ...this.#header, line });
    this.#byKey.set(key, index);
    return index;
  }
}
