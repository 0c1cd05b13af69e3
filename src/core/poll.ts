import { setTimeout as sleep } from 'node:timers/promises';

interface Polling<T> {
  /** By default, until the reading is truthy. */
  readonly until?: (reading: T) => boolean;
  readonly everyMs: number | (() => number);
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** Reads at once and then at intervals. Gives the last reading even on a time-out, so that the caller can report it. */
export async function poll<T>(
  read: () => Promise<T>,
  { until = Boolean, everyMs, timeoutMs, signal }: Polling<T>,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const reading = await read();
    if (until(reading) || Date.now() > deadline) return reading;
    await sleep(typeof everyMs === 'number' ? everyMs : everyMs(), undefined, { signal });
  }
}
