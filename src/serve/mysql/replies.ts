import type { Result, Row } from '../../core/trino/trino.ts';
import { integer, sized, sizedInteger } from './bytes.ts';
import { type WireType, wireType } from './column-types.ts';
import type { ErrorReport } from './errors.ts';

/** The only bit of the server's status that is ever set. */
export const AUTOCOMMIT = 0x2;

const STATUS = integer(AUTOCOMMIT, 2);
const NO_WARNINGS = integer(0, 2);
const NULL_CELL = Buffer.of(0xfb);
/** Clients keep a message in a buffer of this size. */
const LONGEST_MESSAGE = 511;
/** A binary row's map of NULLs starts with two unused bits. */
const UNUSED_BITS = 2;

export const OK = Buffer.concat([Buffer.of(0, 0, 0), STATUS, NO_WARNINGS]);
export const END = endPacket(0);

/** A client hears how many warnings there are, and reads them with SHOW WARNINGS. */
export type Reply = Result & { readonly warnings?: readonly string[] };

export type RowEncoder = (row: Row, types: readonly WireType[]) => Buffer;

export function errorPacket({ code, state, text }: ErrorReport): Buffer {
  return Buffer.concat([
    Buffer.of(0xff),
    integer(code, 2),
    Buffer.from(`#${state}${text.slice(0, LONGEST_MESSAGE)}`),
  ]);
}

export function* resultPackets(
  { columns, rows, warnings = [] }: Reply,
  encode: RowEncoder,
): Iterable<Buffer> {
  const typed = columns.map(({ name, type }, index) => {
    const values = rows.map((row) => row[index] ?? null);
    return { name, type: wireType(type, values) };
  });
  const types = typed.map(({ type }) => type);
  yield sizedInteger(columns.length);
  yield* typed.map(({ name, type }) => columnPacket(name, type));
  yield END;
  for (const row of rows) yield encode(row, types);
  yield endPacket(warnings.length);
}

function endPacket(warnings: number): Buffer {
  return Buffer.concat([Buffer.of(0xfe), integer(warnings, 2), STATUS]);
}

export function columnPacket(name: string, { charset, length, code, scale }: WireType): Buffer {
  const [database, table, flags] = ['', '', integer(0, 2)];
  const facts = [integer(charset, 2), integer(length, 4), Buffer.of(code), flags, Buffer.of(scale, 0, 0)];
  return Buffer.concat(['def', database, table, table, name, name, Buffer.concat(facts)].map(sized));
}

export const textRow: RowEncoder = (row, types) =>
  Buffer.concat(
    types.map((type, index) => {
      const value = row[index] ?? null;
      return value === null ? NULL_CELL : sized(type.text(value));
    }),
  );

export const binaryRow: RowEncoder = (row, types) => {
  const nulls = Buffer.alloc(Math.ceil((types.length + UNUSED_BITS) / 8));
  const cells = types.flatMap((type, index) => {
    const [value, bit] = [row[index] ?? null, index + UNUSED_BITS];
    if (value !== null) return [type.binary(value)];
    nulls.writeUInt8(nulls.readUInt8(bit >> 3) | (1 << (bit & 7)), bit >> 3);
    return [];
  });
  return Buffer.concat([Buffer.of(0), nulls, ...cells]);
};
