import { type Place, UserError } from '../errors.ts';
import { quoteIdentifier, quoteString } from '../sql/quote.ts';
import { icebergType } from '../sql/types.ts';
import { count } from '../words.ts';
import { CellError } from './cells/cell-error.ts';
import { type Cell, cellConverter } from './cells/converter.ts';
import { shapeOf, textType } from './cells/shape.ts';
import type { Field } from './fields.ts';
import { lineBreaksIn, type Source, type SourceRow } from './source.ts';

/** Trino refuses a statement of over 1,000,000 characters, and callers wrap the SELECT in their own. */
const MAX_SELECT_LENGTH = 900_000;

/**
 * Rows travel as one JSON string of text cells, which the SELECT casts. Trino loads that about a hundred
 * times faster than VALUES, where it analyses each cell as an expression.
 */
export function selectFrom(fields: readonly Field[], encodedRows: readonly string[]): string {
  const shapes = fields.map(({ type }) => shapeOf(type));
  const casts = fields.map(({ name, type }, index) => {
    const value = type === 'varbinary' ? `from_hex(c${index})` : `CAST(c${index} AS ${icebergType(type)})`;
    return `${value} AS ${quoteIdentifier(name)}`;
  });
  const rows = `CAST(json_parse('[${encodedRows.join(',')}]') AS array(row(${shapes.map(textType).join(', ')})))`;
  return `SELECT ${casts.join(', ')}\nFROM UNNEST(${rows}) AS t(${fields.map((_, index) => `c${index}`).join(', ')})`;
}

/** How many characters of encoded rows, with a comma after each, fit in one SELECT. */
export function roomForRows(fields: readonly Field[]): number {
  return MAX_SELECT_LENGTH - selectFrom(fields, []).length;
}

/** Checks every cell, and gives each row as JSON that is escaped for a SQL string. */
export async function* encodeRows(source: Source, fields: readonly Field[]): AsyncGenerator<string[]> {
  const readers = fields.map((field) => fieldReader(source.header, field));
  const room = roomForRows(fields);
  let number = 0;
  const encode = (row: SourceRow): string => {
    number += 1;
    const encoded = quoteString(JSON.stringify(readers.map((read) => read(row, number)))).slice(1, -1);
    if (encoded.length < room) return encoded;
    throw new UserError(`Row ${number} is too long: a statement has room for ${count(room, 'character')}.`, {
      place: { file: source.header.file, line: row.line },
      fix: 'Shorten its longest cell, or close a quote that was left open.',
    });
  };
  for await (const rows of source.chunks()) yield rows.map(encode);
}

function fieldReader(header: Place, { name, type, index }: Field): (row: SourceRow, number: number) => Cell {
  const convert = explained(
    () => cellConverter(shapeOf(type)),
    ({ problem, fix }) =>
      new UserError(`Column ${name} ${problem}, which ldk cannot load from a file.`, { place: header, fix }),
  );
  return ({ cells, line }, number) =>
    explained(
      () => convert(cells[index] ?? null),
      ({ problem, fix }) => {
        const where = line ? `Column ${name}` : `In row ${number}, column ${name}`;
        const position = line && { line: line + lineBreaksIn(cells.slice(0, index)), column: index + 1 };
        const message = `${where} holds ${JSON.stringify(cells[index]?.slice(0, 80))}, which ${problem}.`;
        return new UserError(message, { place: { file: header.file, ...position }, fix });
      },
    );
}

function explained<T>(work: () => T, explain: (error: CellError) => UserError): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof CellError ? explain(error) : error;
  }
}
