import type { DuckDBConnection } from '@duckdb/node-api';
import { quoteString } from '../../core/sql/quote.ts';

type TextRow = (string | null)[];

/** A private in-memory DuckDB for reading or writing Parquet. */
export interface DuckDb {
  readonly connection: DuckDBConnection;
  /** Streams a query whose columns are all VARCHAR. A failure midway only ends it early: count the rows. */
  chunks(query: string): AsyncIterable<TextRow[]>;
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
    async *chunks(query) {
      for await (const chunk of await connection.stream(query)) {
        signal?.throwIfAborted();
        yield chunk.getRows() as TextRow[];
      }
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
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
