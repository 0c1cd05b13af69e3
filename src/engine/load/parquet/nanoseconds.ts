import { createReadStream, createWriteStream } from 'node:fs';
import { appendFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { DuckDBResultReader, DuckDBType } from '@duckdb/node-api';
import { UserError } from '../../../core/errors.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { parquetSchema, parquetTable } from '../duckdb.ts';
import { withScratchFolder } from '../scratch-folder.ts';
import type { TextFile } from '../text.ts';

// DuckDB cuts two kinds of timestamp to microseconds as it reads them, and has no setting against that. pandas and
// Spark use those kinds for ordinary times too, so the values decide. They are read from a copy of the file whose
// footer gives those columns types that DuckDB reads whole.

export type RunQuery = (query: string) => Promise<DuckDBResultReader>;

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: the footer is binary.
/** How `parquet_schema` shows each kind, and its bytes in the footer, which is in Thrift's compact encoding. */
const CUT_KINDS = [
  {
    // Nanoseconds with a zone lose the zone.
    condition: "logical_type LIKE 'TimestampType(isAdjustedToUTC=1,%NANOS=NanoSeconds%'",
    label: /\x8c\x11\x1c\x3c\0\0\0/,
    relabel: '\x8c\x12\x1c\x3c\0\0\0',
  },
  {
    // INT96, with or without a length, becomes 12 plain bytes.
    condition: "type = 'INT96'",
    label: /\x15\x06(?:\x25|\x15[\x80-\xff]?[\0-\x7f]\x15)([\0\x02\x04]\x18)/,
    relabel: '\x15\x0e\x15\x18\x15$1',
  },
];
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: the footer is binary.

/** A file ends with its footer, the footer's length in four bytes, and this. */
const MAGIC = 'PAR1';

/** Refuses a file in which DuckDB would cut a value. `layout` has the file's columns. */
export async function refuseNanoseconds(
  run: RunQuery,
  file: TextFile,
  layout: DuckDBResultReader,
): Promise<void> {
  const tallies = CUT_KINDS.map(({ condition }) => `count(*) FILTER (${condition})`);
  const schema = parquetSchema(file.absolutePath);
  const counts = (await run(`SELECT ${tallies.join(', ')} FROM ${schema}`)).getRows().flat().map(Number);
  if (!counts.some(Boolean)) return;
  await withScratchFolder(async (folder) => {
    const copy = join(folder, 'relabelled.parquet');
    await copyWithFooter(file, copy, (footer) => relabelled(file, footer, counts));
    const table = parquetTable(copy);
    const whole = await run(`FROM ${table} LIMIT 0`);
    for (const [index, name] of layout.columnNames().entries()) {
      const [cutType, wholeType] = [layout.columnType(index), whole.columnType(index)];
      if (String(cutType) === String(wholeType)) continue;
      const rows = `SELECT row_number() OVER () AS number, ${quoteIdentifier(name)} AS cell FROM ${table}`;
      const found = await run(`FROM (${rows}) WHERE ${isFiner('cell', cutType, wholeType)} LIMIT 1`);
      if (found.currentRowCount === 0) continue;
      throw tooFine(file, `In row ${found.value(0, 0)}, column ${name} holds a time that is`);
    }
  });
}

async function copyWithFooter(
  { absolutePath, signal }: TextFile,
  copy: string,
  change: (footer: string) => string,
): Promise<void> {
  const read = (start: number): Promise<Buffer> => buffer(createReadStream(absolutePath, { start }));
  const end = (await stat(absolutePath)).size - 4 - MAGIC.length;
  const start = end - (await read(end)).readUInt32LE();
  const footer = Buffer.from(change((await read(start)).toString('latin1', 0, end - start)), 'latin1');
  const length = Buffer.alloc(4);
  length.writeUInt32LE(footer.length);
  await pipeline(createReadStream(absolutePath, { end: start - 1 }), createWriteStream(copy), { signal });
  await appendFile(copy, Buffer.concat([footer, length, Buffer.from(MAGIC)]));
}

/** The columns come first in a footer, so the first matches are theirs. */
function relabelled(file: TextFile, footer: string, counts: readonly number[]): string {
  let changed = footer;
  for (const [kind, { label, relabel }] of CUT_KINDS.entries()) {
    for (let left = counts[kind] ?? 0; left > 0; left--) {
      if (!label.test(changed)) throw tooFine(file, 'This file has timestamps that may be');
      changed = changed.replace(label, relabel);
    }
  }
  return changed;
}

/** SQL for whether `value` holds more than microseconds, wherever its type differs between the file and the copy. */
function isFiner(value: string, cut: DuckDBType, whole: DuckDBType): string {
  if (String(cut) === String(whole)) return 'false';
  if ('entryNames' in cut && 'entryNames' in whole) {
    const inField = (name: string): string =>
      isFiner(`${value}[${quoteString(name)}]`, cut.typeForEntry(name), whole.typeForEntry(name));
    return `(${cut.entryNames.map(inField).join(' OR ')})`;
  }
  const inAny = (list: string, cutItem: DuckDBType, wholeItem: DuckDBType): string =>
    `list_bool_or(list_transform(${list}, lambda item: ${isFiner('item', cutItem, wholeItem)}))`;
  if ('keyType' in cut && 'keyType' in whole) {
    const inKeys = inAny(`map_keys(${value})`, cut.keyType, whole.keyType);
    return `(${inKeys} OR ${inAny(`map_values(${value})`, cut.valueType, whole.valueType)})`;
  }
  if ('valueType' in cut && 'valueType' in whole) return inAny(value, cut.valueType, whole.valueType);
  return `${String(whole) === 'BLOB' ? nanosOfDay(value) : `epoch_ns(${value})`} % 1000 <> 0`;
}

/** An INT96 starts with them, in eight bytes, the lowest first. */
function nanosOfDay(bytes: string): string {
  const highestFirst = [8, 7, 6, 5, 4, 3, 2, 1].map((at) => `${bytes}[${at}:${at}]`);
  return `(${highestFirst.join(' || ')})::BIT::BIGINT`;
}

function tooFine({ path }: TextFile, subject: string): UserError {
  return new UserError(`${subject} finer than the microseconds that ldk loads.`, {
    code: 'data-value',
    place: { file: path },
    fix: 'Export the timestamps rounded to microseconds, or as text.',
  });
}
