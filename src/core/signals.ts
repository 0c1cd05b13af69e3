import { setImmediate } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

let listener: (() => void) | undefined;

/** For the command line alone: the library leaves signals to its host. */
export function onStopSignal(stop: () => void): void {
  listener = stop;
  for (const signal of SIGNALS) process.on(signal, stop);
}

/** An ordinary exit waits for Node's threads, one of which may be stuck on a pipe or in DuckDB. A shell sees 130. */
export function exitAsInterrupted(): never {
  process.once('exit', () => process.removeAllListeners('SIGINT').kill(process.pid, 'SIGINT'));
  process.exit();
}

/**
 * For a computation whose length the user's files decide. No listener can run until it ends, so meanwhile there is
 * none, and a signal ends the process by itself.
 */
export async function killable<T>(compute: () => T): Promise<T> {
  const stop = listener;
  if (!stop) return compute();
  // A signal that has arrived, but is not yet delivered, would go with the listener.
  await setImmediate();
  for (const signal of SIGNALS) process.off(signal, stop);
  try {
    return compute();
  } finally {
    onStopSignal(stop);
  }
}
