import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { DuckDBBlobValue } from '@duckdb/node-api';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { icebergType } from '../../../core/sql/types.ts';
import { roomForCells, textColumn } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import {
  ALLOW_SIZED_ROW_GROUPS,
  CELL_MARK,
  type DuckDb,
  KEEP_SIGNED_ZEROS,
  NULL_MARK,
  openDuckDb,
  parquetTable,
} from '../duckdb.ts';
import type { Field } from '../fields.ts';
import { type PackedColumn, USUAL_MARKS } from '../packed-column.ts';
import type { Source } from '../source.ts';
import { sendOverlapped } from './overlap.ts';

// A Parquet file whose types are the table's is copied by DuckDB alone. The copy gives no verdicts: unless
// `readBatches` would surely pass every row unchanged, it is dropped, and the rows are read as any others.

/** How a column is copied. Each function is given SQL for its value, and gives DuckDB's SQL. */
interface ColumnCopy {
  readonly types: RegExp;
  readonly isSure?: (value: string) => string;
  /** What `readBatches` makes of it, so that a load has one digest whichever way it goes. */
  readonly text?: (value: string) => string;
}

const inRange = (time: string): string => `${time} >= DATE '0001-01-01' AND ${time} < DATE '10000-01-01'`;
/** A cast would go through ICU, which is slow. */
const inUtc = (time: string): string => `make_timestamp(epoch_us(${time}))`;

const COPIES: readonly ColumnCopy[] = [
  // DuckDB writes a decimal that has no whole digits without its leading zero.
  { types: /^(?:boolean|integer|(?:tiny|small|big)int|decimal\((\d+),(?!\1\))\d+\))$/ },
  {
    types: /^(?:real|double)$/,
    text: (value) => `if(isnan(${value}), 'NaN', replace(${value}::VARCHAR, 'inf', 'Infinity'))`,
  },
  { types: /^date$/, isSure: inRange },
  {
    types: /^timestamp\(6\)$/,
    isSure: (value) => `${inRange(`${value}::TIMESTAMP`)} AND ${value}::TIMESTAMP = ${value}`,
  },
  {
    types: /^timestamp\(6\) with time zone$/,
    isSure: (value) => inRange(inUtc(value)),
    text: (value) => `${inUtc(value)}::VARCHAR || ' +00:00'`,
  },
  {
    types: /^varchar$/,
    isSure: (value) => `NOT contains(${value}, '${CELL_MARK}') AND NOT contains(${value}, '${NULL_MARK}')`,
  },
];

/** No value but text is longer than this in a statement. */
const VALUE_LENGTH = 48;
/** Of one row. A file has 2,048 rows at the least, and its text is fetched whole. */
const MAX_TEXT_BYTES = 16_000;
/** DuckDB holds a file's rows until it is written. */
const FILE_BYTES = '4MB';
/** Otherwise each file's text takes fresh memory from the system, which doubles the time to fetch it. */
const REUSE_MEMORY = "SET allocator_bulk_deallocation_flush_threshold = '16MB'";
const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });

interface CopiedField extends Field, ColumnCopy {
  /** SQL for its value in the source. */
  readonly value: string;
}

interface Part {
  readonly path: string;
  readonly rows: number;
}

/** Writes the fields into the empty `folder` with their own types, and counts the rows. Nothing if they need a closer look. */
export async function copyParquet(
  { parquet, columns }: Source,
  fields: readonly Field[],
  folder: string,
  onBatch?: (batch: Batch) => void,
): Promise<number | undefined> {
  const copied = fields.flatMap((field) => copiedField(field, columns) ?? []);
  if (!parquet || copied.length < fields.length) return undefined;
  const duckDb = await openDuckDb(parquet.signal);
  try {
    // Reading the rows will show what a failure was.
    const parts = await copySureRows(duckDb, parquet.absolutePath, copied, folder).catch(() => []);
    parquet.signal?.throwIfAborted();
    if (parts.reduce((sum, { rows }) => sum + rows, 0) !== parquet.rows) {
      for (const name of await readdir(folder)) await rm(join(folder, name));
      return undefined;
    }
    let read = 0;
    async function* batches(total: number): AsyncGenerator<Batch> {
      await duckDb.read(REUSE_MEMORY);
      for (const { path, rows } of parts.filter((part) => part.rows > 0)) {
        const columns = await readPacked(duckDb, path, copied);
        read += rows;
        yield { columns, rows, share: read / total, isLast: read === total };
      }
    }
    // A batch is heard only once DuckDB is at work on the next.
    if (onBatch) await sendOverlapped(batches(parquet.rows), (batch) => setImmediate(batch).then(onBatch));
    return parquet.rows;
  } finally {
    duckDb.close();
  }
}

