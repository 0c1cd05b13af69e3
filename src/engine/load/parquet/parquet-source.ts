import type { DuckDBResultReader, DuckDBType } from '@duckdb/node-api';
import { UserError } from '../../../core/errors.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { type DuckDb, openDuckDb, parquetChunks, parquetSchema, parquetTable } from '../duckdb.ts';
import { MAX_COLUMNS, type Source, type SourceRow, tooManyColumns } from '../source.ts';
import type { TextFile } from '../text.ts';

/** DuckDB's name for a type, and the Trino type that holds all its values. Others have one name in both. */
const TRINO_TYPES: Readonly<Record<string, string>> = {
  UTINYINT: 'integer',
  USMALLINT: 'integer',
  UINTEGER: 'bigint',
  UBIGINT: 'decimal(20,0)',
  FLOAT: 'real',
  BLOB: 'varbinary',
  TIME: 'time(6)',
  TIME_NS: 'time(6)',
  TIMESTAMP: 'timestamp(6)',
  TIMESTAMP_S: 'timestamp(6)',
  TIMESTAMP_MS: 'timestamp(6)',
  TIMESTAMP_NS: 'timestamp(6)',
  'TIMESTAMP WITH TIME ZONE': 'timestamp(6) with time zone',
  '"NULL"': 'varchar',
};

const MAX_DIGITS = 38;
const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'BROTLI', 'LZ4_RAW'];
const MAY_HOLD_NANOSECONDS =
  "type = 'INT96' OR logical_type LIKE 'TimestampType(isAdjustedToUTC=1,%NANOS=NanoSeconds%'";

export async function openParquet(file: TextFile): Promise<Source> {
  const duckDb = await openDuckDb(file.signal);
  try {
    return { ...(await readParquet(duckDb, file)), close: async () => duckDb.close() };
  } catch (error) {
    duckDb.close();
    throw error;
  }
}

async function readParquet(duckDb: DuckDb, file: TextFile): Promise<Source> {
  const { absolutePath, path } = file;
  const table = parquetTable(absolutePath);
  const run = (query: string): Promise<DuckDBResultReader> =>
    duckDb.connection.runAndReadAll(query).catch((error: unknown) => Promise.reject(damaged(path, error)));
  const layout = await run(`FROM ${table} LIMIT 0`);
  const rowCount = Number((await run(`SELECT count(*) FROM ${table}`)).value(0, 0));
  const header = { file: path };
  if (layout.columnCount > MAX_COLUMNS) throw tooManyColumns(header);
  // DuckDB would round these to doubles.
  const wide = await run(`SELECT name FROM ${parquetSchema(absolutePath)} WHERE precision > ${MAX_DIGITS}`);
  if (wide.currentRowCount > 0) throw tooManyDigits(path, String(wide.value(0, 0)));
  const codecs = await run(`SELECT DISTINCT compression FROM ${parquetChunks(absolutePath)}`);
  const codec = codecs
    .getRows()
    .flat()
    .map(String)
    .find((name) => !CODECS.includes(name));
  if (codec) throw unsupportedCodec(path, codec);
  const timestamps = await run(`FROM ${parquetSchema(absolutePath)} WHERE ${MAY_HOLD_NANOSECONDS}`);
  if (timestamps.currentRowCount > 0) await refuseNanoseconds(file);
  const columns = layout.columnNames().map((name, index) => ({ name, type: layout.columnType(index) }));
  const texts = columns.map(({ name, type }) => asText(quoteIdentifier(name), type));
  return {
    header,
    columns: columns.map(({ name, type }) => ({ name, type: trinoType(type) })),
    parquet: { absolutePath, signal: file.signal, rows: rowCount },
    async *chunks(onShare): AsyncGenerator<SourceRow[]> {
      let read = 0;
      try {
        for await (const chunk of duckDb.chunks(texts, table)) {
          read += chunk.length;
          onShare?.(read / rowCount);
          yield chunk.map((cells) => ({ cells }));
        }
        if (read !== rowCount) throw new Error(`Only ${read} of its ${rowCount} rows are readable.`);
      } catch (error) {
        throw damaged(path, error);
      }
    },
  };
}

