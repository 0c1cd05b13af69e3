// The package's public types. This file imports nothing, so that its declarations stand alone.

export interface Cancellable {
  /** Aborting rejects the call with an AbortError, and cancels its statements on the cluster. */
  readonly signal?: AbortSignal | undefined;
}

export interface AttachOptions {
  /** The project's folder, or one inside it. By default the working directory. */
  readonly dir?: string | undefined;
  /** Hears each step and warning that the command line would show. */
  readonly log?: ((line: string) => void) | undefined;
}

export interface StartOptions extends AttachOptions, Cancellable {
  /** With 0 the coordinator does the work, which starts soonest. */
  readonly workers?: number | undefined;
  readonly port?: number | undefined;
  readonly runtime?: 'auto' | 'docker' | 'native' | undefined;
  /** False stops after the fixtures. */
  readonly models?: boolean | undefined;
}

export interface StartedCluster extends Cluster {
  /** The rows that this start left out of time-range models, because their time was NULL or malformed. */
  readonly untimedRows: readonly { readonly model: string; readonly rows: number }[];
}

/** A session on a project's running cluster. It holds nothing open, so it need not be closed. */
export interface Cluster {
  /** For other clients, such as `http://127.0.0.1:18080`. */
  readonly url: string;
  readonly user: string;
  /** Where a name without a catalog is looked for. */
  readonly catalog: string;
  /** The `TRINO_*` variables of `ldk env`, with the password and the certificate if the cluster has a login. */
  variables(): Promise<Record<string, string>>;
  /** Runs one statement, with a value for each `?` in it. */
  query<R = Row>(
    sql: string,
    parameters?: readonly Parameter[],
    options?: Cancellable,
  ): Promise<QueryResult<R>>;
  /** Asks the applied semantic layer. `query` is the query object of REST, such as `{ measures: ['orders.count'] }`. */
  ask<R = Row>(query: object, options?: AskOptions): Promise<Answer<R>>;
  /** Writes all of `data` to `schema.table` or `catalog.schema.table`, or nothing. A new table is created. */
  ingest(table: string, data: Data, options?: IngestOptions): Promise<IngestResult>;
  /** Stops the cluster, for every process that uses it. The data stays. */
  stop(): Promise<void>;
}

/**
 * A value exactly as Trino holds it. BIGINT is a bigint; smaller integers and finite floats are numbers;
 * decimals, dates, times and binary are strings; arrays are arrays; rows and maps are objects.
 */
export type Value =
  null | boolean | number | bigint | string | readonly Value[] | { readonly [key: string]: Value };

export type Row = Record<string, Value>;

export type Parameter = null | boolean | number | bigint | string | Date | Uint8Array | readonly Parameter[];

export interface Column {
  readonly name: string;
  /** As Trino spells it, such as `decimal(9,2)`. */
  readonly type: string;
}

export interface QueryResult<R = Row> {
  readonly columns: readonly Column[];
  readonly rows: R[];
  /** For a statement that changes rows: how many. */
  readonly changed?: number;
}

export interface AskOptions extends Cancellable {
  /** The group whose policies apply, as with `ldk query --as`. */
  readonly as?: string | undefined;
  /** By default the project's, which is usually `prod`. */
  readonly environment?: string | undefined;
}

export interface Answer<R = Row> extends QueryResult<R> {
  /** How many rows there are without the limit and the offset, if the query asked for its `total`. */
  readonly total?: number | undefined;
  readonly warnings: readonly string[];
  /** Those that it was read from, as `model.rollup`. */
  readonly rollups: readonly string[];
}

/** Objects whose keys name the columns, arrays together with the columns' names, or a file. */
export type Data =
  | FileData
  | Items<object>
  | { readonly columns: readonly string[]; readonly rows: Items<readonly unknown[]> };

/** A file, with those options of `ldk ingest` that say how it is written. */
export interface FileData {
  /** Names or globs, relative to the working directory. All their files are one load. */
  readonly file: string | readonly string[];
  readonly format?: 'csv' | 'tsv' | 'json' | 'jsonl' | 'parquet' | 'xlsx' | undefined;
  /** Of a workbook. By default its only visible one with a table. */
  readonly sheet?: string | undefined;
  readonly delimiter?: string | undefined;
  readonly encoding?: string | undefined;
  /** The cells that mean NULL, besides the empty one. */
  readonly naValues?: readonly string[] | undefined;
  /** The line that names the columns, from 1. */
  readonly headerLine?: number | undefined;
  /** How many rows to leave out under the header, such as units. */
  readonly skipFirst?: number | undefined;
  /** How many to leave out at the end, such as totals. */
  readonly skipLast?: number | undefined;
}

export type Items<T> = Iterable<T> | AsyncIterable<T>;

export interface IngestOptions extends Cancellable {
  /** By default `append`. */
  readonly mode?: 'append' | 'replace' | 'upsert' | undefined;
  /** For `upsert`: the columns that identify a row. */
  readonly key?: readonly string[] | undefined;
  /** For a new table: Trino's types by column, such as `{ price: 'decimal(10,2)' }`. The others are inferred. */
  readonly types?: Readonly<Record<string, string>> | undefined;
  /** Whether the text `01/02/2026` has the day or the month first. */
  readonly dateOrder?: 'dmy' | 'mdy' | undefined;
  /** What comes before the decimals in text, which settles `1,234`. */
  readonly decimalMark?: '.' | ',' | undefined;
  /** When ldk cannot tell what an interrupted append did: its id, if it added its rows. */
  readonly committed?: string | undefined;
  /** Or its id, if it added none. */
  readonly notCommitted?: string | undefined;
}

export interface IngestResult {
  readonly rows: number;
  readonly created: boolean;
  /** An interrupted append had committed these rows, so this one added none. */
  readonly alreadyLoaded: boolean;
  /** Those that the data filled, with the table's types. */
  readonly columns: readonly Column[];
}

/** A fault of the project, the data, the SQL or the cluster. */
export interface LdkError extends Error {
  /** Stable between releases, such as `audit-failed`. The manual lists them. */
  readonly code: string;
  /** What to do about it. */
  readonly fix: string;
  readonly place: { readonly file: string; readonly line?: number; readonly column?: number } | undefined;
  readonly details: readonly string[];
  /** Where Trino rejected a statement: its name for the fault, such as TABLE_NOT_FOUND. */
  readonly errorName?: string;
}
