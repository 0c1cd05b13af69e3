import { join } from 'node:path';
import type { Column } from '../../../core/sql/names.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { textColumn } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import { type DuckDb, openDuckDb } from '../duckdb.ts';
import { haveSameMarks, type PackedColumn } from '../packed-column.ts';
import { sendOverlapped } from './overlap.ts';

/** Trino spends time on each file, and DuckDB holds a file's rows until it is written. */
const BATCHES_PER_FILE = 4;
/** In UTF-8, of each unit of a string's length. */
const MAX_BYTES_PER_UNIT = 3;

/** Types that DuckDB names as Trino does, and casts a checked cell to in the same way, but sooner. Not so a wider decimal. */
const CAST_ALIKE = /^(?:boolean|integer|bigint|decimal\((?:\d|1[0-8]),\d+\)|date|timestamp\(6\))$/;

/** The type that a field has in the files. Trino casts those that are left as text, as it does for SQL. */
function stagedType({ type }: Column): string {
  return CAST_ALIKE.test(type) ? type : 'varchar';
}

/** Writes the batches into `folder` as Parquet files, and gives their columns' types. */
export async function writeParquetParts(
  batches: AsyncIterable<Batch>,
  folder: string,
  fields: readonly Column[],
): Promise<readonly string[]> {
  const types = fields.map(stagedType);
  const duckDb = await openDuckDb();
  const joinBytes = columnJoiner();
  let files = 0;
  try {
    await sendOverlapped(inGroups(batches), (group) =>
      writePart(duckDb, group, types, joinBytes, join(folder, `part-${files++}.parquet`)),
    );
    return types;
  } finally {
    duckDb.close();
  }
}

/** Each column of a group has one pair of marks, so that it joins without being packed again. */
async function* inGroups(batches: AsyncIterable<Batch>): AsyncGenerator<Batch[]> {
  const group: Batch[] = [];
  for await (const batch of batches) {
    const joins = group[0]?.columns.every((column, index) => haveSameMarks(column, batch.columns[index]));
    if (joins === false) yield group.splice(0);
    if (group.push(batch) === BATCHES_PER_FILE || batch.isLast) yield group.splice(0);
  }
}

type ColumnJoiner = (parts: readonly PackedColumn[]) => Buffer;

/** Each result overwrites the last, since a buffer for each would pile up until V8's next full collection. */
function columnJoiner(): ColumnJoiner {
  let bytes = Buffer.alloc(0);
  return (parts) => {
    const texts = parts.flatMap(({ text, separator }) => [separator, text]).slice(1);
    const most = MAX_BYTES_PER_UNIT * texts.reduce((sum, { length }) => sum + length, 0);
    if (most > bytes.length) bytes = Buffer.allocUnsafe(2 * most);
    return bytes.subarray(
      0,
      texts.reduce((at, text) => at + bytes.write(text, at), 0),
    );
  };
}

async function writePart(
  { connection }: DuckDb,
  batches: readonly Batch[],
  types: readonly string[],
  joinBytes: ColumnJoiner,
  path: string,
): Promise<void> {
  const columns = batches[0]?.columns ?? [];
  const lists = columns.map(
    ({ separator }, index) => `unnest(string_split(decode(?::BLOB), '${separator}')) AS ${textColumn(index)}`,
  );
  const cells = columns.map(
    ({ nullMark }, index) =>
      `nullif(${textColumn(index)}, '${nullMark}')::${types[index]} AS ${textColumn(index)}`,
  );
  const statement = await connection.prepare(
    `COPY (SELECT ${cells.join(', ')} FROM (SELECT ${lists.join(', ')})) TO ${quoteString(path)} (FORMAT parquet)`,
  );
  try {
    // Bound as bytes, a value is freed with the statement, and may hold a NUL.
    for (const index of columns.keys())
      statement.bindBlob(index + 1, joinBytes(batches.flatMap((batch) => batch.columns[index] ?? [])));
    await statement.run();
  } finally {
    statement.destroySync();
  }
}
