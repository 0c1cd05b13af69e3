import type { DuckDBConnection, DuckDBValue } from '@duckdb/node-api';
import { quoteString } from '../../core/sql/quote.ts';

type TextRow = (string | null)[];

/** For many cells in one value. Text seldom holds them. */
export const CELL_MARK = '\x1f';
export const NULL_MARK = '\x1e';

/** A row group can be sized in bytes only so. With one thread the rows keep their order all the same. */
export const ALLOW_SIZED_ROW_GROUPS = 'SET preserve_insertion_order = false';

/** An option of COPY. A column's dictionary would take -0.0 and 0.0 for one value. */
export const KEEP_SIGNED_ZEROS = 'DICTIONARY_SIZE_LIMIT 0';

/** A private in-memory DuckDB for reading or writing Parquet. */
export interface DuckDb {
  readonly connection: DuckDBConnection;
  /** All the rows of the last statement. The signal interrupts it. */
  read(statements: string): Promise<DuckDBValue[][]>;
  /** Streams these VARCHAR expressions over a relation. A failure midway only ends it early: count the rows. */
  chunks(cells: readonly string[], relation: string): AsyncIterable<TextRow[]>;
  close(): void;
}

export async function openDuckDb(signal?: AbortSignal): Promise<DuckDb> {
  const { DuckDBInstance } = await import('../../core/duckdb-instance.ts');
  const instance = await DuckDBInstance.create(':memory:', {
    // More threads would read ahead of a slower consumer, and hold what they read.
    threads: '1',
    // Otherwise it keeps what it has freed.
    allocator_flush_threshold: '1MB',
    allocator_bulk_deallocation_flush_threshold: '1MB',
    autoinstall_known_extensions: 'false',
    temp_directory: '',
  });
  const connection = await instance.connect();
  await connection.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'");
  return {
    connection,
    async read(statements) {
      const interrupt = (): void => connection.interrupt();
      signal?.throwIfAborted();
      signal?.addEventListener('abort', interrupt);
      try {
        return (await connection.runAndReadAll(statements)).getRows();
      } catch (error) {
        throw signal?.aborted ? signal.reason : error;
      } finally {
        signal?.removeEventListener('abort', interrupt);
      }
    },
    async *chunks(cells, relation) {
      for await (const chunk of await connection.stream(selectLines(cells, relation))) {
        signal?.throwIfAborted();
        yield (chunk.getColumnValues(0) as string[]).map(cellsOfLine);
      }
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** Fetching a value costs far more than cutting it up, so each row is one: its marked cells, or else JSON. */
function selectLines(cells: readonly string[], relation: string): string {
  const names = cells.map((_, index) => `c${index}`);
  const marked = names.map((name) => `'${CELL_MARK}', coalesce(${name}, '${NULL_MARK}')`);
  const clashes = names.map((name) => `contains(${name}, '${CELL_MARK}') OR ${name} = '${NULL_MARK}'`);
  return `SELECT CASE WHEN ${clashes.join(' OR ')} THEN json_array(${names})::VARCHAR ELSE concat(${marked}) END
FROM (SELECT ${cells} FROM ${relation}) AS texts(${names})`;
}

function cellsOfLine(line: string): TextRow {
  if (!line.startsWith(CELL_MARK)) return JSON.parse(line);
  const cells: TextRow = [];
  for (let at = 1; at <= line.length; ) {
    const next = line.indexOf(CELL_MARK, at);
    const end = next === -1 ? line.length : next;
    const cell = line.slice(at, end);
    cells.push(cell === NULL_MARK ? null : cell);
    at = end + 1;
  }
  return cells;
}

/** SQL for the rows of one Parquet file. A folder named like `day=1` adds no column. */
export function parquetTable(path: string): string {
  return `read_parquet(${quoteString(escapeGlob(path))}, hive_partitioning = false)`;
}

/** SQL for its columns and their parts, as the file describes them. */
export function parquetSchema(path: string): string {
  return `parquet_schema(${quoteString(escapeGlob(path))})`;
}

/** SQL for how each column of each row group is stored. */
export function parquetChunks(path: string): string {
  return `parquet_metadata(${quoteString(escapeGlob(path))})`;
}

/** DuckDB reads every path as a pattern. */
export function escapeGlob(path: string): string {
  return path.replace(/[*?[]/g, '[$&]');
}
