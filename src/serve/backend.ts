import { runningNodes } from '../cluster/running-nodes.ts';
import { QueryError } from '../core/trino/query-error.ts';
import type { Trino } from '../core/trino/trino.ts';
import { PROD } from '../engine/names.ts';
import { type Published, publishedOf } from '../engine/published.ts';
import { type Compiled, compileForTables } from '../engine/semantic-reads.ts';
import type { TableSnapshot } from '../engine/state/records.ts';
import type { State, StateStore } from '../engine/state/state-store.ts';
import { hasSameRows, type SnapshotReader } from '../engine/warehouse/iceberg-snapshots.ts';
import { requireViewsInPlace } from '../engine/warehouse/view-drift.ts';
import { icebergSnapshotId } from '../engine/warehouse/warehouse.ts';
import type { Config } from '../project/config/config.ts';
import { loadEnvironment } from '../project/config/environment.ts';
import { type Answer, answerQuery } from '../semantic/answer.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import { type CatalogReader, liveReader } from '../workflows/catalog/search.ts';
import { layerFor } from '../workflows/viewer.ts';
import { boundedTrino } from './bounded-trino.ts';
import { type LinkOptions, linkCluster } from './cluster-link.ts';
import { knownSnapshots } from './known-snapshots.ts';
import { queryQueue, queryTimeoutMs } from './query-queue.ts';
import { Refusal, refuseAs } from './refusal.ts';
import { followState } from './state-follower.ts';

/** A burst of queries shares one look at the views. */
const VIEWS_TRUST_MS = 1_000;
/** A query is submitted only after a look at its tables' snapshots. */
const LOOK_TIMEOUT_MS = 5_000;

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
  /** Gives `compile` the layer without any rollup that a write has outdated. */
  compile<C extends Compiled>(current: Current, compile: (layer: SemanticLayer) => C): Promise<C>;
  readonly snapshotOf: SnapshotReader;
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
  const looks = queryQueue(Math.min(timeoutMs, LOOK_TIMEOUT_MS));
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
  const checkViews = async (trino: Trino): Promise<void> => {
    if (Date.now() - viewsSeenAt < VIEWS_TRUST_MS) return;
    await requireViewsInPlace(trino, follower.read, environment).catch((error: unknown) => {
      if (error instanceof Refusal || error instanceof QueryError) throw error;
      refuseAs('STATE_UNAVAILABLE')(error);
    });
    viewsSeenAt = Date.now();
  };
  // The work only reads, so it need not wait for the check. A changed view is the cause of whatever else fails.
  const checked = async <T>(trino: Trino, work: (trino: Trino) => Promise<T>): Promise<T> => {
    const [views, result] = [checkViews(trino), work(trino)];
    await Promise.allSettled([views, result]);
    await views;
    return result;
  };
  const run: Backend['run'] = (work, signal) =>
    queue.run((own) => onCluster(own, (trino) => checked(boundedTrino(trino), work)), signal);
  // If it fails, the query uses no rollup and no kept result, and itself reports what is wrong with the cluster.
  const look = async <T>(work: (trino: Trino) => Promise<T>): Promise<T | undefined> => {
    try {
      return await looks.run((own) => onCluster(own, work));
    } catch {
      return undefined;
    }
  };
  const snapshotOf = knownSnapshots(config.root, (table) => look((trino) => icebergSnapshotId(trino, table)));
  const isSame = async (snapshot: TableSnapshot): Promise<boolean> =>
    (await snapshotOf(snapshot.table)) === snapshot.id ||
    !!(await look((trino) => hasSameRows(trino, snapshot)));
  const compile: Backend['compile'] = async ({ layer, state }, work) => {
    const nodes = await runningNodes(config.root)();
    return compileForTables({ config, state, nodes, hasSameRows: isSame }, layer, work);
  };
  const ask = async (seen: Current, query: SemanticQuery, signal?: AbortSignal): Promise<Answer> => {
    const compiled = await compile(seen, (layer) => compileQuery(layer, query, { now: Date.now() }));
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
    compile,
    snapshotOf,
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
      await Promise.all([queue.close(), scans.close(), looks.close()]);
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
