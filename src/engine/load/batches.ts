import { UserError } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import { roomForCells } from './batch-sql.ts';
import { type Block, piecesOf, rowsOfBlock, splitBlock } from './block.ts';
import { columnReader, fieldReader } from './field-reader.ts';
import type { Field } from './fields.ts';
import { ColumnPacker, type PackedColumn } from './packed-column.ts';
import { placeOfLine, type Source, type SourceRow } from './source.ts';

/** A block that holds a fault or the end of a batch is halved until it has no more than this. */
const FEW_ROWS = 100;

/** As many checked rows as one statement has room for. */
export interface Batch {
  /** One for each field. */
  readonly columns: readonly PackedColumn[];
  readonly rows: number;
  /** How much of the source has been read, from 0 to 1. */
  readonly share: number;
  readonly isLast: boolean;
}

/** Checks every cell, and gives the rows in order. A source with no rows gives one empty batch. */
export async function* readBatches(source: Source, fields: readonly Field[]): AsyncGenerator<Batch> {
  const readers = fields.map((field) => fieldReader(source, field));
  const columnReaders = source.pieces ? fields.map((field) => columnReader(source, field)) : [];
  const room = roomForCells(fields);
  const width = source.columns.length;
  const newColumns = (): ColumnPacker[] => fields.map(() => new ColumnPacker());
  let columns = newColumns();
  let [rows, length, number, share] = [0, 0, 0, 0];
  const finish = (): Batch => {
    const batch = { columns: columns.map((column) => column.finish()), rows, share, isLast: false };
    [columns, rows, length] = [newColumns(), 0, 0];
    return batch;
  };
  function* addRows(chunk: readonly SourceRow[]): Generator<Batch> {
    for (const row of chunk) {
      number += 1;
      const cells = readers.map((read) => read(row, number));
      const rowLength = cells.reduce((sum, cell) => sum + lengthInSql(cell) + 1, 0);
      if (rowLength > room) throw tooLong(source, row, number, room);
      if (length + rowLength > room) yield finish();
      for (let index = 0; index < cells.length; index++) columns[index]?.add(cells[index] ?? null);
      rows += 1;
      length += rowLength;
    }
  }
  function* addBlock(block: Block): Generator<Batch> {
    const packed = columnReaders.flatMap((read) => read(block) ?? []);
    const blockLength = packed.reduce((sum, { text }) => sum + lengthInSql(text) + 1, 0);
    if (packed.length === fields.length && length + blockLength <= room) {
      for (const [index, cells] of packed.entries()) columns[index]?.addPacked(cells);
      number += block.rows;
      rows += block.rows;
      length += blockLength;
    } else if (block.rows <= FEW_ROWS) yield* addRows(rowsOfBlock(block));
    else for (const half of splitBlock(block, block.rows >> 1)) yield* addBlock(half);
  }
  for await (const piece of piecesOf(source, (read) => (share = read))) {
    yield* addRows(piece.rows);
    if (piece.block) yield* addBlock(piece.block);
  }
  if (source.columns.length > width) {
    throw new UserError(`${source.header.file} gained a column while it was being read.`, {
      code: 'data-file',
      fix: 'Load it once nothing writes to it.',
    });
  }
  yield { ...finish(), share: 1, isLast: true };
}

function tooLong(source: Source, { line }: SourceRow, number: number, room: number): UserError {
  return new UserError(`Row ${number} is too long: a statement has room for ${count(room, 'character')}.`, {
    code: 'limit',
    place: placeOfLine(source, line),
    fix: 'Shorten its longest cell, or close a quote that was left open.',
  });
}

function lengthInSql(cell: string | null): number {
  if (cell === null) return 1;
  return cell.includes("'") ? cell.length + cell.split("'").length - 1 : cell.length;
}
