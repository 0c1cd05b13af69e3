import { UserError } from '../../../core/errors.ts';
import type { Column } from '../../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { pairFields } from '../../../core/sql/row-fields.ts';
import { castByName, castToStored, isNumberType, normalizeType, shapeOf } from '../../../core/sql/types.ts';
import { isQueryError } from '../../../core/trino/query-error.ts';

/** Ends the message of a statement that ldk has failed on purpose. */
const NOT_WRITTEN = 'Nothing was written.';
const FINEST_TIME = 'timestamp(12) with time zone';

/** SQL for the column's value in `type`. Where Trino's own cast would round or cut it, the statement fails. */
export function exactly(column: Column, type: string): string {
  const name = quoteIdentifier(column.name);
  const [from, to] = [normalizeType(column.type), normalizeType(type)];
  const isText = from.startsWith('varchar');
  if (from === to || from === 'unknown') return `CAST(${name} AS ${type})`;
  if (from === 'json' && to === 'varchar') return castToStored(name, from);
  if (isText && to === 'json') return `json_parse(${name})`;
  if (isText && isNumberType(to)) return numberFromText(column, type);
  const shape = shapeOf(from);
  if (pairFields(column.name, shape, shapeOf(to)).some((pair) => !pair.from || !pair.to))
    throw otherFields(column, to);
  // A time has many spellings, so it is compared as a time. A seed keeps its dates as text.
  const [value, exactType] =
    isText && isDateOrTimestamp(to)
      ? [`CAST(regexp_replace(${name}, '(?<=\\d)T', ' ') AS ${FINEST_TIME})`, FINEST_TIME]
      : [name, column.type];
  const cast = castByName(value, exactType, type);
  // Trino cannot print an array, a map, a row or bytes.
  const shown = shape.members.length > 0 || from === 'varbinary' ? "'a value'" : name;
  const facts = [quoteString(column.name), shown, quoteString(to)].join(', ');
  const fault = `format('Column %s holds %s, which %s cannot hold exactly. ${NOT_WRITTEN}', ${facts})`;
  return `IF(${castByName(cast, type, exactType)} IS DISTINCT FROM ${value}, fail(${fault}), ${cast})`;
}

/** Text must read back as it was written, since `007` may be a code. The type may well hold its value. */
function numberFromText({ name }: Column, type: string): string {
  const text = quoteIdentifier(name);
  const cast = `CAST(${text} AS ${type})`;
  const readBack = `CAST(${cast} AS varchar)`;
  const facts = [quoteString(name), text, quoteString(normalizeType(type)), readBack].join(', ');
  const fault = `format('Column %s holds the text "%s", which %s would turn into %s. ${NOT_WRITTEN}', ${facts})`;
  return `IF(${readBack} IS DISTINCT FROM ${text}, fail(${fault}), ${cast})`;
}

function otherFields({ name, type }: Column, to: string): UserError {
  return new UserError(`Column ${name} is ${type}, but the target has other fields there: ${to}.`, {
    code: 'type',
    fix: "Load from a view that gives the target's fields, in any order.",
  });
}

export function isDateOrTimestamp(type: string): boolean {
  return /^(?:date|timestamp)/.test(type);
}

/** For a `catch` around statements that use `exactly`. */
export function explainInexact(error: unknown): never {
  if (!isQueryError(error, 'GENERIC_USER_ERROR') || !error.message.endsWith(NOT_WRITTEN)) throw error;
  throw new UserError(error.message, {
    code: 'data-value',
    fix: "Cast the value in a view and load from that, or change the type of the target's column.",
    cause: error,
  });
}
