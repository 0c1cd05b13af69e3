import { UserError } from '../core/errors.ts';
import type { Environment } from '../project/config/environment.ts';
import { Refusal } from './refusal.ts';

const TIMEOUT_VARIABLE = 'VULCAN_API_QUERY_TIMEOUT';
const DEFAULT_TIMEOUT_S = 300;
const MAX_TIMEOUT_S = 86_400;
export const MAX_RUNNING = 8;
export const MAX_WAITING = 200;

type Work<T> = (signal: AbortSignal) => Promise<T>;

/** Runs a few queries at a time, and ends each at the time-out, which counts its wait too. */
interface QueryQueue {
  /** Throws at once, not through the promise, when there is no room. */
  run<T>(work: Work<T>, signal?: AbortSignal): Promise<T>;
  /** Cancels every query, and waits until Trino has been told. */
  close(): Promise<void>;
}

export function queryTimeoutMs(variables: Environment): number {
  const written = variables[TIMEOUT_VARIABLE]?.trim() || String(DEFAULT_TIMEOUT_S);
  const seconds = Number(/^(\d+(?:\.\d+)?)s?$/.exec(written)?.[1]);
  if (seconds > 0 && seconds <= MAX_TIMEOUT_S) return Math.ceil(seconds * 1000);
  throw new UserError(`${TIMEOUT_VARIABLE} is '${written}', which is not a time-out.`, {
    code: 'usage',
    fix: `Set it to a number of seconds above 0 and up to ${MAX_TIMEOUT_S}, such as ${DEFAULT_TIMEOUT_S}.`,
    exitCode: 2,
  });
}

export function queryQueue(timeoutMs: number): QueryQueue {
  const open = new Map<AbortController, Promise<unknown>>();
  const waiting = new Set<() => void>();
  let running = 0;
  let closed = false;

  const takeTurn = (signal: AbortSignal): Promise<void> =>
    new Promise((resolve, reject) => {
      const start = (): void => {
        waiting.delete(start);
        running += 1;
        resolve();
      };
      if (running < MAX_RUNNING) return start();
      waiting.add(start);
      signal.addEventListener('abort', () => waiting.delete(start) && reject(signal.reason));
    });
  const inTurn = async <T>(work: Work<T>, signal: AbortSignal): Promise<T> => {
    signal.throwIfAborted();
    await takeTurn(signal);
    try {
      return await work(signal);
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      running -= 1;
      const [next] = waiting;
      next?.();
    }
  };
  return {
    run(work, signal) {
      if (closed) throw stopping();
      if (waiting.size >= MAX_WAITING) throw tooMany();
      const control = new AbortController();
      const cancel = (): void => control.abort(cancelled());
      const timer = setTimeout(() => control.abort(timedOut(timeoutMs)), timeoutMs);
      // Not `AbortSignal.any`, which grows a long-lived signal with each use.
      signal?.addEventListener('abort', cancel);
      if (signal?.aborted) cancel();
      const result = inTurn(work, control.signal).finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        open.delete(control);
      });
      open.set(control, result);
      return result;
    },
    async close() {
      closed = true;
      for (const control of open.keys()) control.abort(stopping());
      await Promise.allSettled(open.values());
    },
  };
}

function tooMany(): Refusal {
  return new Refusal(
    'TOO_MANY_QUERIES',
    `${MAX_RUNNING} queries are running and ${MAX_WAITING} are waiting.`,
    'Send this one again when some have ended.',
  );
}

function timedOut(timeoutMs: number): Refusal {
  return new Refusal(
    'TIMEOUT',
    `The query timed out after ${timeoutMs / 1000} s, and was cancelled on Trino.`,
    `Ask for less, or start the server with more seconds in ${TIMEOUT_VARIABLE}.`,
  );
}

function cancelled(): Refusal {
  return new Refusal('CANCELLED', 'The query was cancelled.', 'Send it again.');
}

function stopping(): Refusal {
  return new Refusal('CANCELLED', 'The server is stopping.', 'Start it again, then send the query again.');
}
