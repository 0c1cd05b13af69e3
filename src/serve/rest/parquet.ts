import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDuckDb } from '../../data/duckdb.ts';
import { UserError } from '../../errors.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import type { Result } from '../../trino/trino.ts';
import { valueText } from '../../trino/value-text.ts';

/** Trino's types that DuckDB spells alike, and reads from Trino's text without loss. */
const SHARED_TYPES = /^(?:boolean|tinyint|smallint|integer|bigint|real|double|decimal\(\d+,\d+\)|date|uuid)$/;

/** A type that Parquet cannot hold exactly, such as an interval or picoseconds, is written as text. */
export async function toParquet({ columns, rows }: Result): Promise<Uint8Array<ArrayBuffer>> {
  const projections = columns.map(
    ({ name, type }, index) =>
      `${typed(`cells[${index + 1}]`, type)} AS ${quoteIdentifier(name || `_col${index}`)}`,
  );
  const cells = JSON.stringify(
    rows.map((row) => row.map((value) => (value === null ? null : valueText(value)))),
  );
  const duckDb = await openDuckDb();
  const dir = await mkdtemp(join(tmpdir(), 'ldk-result-'));
  const file = join(dir, 'result.parquet');
  try {
    await duckDb.connection
      .run(
        `COPY (SELECT ${projections.join(', ')} FROM (SELECT unnest(from_json($cells, '[["VARCHAR"]]')) AS cells))
         TO ${quoteString(file)} (FORMAT parquet)`,
        { cells },
      )
      .catch(explain);
    return await readFile(file);
  } finally {
    duckDb.close();
    await rm(dir, { recursive: true });
  }
}

function typed(cell: string, type: string): string {
  if (SHARED_TYPES.test(type)) return `CAST(${cell} AS ${type})`;
  if (type === 'varbinary') return `from_base64(${cell})`;
  if (/^time\([0-6]\)$/.test(type)) return `CAST(${cell} AS TIME)`;
  if (/^timestamp\([0-6]\)$/.test(type)) return `CAST(${cell} AS TIMESTAMP)`;
  // DuckDB wants a space before a zone's name, and none before an offset.
  if (/^timestamp\([0-6]\) with time zone$/.test(type))
    return `CAST(regexp_replace(${cell}, ' ([+-])', '\\1') AS TIMESTAMPTZ)`;
  return cell;
}

function explain(error: Error): never {
  throw new UserError(`This result cannot be written as Parquet: ${error.message.split('\n')[0]}`, {
    fix: 'Cast that value to VARCHAR, or ask for another format.',
    cause: error,
  });
}
