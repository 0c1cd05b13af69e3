import { parse } from 'lossless-json';
import { printType, type SqlType } from '../../sql/type-syntax.ts';
import { CellError, unreadable } from './cell-error.ts';
import { scalarReader } from './scalars.ts';

/** A checked value with text at every leaf. A row is an array, in the order of its fields. */
export type Cell = null | string | readonly Cell[] | { readonly [key: string]: Cell };

type Converter = (value: unknown) => Cell;

const CONTAINERS: Readonly<Record<string, (type: SqlType) => Converter>> = {
  array: arrayConverter,
  map: mapConverter,
  row: rowConverter,
};

/** Reads a column's cells. An array, a map or a row is written as JSON. Throws `CellError`. */
export function cellConverter(type: SqlType): (text: string | null) => Cell {
  const convert = converterFor(type);
  if (type.members.length === 0) return convert;
  return (text) => (text?.trim() ? convert(parseJson(text)) : null);
}

function parseJson(text: string): unknown {
  try {
    return parse(text, null, (digits) => digits);
  } catch {
    throw unreadable('JSON', '[1, 2] or {"a": 1}');
  }
}

function converterFor(type: SqlType): Converter {
  const convert = (CONTAINERS[type.name] ?? scalarConverter)(type);
  return (value) => (value === null || value === undefined ? null : convert(value));
}

function scalarConverter(type: SqlType): Converter {
  const read = scalarReader(type);
  if (!read) throw unloadable(printType(type));
  const keepsSpaces = type.name === 'varchar' || type.name === 'char';
  const mayBeEmpty = keepsSpaces || type.name === 'varbinary';
  return (value) => {
    if (typeof value === 'object') throw wrongShape(type);
    const text = keepsSpaces ? String(value) : String(value).trim();
    return text === '' && !mayBeEmpty ? null : read(text);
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
  return (value) =>
    Object.fromEntries(
      entriesOf(value, type).map(([name, item]) => [key(name) ?? wrongKey(type), entry(item)]),
    );
}

function rowConverter(type: SqlType): Converter {
  const fields = memberConverters(type);
  const names = type.members.map(({ name = '' }) => name.toLowerCase());
  return (value) => {
    const given = new Map(entriesOf(value, type).map(([name, item]) => [name.toLowerCase(), item]));
    if ([...given.keys()].some((name) => !names.includes(name))) wrongKey(type);
    return fields.map((convert, index) => convert(given.get(names[index] ?? '')));
  };
}

function memberConverters({ members }: SqlType): Converter[] {
  // Trino casts nested text to binary letter by letter, where cells hold hexadecimal.
  if (members.some(({ type }) => type.name === 'varbinary'))
    throw unloadable('varbinary inside an array, map or row');
  return members.map(({ type }) => converterFor(type));
}

function entriesOf(value: unknown, type: SqlType): [string, unknown][] {
  if (typeof value !== 'object' || Array.isArray(value)) throw wrongShape(type);
  return Object.entries(value as object);
}

function wrongKey(type: SqlType): never {
  throw new CellError(
    `has a key that does not fit ${printType(type)}`,
    'Correct the key, or the declared type.',
  );
}

function wrongShape(type: SqlType): CellError {
  return new CellError(
    `does not have the form of ${printType(type)}`,
    'Correct the value, or the declared type.',
  );
}

function unloadable(type: string): CellError {
  return new CellError(`needs ${type}`, 'Make the column VARCHAR, and CAST it in a query.');
}
