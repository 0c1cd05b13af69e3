import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { fileFault } from '../../core/file-faults.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import type { Result } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { openDuckDb } from '../../engine/load/duckdb.ts';
import { withScratchFolder } from '../../engine/load/scratch-folder.ts';

/** Trino's types that DuckDB spells alike, and reads from Trino's text without loss. */
const SHARED_TYPES = /^(?:boolean|tinyint|smallint|integer|bigint|real|double|decimal\(\d+,\d+\)|date|uuid)$/;

/** It settles with no value, so that the last file is not kept. */
let lastConversion: Promise<void> = Promise.resolve();

/** Conversions take turns, because each holds a DuckDB and several copies of its result outside the heap. */
export function toParquet(result: Result): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = lastConversion.then(() => convert(result));
  lastConversion = Promise.allSettled([bytes]).then(() => {});
  return bytes;
}

function convert(result: Result): Promise<Uint8Array<ArrayBuffer>> {
  return withScratchFolder(async (folder) => {
    const file = join(folder, 'result.parquet');
    await writeParquet(result, file);
    return readFile(file);
  });
}

async function writeParquet({ columns, rows }: Result, file: string): Promise<void> {
  const projections = columns.map(
    ({ name, type }, index) =>
      `${typed(`cells[${index + 1}]`, type)} AS ${quoteIdentifier(name || `_col${index}`)}`,
  );
  const cells = JSON.stringify(
    rows.map((row) => row.map((value) => (value === null ? null : valueText(value)))),
  );
  const copy = `COPY (SELECT ${projections.join(', ')} FROM (SELECT unnest(from_json($cells, '[["VARCHAR"]]')) AS cells))
    TO ${quoteString(file)} (FORMAT parquet)`;
  const duckDb = await openDuckDb();
  await duckDb.connection.run(copy, { cells }).catch(explain).finally(duckDb.close);
}

/** A type that Parquet cannot hold exactly, such as an interval or picoseconds, is written as text. */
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
  if (fileFault(error)) throw error;
  throw new UserError(`This result cannot be written as Parquet: ${error.message.split('\n')[0]}`, {
    code: 'request',
    fix: 'Cast that value to VARCHAR, or ask for another format.',
    cause: error,
  });
}
