import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { textType } from './cells/shape.ts';
import type { Field } from './fields.ts';
import { type PackedColumn, pack } from './packed-column.ts';

/** Trino refuses a statement of over 1,000,000 characters, and callers wrap the SELECT in their own. */
const MAX_SELECT_LENGTH = 900_000;

/** The name under which a field's cells travel, as text. */
export function textColumn(index: number): string {
  return `c${index}`;
}

/**
 * A batch's cells as text. Each column travels as one string, which Trino splits. That loads over a hundred
 * times faster than VALUES, where it analyses each cell as an expression. The strings come out of an UNNEST of their
 * own, since Trino would split a literal while it plans, and then carry every cell around in the plan.
 */
export function selectText(columns: readonly PackedColumn[], rows: number): string {
  const names = columns.map((_, index) => textColumn(index));
  const cells = columns.map(
    ({ nullMark }, index) => `nullif(${names[index]}, '${nullMark}') ${names[index]}`,
  );
  const texts = columns.map(({ text }) => `VARCHAR ${quoteString(text)}`);
  const lists = columns.map(({ separator }, index) => `split(p${index}, '${separator}')`);
  return `SELECT ${cells.join(', ')}
FROM UNNEST(ARRAY[ROW(${texts.join(', ')})]) AS packed(${columns.map((_, index) => `p${index}`).join(', ')})
CROSS JOIN UNNEST(${lists.join(', ')}) AS t(${names.join(', ')})${rows === 0 ? ' WHERE false' : ''}`;
}

/** The fields with their names and types, from a relation whose columns are text, or have their types already. */
export function selectTyped(fields: readonly Field[], relation: string): string {
  const cells = fields.map(
    ({ name, type }, index) => `${castFromText(textColumn(index), type)} AS ${quoteIdentifier(name)}`,
  );
  return `SELECT ${cells.join(', ')}\nFROM ${relation}`;
}

/** How many characters of cells, with a separator after each, fit in one statement. */
export function roomForCells(fields: readonly Field[]): number {
  const empty = fields.map(() => pack([]));
  // The statement around the SELECT may name each column and its type a few times more.
  return MAX_SELECT_LENGTH - selectText(empty, 0).length - 4 * selectTyped(fields, '').length;
}

/** `text` is SQL for a checked cell. */
function castFromText(text: string, type: string): string {
  if (type === 'varbinary') return `from_hex(${text})`;
  if (type === 'json') return `json_parse(${text})`;
  const shape = shapeOf(type);
  return `CAST(${shape.members.length > 0 ? `CAST(json_parse(${text}) AS ${textType(shape)})` : text} AS ${type})`;
}
