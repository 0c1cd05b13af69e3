import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLockConflict } from '../engine/state/duckdb-file.ts';
import { openState } from '../engine/state/open-state.ts';
import type { State, StateStore } from '../engine/state/state-store.ts';
import type { Config } from '../project/config/config.ts';
import { refuseAs } from './refusal.ts';

/** The file stays closed this long between two uses, so that a command that waits for it always gets in. */
const REST_MS = 50;
/** Each try waits for five seconds. A plan lets go of the file far more often, unless the machine is starved. */
const TRIES = 4;

/** State for a process that lives beside the commands that change it. */
interface StateFollower {
  /** Has all that was written before the call. The same object until the file changes. */
  read(): Promise<State>;
  /** Uses take turns, and the file is closed after each. `work` must not call `read`. */
  withStore<T>(work: (store: StateStore) => Promise<T>): Promise<T>;
  /** Resolves once the file is closed. */
  idle(): Promise<void>;
}

export function followState(config: Config): StateFollower {
  // A second DuckDB instance in this process would silently take the first one's lock away.
  const store = openState(config);
  let queue: Promise<void> = Promise.resolve();
  let known: { stamp: string; state: State } | undefined;
  let reading: Promise<State> | undefined;

  const withStore: StateFollower['withStore'] = (work) => {
    const result = queue.then(() => patiently(() => work(store)).finally(() => store.close()));
    const rest = (): Promise<void> => sleep(REST_MS);
    queue = result.then(rest, rest);
    return result;
  };
  const refresh = async (): Promise<State> => {
    // Taken first, so that a write during the wait for the file costs another read rather than going unseen.
    const stamp = stampOf(config.statePath);
    known = { stamp, state: await store.read() };
    // Later callers cannot share this read: once the file is closed, it may change again.
    reading = undefined;
    return known.state;
  };
  return {
    async read() {
      if (known?.stamp === stampOf(config.statePath)) return known.state;
      reading ??= withStore(refresh).catch((error: unknown) => {
        reading = undefined;
        return refuseAs('STATE_UNAVAILABLE')(error);
      });
      return reading;
    },
    withStore,
    idle: () => queue,
  };
}

async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === TRIES || !isLockConflict(error)) throw error;
    }
  }
}

/** Changes with each commit, which DuckDB appends to its log, and when the file is replaced or removed. */
function stampOf(path: string): string {
  return [path, `${path}.wal`]
    .map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino}:${stats.size}:${stats.ctimeNs}`)
    .join();
}
