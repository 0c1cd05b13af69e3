import { UserError } from '../../../core/errors.ts';
import type { SourceRow } from '../source.ts';
import { MAX_ROW_LENGTH } from '../text.ts';
import type { Marks } from './dialect.ts';

/** A bare empty cell is null. */
export type CsvRow = SourceRow<string | null> & { readonly line: number };

interface OpenRow {
  readonly cells: (string | null)[];
  readonly line: number;
  readonly lines: number[];
  /** What a quoted cell holds so far, while its closing quote is still to come. */
  quoted?: string | undefined;
}

/** Takes a file's lines in order, and gives its rows. */
export class RowParser {
  readonly #file: string;
  readonly #dialect: Marks;
  #open: OpenRow | undefined;

  constructor(file: string, dialect: Marks) {
    this.#file = file;
    this.#dialect = dialect;
  }

  /** Whether a quoted cell is still open. */
  get isInRow(): boolean {
    return this.#open !== undefined;
  }

  /** The row that ends with this line, unless a quoted cell goes on. */
  add(text: string, line: number, lineEnd: string = '\n'): CsvRow | undefined {
    if (!this.#open && !text.includes(this.#dialect.quote))
      return { line, cells: this.#bareCells(text, line) };
    const row = this.#open ?? { cells: [], line, lines: [] };
    this.#open = this.#readCells(row, text, line) ? undefined : row;
    if (row.quoted !== undefined) row.quoted += lineEnd;
    if ((row.quoted?.length ?? 0) > MAX_ROW_LENGTH) throw this.#brokenQuote(row);
    return this.#open ? undefined : row;
  }

  end(): void {
    if (this.#open) throw this.#brokenQuote(this.#open);
  }

  /** Most lines have no quote, and this is faster for them than `split`. */
  #bareCells(text: string, line: number): (string | null)[] {
    const cells: (string | null)[] = [];
    for (let at = 0; at <= text.length; ) {
      const next = text.indexOf(this.#dialect.delimiter, at);
      const end = next === -1 ? text.length : next;
      cells.push(this.#bare(text.slice(at, end), cells.length, line));
      at = end + 1;
    }
    return cells;
  }

  /** Whether the row is whole. */
  #readCells(row: OpenRow, text: string, line: number): boolean {
    const { delimiter } = this.#dialect;
    for (let at = 0; at <= text.length; at += 1) {
      if (row.quoted === undefined && line > row.line) row.lines[row.cells.length] = line;
      const inside = row.quoted === undefined ? this.#afterOpeningQuote(text, at) : at;
      if (inside === undefined) {
        const next = text.indexOf(delimiter, at);
        const end = next === -1 ? text.length : next;
        row.cells.push(this.#bare(text.slice(at, end), row.cells.length, line));
        at = end;
        continue;
      }
      at = this.#readQuoted(row, text, inside);
      if (at === -1) return false;
      while (text[at] === ' ' && delimiter !== ' ') at += 1;
      if (at < text.length && text[at] !== delimiter) throw this.#brokenQuote(row);
    }
    return true;
  }

  /** One space before a quote is taken for a typist's habit even where spaces count. */
  #afterOpeningQuote(text: string, from: number): number | undefined {
    const { delimiter, quote, skipInitialSpace } = this.#dialect;
    let at = from;
    while (text[at] === ' ' && delimiter !== ' ' && (skipInitialSpace || at === from)) at += 1;
    return text[at] === quote ? at + 1 : undefined;
  }

  /** Adds the cell and gives the offset after its closing quote, or -1 if that is not on this line. */
  #readQuoted(row: OpenRow, text: string, from: number): number {
    const { quote, escape: mark } = this.#dialect;
    let [cell, start] = [row.quoted ?? '', from];
    for (let at = from; at < text.length; at += 1) {
      if (text[at] === mark && (mark !== quote || text[at + 1] === quote)) {
        cell += text.slice(start, at);
        start = ++at;
      } else if (text[at] === quote) {
        row.cells.push(cell + text.slice(start, at));
        row.quoted = undefined;
        return at + 1;
      }
    }
    row.quoted = cell + text.slice(start);
    return -1;
  }

  #bare(cell: string, index: number, line: number): string | null {
    const { quote, escape: mark, skipInitialSpace } = this.#dialect;
    if (mark && mark !== quote && cell.includes(mark)) {
      throw new UserError('ldk reads the escapechar only inside a quoted cell.', {
        code: 'data-file',
        place: { file: this.#file, line },
        fix: 'Quote the cell, or save the file with doubled quotes and remove escapechar.',
      });
    }
    return (skipInitialSpace && index > 0 ? cell.replace(/^ +/, '') : cell) || null;
  }

  #brokenQuote({ line }: OpenRow): UserError {
    const { quote, escape: mark } = this.#dialect;
    return new UserError('A quoted cell in this row does not end where it should.', {
      code: 'data-file',
      place: { file: this.#file, line },
      fix: `Close the cell with ${quote}, and write a quote inside it as ${mark || quote}${quote}.`,
    });
  }
}
