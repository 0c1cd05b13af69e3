import { printType, type SqlType } from '../../../core/sql/type-syntax.ts';
import { JsonFault, JsonReader } from '../json/json-reader.ts';
import { CellError, unreadable } from './cell-error.ts';
import { type Datum, isContainer, textOf } from './datum.ts';
import { scalarReader } from './scalars.ts';

/** A checked value with text at every leaf. A row is an array, in the order of its fields. */
type Checked = null | string | readonly Checked[] | { readonly [key: string]: Checked };

type Converter = (value: Datum) => Checked;

const CONTAINERS: Readonly<Record<string, (type: SqlType) => Converter>> = {
  array: arrayConverter,
  map: mapConverter,
  row: rowConverter,
};

/**
 * Gives a column's cells as text that Trino casts with no loss, or throws `CellError`.
 * An array, a map or a row is given as JSON, and may come as JSON too.
 */
export function cellConverter(type: SqlType): (value: Datum) => string | null {
  if (type.members.length === 0) return scalarConverter(type);
  const convert = converterFor(type);
  return (value) => {
    const checked = convert(typeof value === 'string' ? parseJson(value) : value);
    return checked === null ? null : JSON.stringify(checked);
  };
}

function parseJson(text: string): Datum {
  const reader = new JsonReader(text);
  try {
    const value = reader.peek() ? reader.value() : null;
    if (reader.peek()) throw reader.unexpected('nothing more');
    return value;
  } catch (error) {
    throw error instanceof JsonFault ? unreadable(`JSON (${error.problem})`, '[1, 2] or {"a": 1}') : error;
  }
}

function converterFor(type: SqlType): Converter {
  const convert = (CONTAINERS[type.name] ?? scalarConverter)(type);
  return (value) => (value === null ? null : convert(value));
}

function scalarConverter(type: SqlType): (value: Datum) => string | null {
  const read = scalarReader(type);
  if (!read) throw unloadable(printType(type));
  const isText = type.name === 'varchar' || type.name === 'char';
  const isBinary = type.name === 'varbinary';
  const fits = (value: NonNullable<Exclude<Datum, string>>): boolean =>
    isContainer(value) ? isText || type.name === 'json' : (value.form === 'binary') === isBinary;
  return (value) => {
    if (value === null) return null;
    if (typeof value !== 'string' && !fits(value)) throw wrongShape(type);
    const text = isText ? textOf(value) : textOf(value).trim();
    return text === '' && !isText && !isBinary ? null : read(text);
  };
}

function arrayConverter(type: SqlType): Converter {
  const [element] = memberConverters(type) as [Converter];
  return (value) => {
    if (!Array.isArray(value)) throw wrongShape(type);
    return value.map(element);
  };
}

function mapConverter(type: SqlType): Converter {
  const [key, entry] = memberConverters(type) as [Converter, Converter];
  return (value) => {
    const entries = entriesOf(value, type).map(([name, item]) => [key(name) ?? wrongKey(type), entry(item)]);
    const map = Object.fromEntries(entries);
    return Object.keys(map).length === entries.length ? map : wrongKey(type);
  };
}

function rowConverter(type: SqlType): Converter {
  const fields = memberConverters(type);
  const names = type.members.map(({ name = '' }) => name.toLowerCase());
  return (value) => {
    const entries = entriesOf(value, type);
    const given = new Map(entries.map(([name, item]) => [name.toLowerCase(), item]));
    if (given.size < entries.length || [...given.keys()].some((name) => !names.includes(name)))
      wrongKey(type);
    return fields.map((convert, index) => convert(given.get(names[index] ?? '') ?? null));
  };
}

function memberConverters({ members }: SqlType): Converter[] {
  // Trino casts nested text to binary letter by letter, where cells hold hexadecimal.
  if (members.some(({ type }) => type.name === 'varbinary'))
    throw unloadable('varbinary inside an array, map or row');
  return members.map(({ type }) => converterFor(type));
}

function entriesOf(value: Datum, type: SqlType): [string, Datum][] {
  if (!(value instanceof Map)) throw wrongShape(type);
  return [...value];
}

function wrongKey(type: SqlType): never {
  throw new CellError(
    `has a key that is repeated or does not fit ${printType(type)}`,
    "Correct the key, or the column's type.",
  );
}

function wrongShape(type: SqlType): CellError {
  return new CellError(
    `does not have the form of ${printType(type)}`,
    "Correct the value, or the column's type.",
  );
}

export function unloadable(type: string): CellError {
  return new CellError(`needs ${type}`, 'Make the column VARCHAR, and CAST it in a query.');
}
