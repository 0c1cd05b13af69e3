import { UserError } from '../../../core/errors.ts';
import type { Column } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { printType, type SqlType } from '../../../core/sql/type-syntax.ts';
import { shapeOf } from '../../../core/sql/types.ts';
import type { Value } from '../../../core/trino/trino.ts';
import { valueText } from '../../../core/trino/value-text.ts';
import { findZone, instantOf, isRepeated } from '../../../core/wall-time.ts';

/** How a column reaches DuckDB: as JSON with text at every leaf, which it casts. Both types are DuckDB's. */
export interface Encoding {
  readonly type: string;
  readonly textType: string;
  readonly encode: (value: Value) => unknown;
}

type Members = Readonly<Record<string, Value>>;

const SAME_IN_BOTH = [
  'boolean',
  'tinyint',
  'smallint',
  'integer',
  'bigint',
  'real',
  'double',
  'decimal',
  'uuid',
  'json',
];
/** `unknown` is the type of a bare NULL. */
const TEXTS = ['varchar', 'char', 'unknown'];

/** For each type with a precision, the most digits that each of Parquet's units holds. */
const UNITS: Readonly<Record<string, readonly (readonly [number, string])[]>> = {
  time: [
    [6, 'TIME'],
    [9, 'TIME_NS'],
  ],
  timestamp: [
    [3, 'TIMESTAMP_MS'],
    [6, 'TIMESTAMP'],
    [9, 'TIMESTAMP_NS'],
  ],
  'timestamp with time zone': [[6, 'TIMESTAMPTZ']],
};

/** Refuses a column whose values Parquet would not give back. */
export function encodingOf(column: Column): Encoding {
  return encoding(shapeOf(column.type), column);
}

function encoding(type: SqlType, column: Column): Encoding {
  const { name, sizes, members } = type;
  const [first, second] = members.map((member) => encoding(member.type, column));
  if (name === 'row') return rowEncoding(type, column);
  if (name === 'array' && first) {
    return {
      type: `${first.type}[]`,
      textType: `${first.textType}[]`,
      encode: unlessNull((items) => (items as Value[]).map(first.encode)),
    };
  }
  // Trino sends a map's keys as text, from which a nested one cannot be read.
  if (name === 'map' && first?.textType === 'VARCHAR' && second) {
    return {
      type: `MAP(${first.type}, ${second.type})`,
      textType: `MAP(VARCHAR, ${second.textType})`,
      encode: unlessNull((map) =>
        Object.fromEntries(
          Object.entries(map as Members).map(([key, item]) => [first.encode(key), second.encode(item)]),
        ),
      ),
    };
  }
  if (SAME_IN_BOTH.includes(name)) return leaf(printType(type));
  if (TEXTS.includes(name)) return leaf('VARCHAR');
  if (name === 'varbinary') return leaf('BLOB', escapedBytes);
  if (name === 'date') return leaf('DATE', withoutPlus);
  const unit = UNITS[name]?.find(([digits]) => (sizes[0] ?? 0) <= digits)?.[1];
  if (!unit) throw unwritable(column, type);
  return leaf(unit, unit === 'TIMESTAMPTZ' ? (text) => withOffset(withoutPlus(text), column) : withoutPlus);
}

/** A field with no name is named by its position, as the client names it. */
function rowEncoding(type: SqlType, column: Column): Encoding {
  const fields = type.members.map((member, index) => ({
    name: member.name ?? `field${index}`,
    ...encoding(member.type, column),
  }));
  if (new Set(fields.map(({ name }) => name)).size < fields.length) throw unwritable(column, type);
  const struct = (part: 'type' | 'textType'): string =>
    `STRUCT(${fields.map((field) => `${quoteIdentifier(field.name)} ${field[part]}`).join(', ')})`;
  return {
    type: struct('type'),
    textType: struct('textType'),
    encode: unlessNull((row) => {
      const given = new Map(Object.entries(row as Members).map(([key, item]) => [key.toLowerCase(), item]));
      return Object.fromEntries(fields.map(({ name, encode }) => [name, encode(given.get(name) ?? null)]));
    }),
  };
}

function leaf(type: string, spell: (text: string) => string = (text) => text): Encoding {
  return { type, textType: 'VARCHAR', encode: unlessNull((value) => spell(valueText(value))) };
}

function unlessNull(encode: Encoding['encode']): Encoding['encode'] {
  return (value) => (value === null ? null : encode(value));
}

function escapedBytes(base64: string): string {
  return Buffer.from(base64, 'base64').toString('hex').replace(/../g, '\\x$&');
}

/** Trino puts one before a year of five digits. */
function withoutPlus(text: string): string {
  return text.replace(/^\+/, '');
}

/** Parquet keeps the instant. Trino's text does not give it for an hour that a zone's clocks repeat. */
function withOffset(text: string, column: Column): string {
  const [date = '', clock = '', name = ''] = text.split(' ');
  if (name === 'UTC' || /^[-+]/.test(name)) return `${date} ${clock}${name === 'UTC' ? '+00' : name}`;
  const [seconds = '', fraction = '0'] = clock.split('.');
  const [wall, zone] = [Date.parse(`${date}T${seconds}Z`), findZone(name)];
  if (zone && !Number.isNaN(wall) && !isRepeated(wall, zone))
    return withoutPlus(new Date(instantOf(wall, zone)).toISOString()).replace('000Z', `${fraction}+00`);
  throw new UserError(`Column ${column.name} holds ${text}, which ldk cannot place at one instant.`, {
    code: 'data-value',
    fix: "Select it AT TIME ZONE 'UTC'.",
  });
}

function unwritable({ name }: Column, type: SqlType): UserError {
  const digits = UNITS[type.name]?.at(-1)?.[0];
  const rounded =
    digits === undefined ? '' : `to ${printType({ ...type, sizes: [digits] })} to round it, or `;
  return new UserError(`Column ${name} has the type ${printType(type)}, which Parquet cannot keep.`, {
    code: 'type',
    fix: `Cast it ${rounded}to ${type.members.length > 0 ? 'JSON' : 'VARCHAR'}.`,
  });
}
