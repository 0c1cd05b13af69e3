import { join } from 'node:path';
import { quoteString } from '../../../core/sql/quote.ts';
import { textColumn } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import { type DuckDb, openDuckDb } from '../duckdb.ts';
import { sendOverlapped } from './overlap.ts';

/** Trino spends time on each file, and DuckDB holds a file's rows until it is written. */
const BATCHES_PER_FILE = 4;

/** Writes the batches into `folder` as Parquet files of text columns. Trino does all the casting, as for SQL. */
export async function writeParquetParts(batches: AsyncIterable<Batch>, folder: string): Promise<void> {
  const duckDb = await openDuckDb();
  let files = 0;
  try {
    await sendOverlapped(inGroups(batches), (group) =>
      writePart(duckDb, group, join(folder, `part-${files++}.parquet`)),
    );
  } finally {
    duckDb.close();
  }
}

async function* inGroups(batches: AsyncIterable<Batch>): AsyncGenerator<Batch[]> {
  let group: Batch[] = [];
  for await (const batch of batches) {
    if (group.push(batch) < BATCHES_PER_FILE && !batch.isLast) continue;
    yield group;
    group = [];
  }
}

async function writePart({ connection }: DuckDb, batches: readonly Batch[], path: string): Promise<void> {
  const selects = batches.map(({ columns }) => {
    const lists = columns.map(
      ({ separator }, index) => `unnest(string_split(decode(?), '${separator}')) AS ${textColumn(index)}`,
    );
    const cells = columns.map(
      ({ nullMark }, index) => `nullif(${textColumn(index)}, '${nullMark}') AS ${textColumn(index)}`,
    );
    return `SELECT ${cells.join(', ')} FROM (SELECT ${lists.join(', ')})`;
  });
  const statement = await connection.prepare(
    `COPY (${selects.join(' UNION ALL ')}) TO ${quoteString(path)} (FORMAT parquet)`,
  );
  try {
    // Bound as bytes, a value is freed with the statement, and may hold a NUL.
    for (const [index, { text }] of batches.flatMap(({ columns }) => columns).entries()) {
      statement.bindBlob(index + 1, Buffer.from(text));
    }
    await statement.run();
  } finally {
    statement.destroySync();
  }
}
