import type { UserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';
import type { RunningNodes } from '../core/running-nodes.ts';
import type { Trino } from '../core/trino/trino.ts';
import type { Uploads } from '../core/uploads.ts';
import type { Config } from '../project/config/config.ts';
import type { RunLog } from './run-log.ts';
import type { StateStore } from './state/state-store.ts';

/** The outside systems that the engine works with. */
export interface Workspace {
  readonly config: Config;
  /** On another cluster, the id to take if its state has none yet. */
  readonly projectId: string;
  readonly trino: Trino;
  readonly store: StateStore;
  readonly progress: Progress;
  /** Stops the user's Python. `trino` has its own. */
  readonly signal?: AbortSignal | undefined;
  /** The quick way in for seeds and fixtures. Only the local cluster has one. */
  readonly uploads?: Uploads | undefined;
  /** Known of the local cluster only. */
  readonly workerHeapMb?: (() => Promise<number | undefined>) | undefined;
  readonly nodes?: (() => Promise<RunningNodes>) | undefined;
  /** Present in a command that the run history records. */
  readonly runLog?: RunLog;
  /** Present in a command that keeps going past the models that fail. */
  readonly onModelFailure?: (key: string, error: UserError) => void;
  /** Absent on the local cluster. */
  readonly remote?: Remote | undefined;
}

/** A cluster that is not ldk's, where nothing is written until the user agrees. */
export interface Remote {
  readonly url: string;
  /** Aborted when the command must stop. */
  readonly signal: AbortSignal;
  /** Asks whether to do `action`, such as "Apply this plan", naming the host. */
  ask(action: string): Promise<boolean>;
  /** Returns once the user has agreed to that or to a general question. A no is thrown. */
  permit(): Promise<void>;
}
