import type { Sql } from '../sql/fragment.ts';
import type { Column } from '../sql/names.ts';

/**
 * A value exactly as Trino holds it. BIGINT is a bigint; smaller integers and finite floats are numbers;
 * decimals, dates, times and binary are strings; arrays are arrays; rows and maps are objects.
 */
export type Value =
  null | boolean | number | bigint | string | readonly Value[] | { readonly [key: string]: Value };

export type Row = readonly Value[];

export interface Result {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** Set for statements that change something, such as "INSERT". */
  readonly updateType?: string;
  readonly updateCount?: bigint;
}

/** The totals that come with each of Trino's replies. An older release leaves some out. */
export interface StatementStats {
  readonly elapsedTimeMillis?: number;
  readonly cpuTimeMillis?: number;
  readonly processedRows?: number;
  readonly physicalInputBytes?: number;
  readonly internalNetworkInputBytes?: number;
  readonly spilledBytes?: number;
  readonly peakMemoryBytes?: number;
}

export interface RunningStatement {
  readonly queryId: string;
  /** To its page in Trino's web UI. */
  readonly link: string;
  readonly stats: StatementStats;
}

/** A statement that Trino finished or failed. */
export interface EndedStatement {
  readonly stats: StatementStats;
  /** Fetches the coordinator's account of its stages and operators, as JSON, which it keeps for a short time. */
  queryInfo(): Promise<string>;
}

export interface SessionSettings {
  readonly catalog?: string | undefined;
  readonly schema?: string | undefined;
  readonly properties?: Readonly<Record<string, string>> | undefined;
  /** Shown in `system.runtime.queries`, which is how a later command finds this one's statements. */
  readonly source?: string | undefined;
  /** Hears each statement's id. Trino starts the statement only after this has resolved. */
  readonly onAccepted?: (queryId: string) => Promise<void>;
  /** Hears each of Trino's replies, which come about once a second. */
  readonly onReply?: (statement: RunningStatement) => void;
  readonly onEnded?: (statement: EndedStatement) => void;
  /** Aborting cancels running statements on the server. `null` lifts an inherited signal, for clean-up. */
  readonly signal?: AbortSignal | null;
}

/** One session on one cluster. Statements may run concurrently. A rejected one throws `QueryError`. */
export interface Trino {
  query(statement: Sql | string): Promise<Result>;
  /** The same result, a page at a time. Leaving the loop early cancels the statement. */
  stream(statement: Sql | string): AsyncIterable<Result>;
  /** A new session with these settings over this one's. */
  withSession(settings: SessionSettings): Trino;
}
