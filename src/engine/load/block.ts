import { type PackedColumn, USUAL_MARKS, unpack } from './packed-column.ts';
import type { OnShare, Source, SourceRow } from './source.ts';

// Making a string of each cell is most of what a load costs. So a source may give a run of rows by column, where one
// regular expression passes many cells at once. A block gives no verdicts: at any doubt, its rows are read as others.

/** Rows of text on consecutive lines, none of them empty. Each column has the usual marks. */
export interface Block {
  readonly columns: readonly PackedColumn[];
  readonly rows: number;
  /** Of the first row. */
  readonly line: number;
}

/** Some of a source's rows: first `rows`, and then those of `block`. */
export interface Piece<Row extends SourceRow = SourceRow> {
  readonly rows: readonly Row[];
  readonly block?: Block | undefined;
}

type BlockRow = SourceRow<string | null> & { readonly line: number };

const { separator, nullMark } = USUAL_MARKS;

/** A source's rows, in blocks where it has them. */
export function piecesOf(source: Source, onShare?: OnShare): AsyncIterable<Piece> {
  return source.pieces?.(onShare) ?? asPieces(source.chunks(onShare));
}

export async function* asPieces<Row extends SourceRow>(
  chunks: AsyncIterable<readonly Row[]>,
): AsyncGenerator<Piece<Row>> {
  for await (const rows of chunks) yield { rows };
}

export function rowsOfBlock({ columns, rows, line }: Block): BlockRow[] {
  const lists = columns.map(unpack);
  return Array.from({ length: rows }, (_, at) => ({
    line: line + at,
    cells: lists.map((cells) => cells[at] ?? null),
  }));
}

/** Into two, of which the second has the last `rows` rows. Neither may be empty. */
export function splitBlock(block: Block, rows: number): [Block, Block] {
  const halves = block.columns.map((column) => {
    const { text } = column;
    let at = text.length;
    for (let left = rows; left > 0; left--) at = text.lastIndexOf(separator, at - 1);
    return { front: { ...column, text: text.slice(0, at) }, back: { ...column, text: text.slice(at + 1) } };
  });
  const kept = block.rows - rows;
  return [
    { columns: halves.map(({ front }) => front), rows: kept, line: block.line },
    { columns: halves.map(({ back }) => back), rows, line: block.line + kept },
  ];
}

/** Of a column whose other cells do not hold the mark. */
export function countNulls({ text }: PackedColumn): number {
  return text.length - text.replaceAll(nullMark, '').length;
}

/** Whether each cell of a block's column is NULL or matches `pattern`, which must match neither mark. */
export function columnTest(pattern: string): (column: PackedColumn) => boolean {
  // It cannot fail, and so never goes back to an earlier cell.
  const run = new RegExp(`(?:(?:${pattern}|${nullMark})(?:[${separator}]|$))*`, 'y');
  return ({ text }) => {
    run.lastIndex = 0;
    return run.test(text) && run.lastIndex === text.length && text !== '' && !text.endsWith(separator);
  };
}
