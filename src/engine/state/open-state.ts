import { type LockRequest, withFileLock, withLock } from '../../core/lock.ts';
import { makeStateFolderFor } from '../../core/state-folder.ts';
import type { Config } from '../../project/config/config.ts';
import { stateLocation } from '../../project/config/state-location.ts';
import { duckDbState } from './duckdb-state.ts';
import { gatewayState } from './gateway-state.ts';
import { postgresState, withPostgresLock } from './postgres-state.ts';
import type { StateStore } from './state-store.ts';

/** The state of the gateway in use. Nothing is opened until it is read or written. */
export function openState(config: Config): StateStore {
  const location = stateLocation(config);
  if (location.type === 'postgres') return gatewayState(postgresState(location));
  const store = duckDbState(location.path, location.schema);
  return config.remote ? gatewayState(store, { isFile: true }) : store;
}

/** Opens it for `work`, and takes no lock. */
export async function withStore<T>(config: Config, work: (store: StateStore) => Promise<T>): Promise<T> {
  const store = openState(config);
  return work(store).finally(() => store.close());
}

/** Runs `work` as the only writer of that state. It must stop when `lost` is aborted. */
export async function withLockedState<T>(
  config: Config,
  request: LockRequest,
  work: (store: StateStore, lost: AbortSignal) => Promise<T>,
): Promise<T> {
  const location = stateLocation(config);
  if (location.type === 'postgres')
    return withPostgresLock(location, request, (store, lost) => work(gatewayState(store), lost));
  const { path, schema } = location;
  await makeStateFolderFor(config.root, path);
  // A file's lock lasts as long as the process.
  const locked = (): Promise<T> => withStore(config, (store) => work(store, new AbortController().signal));
  return config.remote
    ? withFileLock(`${path}.${schema}.lock`, "This gateway's state", request, locked)
    : withLock(config.root, request, locked);
}
