import type { LockRequest } from '../../core/lock.ts';
import { type Progress, silentProgress } from '../../core/progress.ts';
import type { AttachOptions, Cancellable } from './api.ts';

/** Test files that run side by side all call `start`, and must wait for the first one's download and boot. */
const LOCK_WAIT_MS = 30 * 60_000;

/** What a command gets from its terminal, a call gets from its options. */
export function taskFor({ log, signal }: AttachOptions & Cancellable): Omit<LockRequest, 'command'> {
  return {
    progress: log ? progressTo(log) : silentProgress,
    signal: signal ?? new AbortController().signal,
    waitMs: LOCK_WAIT_MS,
  };
}

function progressTo(log: (line: string) => void): Progress {
  return {
    step(title, work) {
      log(title);
      return silentProgress.step(title, work);
    },
    note: log,
    warn: (message) => log(`Warning: ${message}`),
  };
}
