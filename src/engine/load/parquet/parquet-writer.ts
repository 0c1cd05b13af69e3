import { appendFile, rm } from 'node:fs/promises';
import { UserError } from '../../../core/errors.ts';
import type { Column } from '../../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import type { Row } from '../../../core/trino/trino.ts';
import { valueText } from '../../../core/trino/value-text.ts';
import { ALLOW_SIZED_ROW_GROUPS, escapeGlob, KEEP_SIGNED_ZEROS, openDuckDb } from '../duckdb.ts';
import { type Encoding, encodingOf } from './column-encoding.ts';

/** Writes Trino's rows with their types. Memory stays flat, since the rows wait in a file beside the result. */
export interface ParquetWriter {
  add(rows: readonly Row[]): Promise<void>;
  /** Only now is there a file at the path. */
  finish(): Promise<void>;
}

/** DuckDB holds a row group until it is full. */
const ROW_GROUP_BYTES = '32MB';
const NEGATIVE_ZERO = JSON.stringify(valueText(-0));
const LEAST_BUFFER_BYTES = 2 ** 24;

/** `path` should be in a scratch folder, as a failure leaves files behind. A type that cannot be kept is refused at once. */
export function parquetWriter(path: string, columns: readonly Column[], signal?: AbortSignal): ParquetWriter {
  refuseTwins(columns);
  const encoded = columns.map((column) => ({ name: column.name, ...encodingOf(column) }));
  const spool = `${path}.jsonl`;
  let bufferBytes = LEAST_BUFFER_BYTES;
  let hasNegativeZero = false;
  const line = (row: Row): string => {
    const cells = encoded.map(
      ({ encode }, index) => `"c${index}":${JSON.stringify(encode(row[index] ?? null))}`,
    );
    const text = `{${cells.join(',')}}\n`;
    bufferBytes = Math.max(bufferBytes, Buffer.byteLength(text));
    hasNegativeZero ||= text.includes(NEGATIVE_ZERO);
    return text;
  };
  return {
    add: async (rows) => appendFile(spool, rows.map(line).join('')),
    async finish() {
      await appendFile(spool, '');
      await convert(copyStatement(spool, path, encoded, bufferBytes, hasNegativeZero), signal);
      await rm(spool);
    },
  };
}

function copyStatement(
  spool: string,
  path: string,
  columns: readonly (Encoding & { readonly name: string })[],
  bufferBytes: number,
  hasNegativeZero: boolean,
): string {
  const texts = columns.map(({ textType }, index) => `c${index}: ${quoteString(textType)}`);
  const casts = columns.map(
    ({ name, type }, index) => `spooled.c${index}::${type} AS ${quoteIdentifier(name)}`,
  );
  return `COPY (
SELECT ${casts.join(', ')}
FROM read_ndjson(${quoteString(escapeGlob(spool))}, columns = {${texts.join(', ')}}, maximum_object_size = ${bufferBytes}, hive_partitioning = false) AS spooled
) TO ${quoteString(path)} (FORMAT parquet, ROW_GROUP_SIZE_BYTES '${ROW_GROUP_BYTES}'${hasNegativeZero ? `, ${KEEP_SIGNED_ZEROS}` : ''})`;
}

async function convert(statement: string, signal: AbortSignal | undefined): Promise<void> {
  const { read, close } = await openDuckDb(signal);
  try {
    await read(`${ALLOW_SIZED_ROW_GROUPS}; ${statement}`);
  } catch (cause) {
    const { message } = cause as Error;
    if (!message.startsWith('Conversion Error')) throw cause;
    throw new UserError('A value is outside the range that Parquet has for its type.', {
      code: 'data-value',
      details: message.split('\n', 1),
      fix: 'Cast its column to a lower precision, or to VARCHAR.',
      cause,
    });
  } finally {
    close();
  }
}

function refuseTwins(columns: readonly Column[]): void {
  const names = columns.map(({ name }) => name.toLowerCase());
  const twin = names.find((name, index) => names.indexOf(name) < index);
  if (twin === undefined) return;
  throw new UserError(`Two columns are named "${twin}", which Parquet cannot tell apart.`, {
    code: 'columns',
    fix: 'Give each column a name of its own, with AS.',
  });
}