function copiedField(field: Field, columns: Source['columns']): CopiedField | undefined {
  const { index, type, checkedAs } = field;
  const copy = COPIES.find(({ types }) => types.test(checkedAs));
  if (index === 'position') return copy && { ...field, ...copy, value: 'row_number() OVER ()' };
  const { name = '', type: recorded = '' } = columns[index] ?? {};
  const fits = recorded === checkedAs || (/int$/.test(recorded) && icebergType(recorded) === checkedAs);
  const value = `source.${quoteIdentifier(name)}${type === 'varchar' ? '::VARCHAR' : ''}`;
  return copy && fits ? { ...field, ...copy, value } : undefined;
}

async function copySureRows(
  duckDb: DuckDb,
  path: string,
  fields: readonly CopiedField[],
  folder: string,
): Promise<Part[]> {
  const cells = fields.map(
    ({ value, type }, index) => `${value}::${type.replace('(6)', '')} AS ${textColumn(index)}`,
  );
  const written = await duckDb.read(`${ALLOW_SIZED_ROW_GROUPS};
COPY (SELECT ${cells.join(', ')} FROM ${parquetTable(path)} AS source WHERE if(${sureRows(fields)}, true, error('unsure')))
TO ${quoteString(folder)} (FORMAT parquet, ROW_GROUP_SIZE_BYTES '${FILE_BYTES}', ROW_GROUPS_PER_FILE 1, ${KEEP_SIGNED_ZEROS}, RETURN_STATS)`);
  return written.map(([part, rows]) => ({ path: String(part), rows: Number(rows) }));
}

function sureRows(fields: readonly CopiedField[]): string {
  const conditions = fields.flatMap(({ value, isSure, requiredBecause }) => [
    ...(isSure ? [`(${value} IS NULL OR ${isSure(value)})`] : []),
    ...(requiredBecause ? [`${value} IS NOT NULL`] : []),
  ]);
  const texts = fields.filter(({ type }) => type === 'varchar').map(({ value }) => value);
  // Every character could be a quote, which a statement doubles.
  const room = (roomForCells(fields) - VALUE_LENGTH * fields.length) / 2;
  const length = `strlen(concat(${["''", ...texts].join(', ')}))`;
  return [...conditions, `${length} <= ${Math.min(room, MAX_TEXT_BYTES)}`].join(' AND ');
}

async function readPacked(
  duckDb: DuckDb,
  path: string,
  fields: readonly CopiedField[],
): Promise<PackedColumn[]> {
  const marked = fields.map(({ type, text }, index) => ({
    cell: text?.(textColumn(index)) ?? `${textColumn(index)}::VARCHAR`,
    ...(type === 'varchar' ? { separator: CELL_MARK, nullMark: NULL_MARK } : USUAL_MARKS),
  }));
  const packed = marked.map(
    ({ cell, separator, nullMark }) => `encode(string_agg(coalesce(${cell}, '${nullMark}'), '${separator}'))`,
  );
  const [texts = []] = await duckDb.read(`SELECT ${packed.join(', ')} FROM ${parquetTable(path)}`);
  return marked.map(({ separator, nullMark }, index) => ({
    text: UTF8.decode((texts[index] as DuckDBBlobValue).bytes),
    separator,
    nullMark,
  }));
}
