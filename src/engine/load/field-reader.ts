import { type Place, UserError } from '../../core/errors.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { type Block, columnTest } from './block.ts';
import { CellError } from './cells/cell-error.ts';
import { cellConverter, unloadable } from './cells/converter.ts';
import { type Datum, textOf } from './cells/datum.ts';
import { scalarReader } from './cells/scalars.ts';
import { holdsNested } from './cells/shape.ts';
import type { Field } from './fields.ts';
import { familyOfText, respell } from './notation/notation.ts';
import { type PackedColumn, pack, unpack } from './packed-column.ts';
import { placeOfCell, type Source, type SourceRow } from './source.ts';

/** Gives one field of the row with this number, as text that Trino casts with no loss. */
type FieldReader = (row: SourceRow, number: number) => string | null;

/** A cell that does not fit its type, but would be a number or a date in some notation. */
export class MisfitCell extends UserError {}

export function fieldReader(source: Source, field: Field): FieldReader {
  const { name, index, requiredBecause, notation } = field;
  if (index === 'position') return ({ line }, number) => String(line ?? number);
  const convert = converterOf(source.header, field);
  const refuse = (row: SourceRow, number: number, fault: string, fix: string): UserError => {
    const { subject, place } = placeOfCell(source, { name, index }, row, number);
    const Refusal = !notation && needsNotation(row.cells[index]) ? MisfitCell : UserError;
    return new Refusal(`${subject} ${fault}.`, { code: 'data-value', place, fix });
  };
  return (row, number) => {
    const cell = row.cells[index] ?? null;
    try {
      const text = convert(cell);
      if (text !== null || !requiredBecause) return text;
    } catch (error) {
      if (!(error instanceof CellError)) throw error;
      const shown = typeof cell === 'string' ? JSON.stringify(cell.slice(0, 80)) : textOf(cell).slice(0, 80);
      throw refuse(row, number, `holds ${shown}, which ${error.problem}`, error.fix);
    }
    throw refuse(row, number, `is empty, but ${requiredBecause}`, 'Give it a value, or remove the row.');
  };
}

/** Gives one field of a block as `fieldReader` would, or nothing if that would refuse a cell. */
export function columnReader(source: Source, field: Field): (block: Block) => PackedColumn | undefined {
  const { index, checkedAs, requiredBecause, notation } = field;
  if (index === 'position')
    return ({ rows, line }) => pack(Array.from({ length: rows }, (_, at) => String(line + at)));
  const convert = converterOf(source.header, field);
  const unchanged = notation ? undefined : scalarReader(shapeOf(checkedAs))?.unchanged;
  const isUnchanged = unchanged ? columnTest(unchanged) : () => checkedAs === 'varchar';
  return ({ columns }) => {
    const column = columns[index] as PackedColumn;
    if (isUnchanged(column) && !(requiredBecause && column.text.includes(column.nullMark))) return column;
    try {
      const cells = unpack(column).map(convert);
      return requiredBecause && cells.includes(null) ? undefined : pack(cells);
    } catch (error) {
      if (error instanceof CellError) return undefined;
      throw error;
    }
  };
}

function needsNotation(cell: Datum | undefined): boolean {
  return typeof cell === 'string' && familyOfText(cell.trim()) !== undefined;
}

function converterOf(
  header: Place,
  { name, type, checkedAs, notation }: Field,
): ReturnType<typeof cellConverter> {
  try {
    // Trino would cast the text of each to a JSON string.
    if (holdsNested(shapeOf(type), 'json')) throw unloadable('json inside an array, map or row');
    const convert = cellConverter(shapeOf(checkedAs));
    if (!notation) return convert;
    return (cell) => convert((typeof cell === 'string' && respell(notation, cell.trim())) || cell);
  } catch (error) {
    if (!(error instanceof CellError)) throw error;
    throw new UserError(`Column ${name} ${error.problem}, which ldk cannot load from a file.`, {
      code: 'type',
      place: header,
      fix: error.fix,
    });
  }
}
