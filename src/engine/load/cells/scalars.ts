import { printType, type SqlType } from '../../../core/sql/type-syntax.ts';
import { CellError, type CellReader, passing, unreadable, wouldChange } from './cell-error.ts';
import { decimalReader, floatReader, integerReader } from './numbers.ts';
import { readDate, timeReader, timestampReader } from './times.ts';

const INTEGER_BITS: Readonly<Record<string, number>> = { tinyint: 8, smallint: 16, integer: 32, bigint: 64 };
/** JSON and JavaScript can hold a lone surrogate, which UTF-8 would turn into another character. */
const HALF_CHARACTER = /\p{Surrogate}/u;

/** The reader for a type, if a file can hold that type. */
export function scalarReader(shape: SqlType): CellReader | undefined {
  const { name, sizes } = shape;
  const [size = Number.POSITIVE_INFINITY, scale = 0] = sizes;
  const type = printType(shape);
  const bits = INTEGER_BITS[name];
  if (bits) return integerReader(type, bits);
  switch (name) {
    case 'varchar':
    case 'char':
      return textReader(type, size);
    case 'decimal':
      return decimalReader(type, size, scale);
    case 'real':
    case 'double':
      return floatReader(name);
    case 'date':
      return readDate;
    case 'time':
      return timeReader(type, size);
    case 'timestamp':
    case 'timestamp with time zone':
      return timestampReader(type, size);
    case 'boolean':
      return passing('true|false', readBoolean);
    case 'uuid':
      return readUuid;
    case 'varbinary':
      return readHex;
    case 'json':
      return readJson;
    default:
      return undefined;
  }
}

function textReader(type: string, length: number): CellReader {
  return (text) => {
    if (text.length > length && [...text].length > length) throw wouldChange(type);
    if (HALF_CHARACTER.test(text))
      throw new CellError('has half of a Unicode character', 'Correct the text.');
    return text;
  };
}

function readBoolean(text: string): string {
  if (/^(?:true|t|yes|y|on|1)$/i.test(text)) return 'true';
  if (/^(?:false|f|no|n|off|0)$/i.test(text)) return 'false';
  throw unreadable('a boolean', 'true or false');
}

function readUuid(text: string): string {
  if (/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)) return text;
  throw unreadable('a UUID', '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60');
}

function readHex(text: string): string {
  if (text.length % 2 === 0 && /^[\da-f]*$/i.test(text)) return text;
  throw unreadable('hexadecimal', '00ff');
}

function readJson(text: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw unreadable('JSON', '{"a": 1}');
  }
}
