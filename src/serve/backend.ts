import { QueryError } from '../core/trino/query-error.ts';
import type { Trino } from '../core/trino/trino.ts';
import { PROD } from '../engine/names.ts';
import { type Published, publishedOf } from '../engine/published.ts';
import type { State, StateStore } from '../engine/state/state-store.ts';
import { requireViewsInPlace } from '../engine/warehouse/view-drift.ts';
import type { Config } from '../project/config/config.ts';
import { loadEnvironment } from '../project/config/environment.ts';
import { type Answer, answerQuery } from '../semantic/answer.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import { type CatalogReader, liveReader } from '../workflows/catalog/search.ts';
import { layerFor } from '../workflows/viewer.ts';
import { boundedTrino } from './bounded-trino.ts';
import { type LinkOptions, linkCluster } from './cluster-link.ts';
import { queryQueue, queryTimeoutMs } from './query-queue.ts';
import { Refusal, refuseAs } from './refusal.ts';
import { followState } from './state-follower.ts';

/** A burst of queries shares one look at the views. */
const VIEWS_TRUST_MS = 1_000;

/** What the last plan published. It is the same object until state changes. */
export interface Current extends Published {
  readonly state: State;
}

/** What every interface is an adapter over. It works while the cluster is down, apart from its queries. */
export interface Backend {
  readonly config: Config;
  readonly environment: string;
  /** The name that `as` was given. Such a client gets no rows but through the semantic layer. */
  readonly askedAs?: string | undefined;
  /** The same backend for a client that names this group, or none. Its layer follows that group's policies. */
  as(name: string | undefined): Backend;
  /** Cheap, and the same object until state changes. */
  state(): Promise<State>;
  /** Cheap, and follows new plans. None before the first. */
  published(): Promise<Current | undefined>;
  /** The same, but before the first plan it fails with the `Refusal` NO_PLAN. */
  current(): Promise<Current>;
  /** Uses take turns, and the file is closed after each. `work` must not call `current`. */
  withStore<T>(work: (store: StateStore) => Promise<T>): Promise<T>;
  ask(query: SemanticQuery, signal?: AbortSignal): Promise<Answer>;
  /** Runs `work` in its turn, under the time-out and the limit on a result's size. */
  run<T>(work: (trino: Trino) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Reads the cluster's catalogs. Its scans have their own queue, so that one which hangs holds up no query. */
  catalogReader(signal?: AbortSignal): CatalogReader;
  /** Cancels the queries that still run. */
  close(): Promise<void>;
}

/** Opens nothing yet. */
export function openBackend(config: Config, environment: string, options: LinkOptions = {}): Backend {
  const timeoutMs = queryTimeoutMs(loadEnvironment(config.root));
  const [queue, scans] = [queryQueue(timeoutMs), queryQueue(timeoutMs)];
  const onCluster = linkCluster(config, options);
  const follower = followState(config);
  let latest: Current | undefined;

  const published = async (): Promise<Current | undefined> => {
    const state = await follower.read();
    if (latest?.state === state) return latest;
    const found = publishedOf(state, environment);
    latest = found && { ...found, state };
    return latest;
  };
  const current = async (): Promise<Current> => (await published()) ?? refuseUnplanned(environment);
  let viewsSeenAt = Number.NEGATIVE_INFINITY;
  const checked = async (trino: Trino): Promise<Trino> => {
    if (Date.now() - viewsSeenAt < VIEWS_TRUST_MS) return trino;
    await requireViewsInPlace(trino, follower.read, environment).catch((error: unknown) => {
      if (error instanceof Refusal || error instanceof QueryError) throw error;
      refuseAs('STATE_UNAVAILABLE')(error);
    });
    viewsSeenAt = Date.now();
    return trino;
  };
  const run: Backend['run'] = (work, signal) =>
    queue.run((own) => onCluster(own, (trino) => checked(boundedTrino(trino)).then(work)), signal);
  const ask = async ({ layer }: Current, query: SemanticQuery, signal?: AbortSignal): Promise<Answer> => {
    const compiled = compileQuery(layer, query, { now: Date.now() });
    return run((trino) => answerQuery(trino, compiled), signal);
  };
  const backend: Backend = {
    config,
    environment,
    as(askedAs) {
      const seen = async (): Promise<Current> => {
        const found = await current();
        return { ...found, layer: await layerFor(config, found.layer, askedAs) };
      };
      return { ...backend, askedAs, current: seen, ask: async (...asked) => ask(await seen(), ...asked) };
    },
    state: follower.read,
    published,
    current,
    withStore: follower.withStore,
    ask: async (...asked) => ask(await current(), ...asked),
    run,
    catalogReader(signal) {
      const read = <T>(own: AbortSignal, work: (reader: CatalogReader) => Promise<T>): Promise<T> =>
        onCluster(own, (trino) => work(liveReader(trino, { signal: own })), { trinoOnly: true }).catch(
          refuseAs('CLUSTER_UNAVAILABLE'),
        );
      return {
        catalogs: () => queue.run((own) => read(own, (reader) => reader.catalogs()), signal),
        scan: (scope) => scans.run((own) => read(own, (reader) => reader.scan(scope)), signal),
      };
    },
    async close() {
      await Promise.all([queue.close(), scans.close()]);
      await follower.idle();
    },
  };
  return backend;
}

function refuseUnplanned(environment: string): never {
  throw new Refusal(
    'NO_PLAN',
    `No plan has been applied to the environment ${environment}.`,
    `Run \`ldk ${environment === PROD ? 'up' : `plan ${environment}`}\`. The server need not be restarted.`,
  );
}
