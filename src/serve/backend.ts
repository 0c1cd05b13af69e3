import type { Config } from '../project/config.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import type { Role } from '../semantic/members.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import type { Column } from '../sql/names.ts';
import type { Release } from '../state/records.ts';
import type { State, StateStore } from '../state/state-store.ts';
import type { Row, Trino } from '../trino/trino.ts';

/** What the last plan published. It is the same object until state changes. */
export interface Current {
  readonly layer: SemanticLayer;
  readonly release: Release;
  readonly version: string;
  readonly state: State;
}

interface Answer {
  readonly columns: readonly (Column & { readonly member: string; readonly role: Role })[];
  readonly rows: readonly Row[];
  readonly total?: bigint | undefined;
}

/** What every interface is an adapter over. It works while the cluster is down, apart from its queries. */
export interface Backend {
  readonly config: Config;
  readonly environment: string;
  /** Cheap, and follows new plans. Before the first, it fails with the `Refusal` NO_PLAN. */
  current(): Promise<Current>;
  /** Uses take turns, and the file is closed after each. `work` must not call `current`. */
  withStore<T>(work: (store: StateStore) => Promise<T>): Promise<T>;
  ask(query: SemanticQuery, signal?: AbortSignal): Promise<Answer>;
  /** Runs `work` in its turn, under the time-out and the limit on a result's size. */
  run<T>(work: (trino: Trino) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Where the cluster last listened. None before the first `up`. */
  trinoUrl(): Promise<string | undefined>;
  /** Cancels the queries that still run. */
  close(): Promise<void>;
}
