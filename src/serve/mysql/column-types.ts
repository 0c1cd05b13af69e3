import type { Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { integer, sized } from './bytes.ts';

/** Trino compares text by its characters' codes. */
export const COLLATION = { id: 46, name: 'utf8mb4_bin', charset: 'utf8mb4' } as const;
const BINARY = 63;

/** The protocol's numbers for types. */
export const TYPE = {
  decimal: 0,
  tiny: 1,
  short: 2,
  long: 3,
  float: 4,
  double: 5,
  timestamp: 7,
  longLong: 8,
  date: 10,
  dateTime: 12,
  newDecimal: 246,
  blob: 252,
  varString: 253,
} as const;

/** For floating point, where the count of decimals is not fixed. */
const ANY_SCALE = 31;
const LONGEST_TEXT = 65_535;
const MAX_FRACTION_DIGITS = 6;
const DATE_TIME = /^(\d{4})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d+))?)?$/;

type Present = NonNullable<Value>;

/** How the values of one Trino type travel. */
export interface WireType {
  /** As DESCRIBE shows it. */
  readonly name: string;
  readonly code: number;
  readonly length: number;
  readonly scale: number;
  readonly charset: number;
  fits(value: Present): boolean;
  /** For the answer to a plain query. */
  text(value: Present): string | Buffer;
  /** For the answer to a prepared statement. */
  binary(value: Present): Buffer;
}

const TEXT: WireType = {
  name: `varchar(${LONGEST_TEXT})`,
  code: TYPE.varString,
  length: LONGEST_TEXT * 4,
  scale: 0,
  charset: COLLATION.id,
  fits: () => true,
  text: valueText,
  binary: (value) => sized(valueText(value)),
};

const FIXED: ReadonlyMap<string, WireType> = new Map([
  ['boolean', { ...whole('tinyint(1)', TYPE.tiny, 1, 1), text: (value) => (value ? '1' : '0') }],
  ['tinyint', whole('tinyint', TYPE.tiny, 1, 4)],
  ['smallint', whole('smallint', TYPE.short, 2, 6)],
  ['integer', whole('int', TYPE.long, 4, 11)],
  ['bigint', whole('bigint', TYPE.longLong, 8, 20)],
  ['real', floating('float', TYPE.float, Float32Array)],
  ['double', floating('double', TYPE.double, Float64Array)],
  ['date', dated('date', TYPE.date, 10, 0)],
  [
    'varbinary',
    { ...plain('blob', TYPE.blob, LONGEST_TEXT), text: asBytes, binary: (value) => sized(asBytes(value)) },
  ],
]);

/** A query gives its times in the connection's zone, which MySQL then leaves unsaid. */
export function shownType(type: string): string {
  return type.replace(/^(timestamp\(\d+\)) with time zone$/, '$1');
}

/** What MySQL has no exact type for is sent as text: so is a column that holds a NaN, or the year 10000. */
export function wireType(trinoType: string, values: readonly Value[] = []): WireType {
  const type = FIXED.get(trinoType) ?? sizedType(trinoType) ?? TEXT;
  return values.every((value) => value === null || type.fits(value)) ? type : TEXT;
}

function sizedType(trinoType: string): WireType | undefined {
  const [, name, first, second] = /^(decimal|timestamp)\((\d+)(?:, ?(\d+))?\)$/.exec(trinoType) ?? [];
  const [digits, scale] = [Number(first), Number(second ?? 0)];
  if (name === 'decimal')
    return { ...plain(`decimal(${digits},${scale})`, TYPE.newDecimal, digits + (scale > 0 ? 2 : 1)), scale };
  if (name === undefined || digits > MAX_FRACTION_DIGITS) return undefined;
  return dated(`datetime(${digits})`, TYPE.dateTime, digits > 0 ? 20 + digits : 19, digits);
}

function plain(name: string, code: number, length: number): WireType {
  return { ...TEXT, name, code, length, charset: BINARY };
}

function whole(name: string, code: number, width: number, length: number): WireType {
  return { ...plain(name, code, length), binary: (value) => integer(value as number | bigint, width) };
}

function floating(name: string, code: number, array: typeof Float32Array | typeof Float64Array): WireType {
  return {
    ...plain(name, code, 22),
    scale: ANY_SCALE,
    fits: (value) => Number.isFinite(Number(value)),
    binary: (value) => Buffer.from(array.of(Number(value)).buffer),
  };
}

function dated(name: string, code: number, length: number, scale: number): WireType {
  return {
    ...plain(name, code, length),
    scale,
    fits: (value) => DATE_TIME.test(String(value)),
    binary: packDate,
  };
}

function packDate(value: Present): Buffer {
  const [, year, month, day, hour, minute, second, fraction = ''] = DATE_TIME.exec(String(value)) ?? [];
  const date = [integer(Number(year), 2), Buffer.of(Number(month), Number(day))];
  if (hour === undefined) return sized(Buffer.concat(date));
  const clock = Buffer.of(Number(hour), Number(minute), Number(second));
  return sized(
    Buffer.concat([...date, clock, integer(Number(fraction.padEnd(MAX_FRACTION_DIGITS, '0')), 4)]),
  );
}

function asBytes(value: Present): Buffer {
  return Buffer.from(String(value), 'base64');
}
