import type { Progress } from '../progress.ts';
import type { Config } from '../project/config.ts';
import type { StateStore } from '../state/state-store.ts';
import type { Trino } from '../trino/trino.ts';
import type { Journal } from './journal.ts';

/** The outside systems that the engine works with. */
export interface Workspace {
  readonly config: Config;
  readonly projectId: string;
  readonly trino: Trino;
  readonly store: StateStore;
  readonly progress: Progress;
  /** Present in a command that the run history records. */
  readonly journal?: Journal;
}
