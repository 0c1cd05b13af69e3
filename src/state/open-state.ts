import type { Config } from '../project/config.ts';
import { duckDbState } from './duckdb-state.ts';
import type { StateStore } from './state-store.ts';

/** The state of the gateway in use. Nothing is opened until it is read or written. */
export function openState(config: Config): StateStore {
  return duckDbState(config.statePath);
}