async function refuseNanoseconds(file: TextFile): Promise<void> {
  const { findNanoseconds } = await import('./nanoseconds.ts');
  const found = await findNanoseconds(file).catch((error: unknown) =>
    Promise.reject(damaged(file.path, error)),
  );
  if (!found) return;
  throw new UserError(
    `In row ${found.row}, column ${found.column} holds a time that is finer than the microseconds that ldk loads.`,
    {
      code: 'data-value',
      place: { file: file.path },
      fix: 'Export the timestamps rounded to microseconds, or as text.',
    },
  );
}

function trinoType(type: DuckDBType): string {
  if ('entryNames' in type) {
    const fields = type.entryTypes.map(
      (field, index) => `${quoteIdentifier(type.entryNames[index]?.toLowerCase() ?? '')} ${trinoType(field)}`,
    );
    return `row(${fields.join(', ')})`;
  }
  if ('keyType' in type) return `map(${trinoType(type.keyType)}, ${trinoType(type.valueType)})`;
  if ('valueType' in type) return `array(${trinoType(type.valueType)})`;
  return TRINO_TYPES[String(type)] ?? String(type).toLowerCase();
}

/** Nested values become JSON with text at every leaf, since JSON numbers would round decimals. */
function asText(column: string, type: DuckDBType): string {
  if (String(type) === 'BLOB') return `hex(${column})`;
  const leaves = withTextLeaves(column, type);
  return 'entryNames' in type || 'valueType' in type ? `to_json(${leaves})::VARCHAR` : leaves;
}

function withTextLeaves(value: string, type: DuckDBType): string {
  const each = (list: string, item: DuckDBType): string =>
    `list_transform(${list}, lambda item: ${withTextLeaves('item', item)})`;
  if ('entryNames' in type) {
    const fields = type.entryTypes.map((field, index) => {
      const text = withTextLeaves(`struct_extract_at(${value}, ${index + 1})`, field);
      return `${quoteString(type.entryNames[index] ?? '')}: ${text}`;
    });
    return `if(${value} IS NULL, NULL, {${fields.join(', ')}})`;
  }
  if ('keyType' in type)
    return `map(${each(`map_keys(${value})`, type.keyType)}, ${each(`map_values(${value})`, type.valueType)})`;
  if ('valueType' in type) return each(value, type.valueType);
  const text = `${value}::VARCHAR`;
  if (String(type) !== 'DOUBLE') return text;
  // DuckDB's cast spells a few powers of two, such as 2^81, as twice their value. Its JSON does not.
  return `if(TRY_CAST(${text} AS DOUBLE) = ${value}, ${text}, to_json(${value})::VARCHAR)`;
}

function tooManyDigits(path: string, column: string): UserError {
  return new UserError(
    `Column ${column} is a decimal of more than the ${MAX_DIGITS} digits that Trino holds.`,
    {
      code: 'data-file',
      place: { file: path },
      fix: 'Export it as a narrower decimal, or as text.',
    },
  );
}

function unsupportedCodec(path: string, codec: string): UserError {
  return new UserError(`${path} is compressed with the codec ${codec}, which ldk does not read.`, {
    code: 'data-file',
    place: { file: path },
    fix: `Export it with one of ${CODECS.join(', ')}.`,
  });
}

function damaged(path: string, cause: unknown): unknown {
  if ((cause as Error).name === 'AbortError') return cause;
  return new UserError(`${path} cannot be read as Parquet.`, {
    code: 'data-file',
    place: { file: path },
    details: (cause as Error).message.split('\n', 1),
    fix: 'Export it again. If it is kept in Git LFS, run `git lfs pull`.',
    cause,
  });
}
