import { readFile } from 'node:fs/promises';
import { poll } from '../../core/poll.ts';

const POLL_MS = 25;
const DEADLINE_MS = 10_000;

/** A pid is reused once its process ends, so it counts only together with an argument unique to the node. */
export interface MarkedProcess {
  readonly pid: number;
  readonly mark: string;
  /** What asks it to end, if not SIGTERM. */
  readonly stopSignal?: NodeJS.Signals | undefined;
}

export async function isRunning({ pid, mark }: MarkedProcess): Promise<boolean> {
  return (await commandLine(pid)).includes(mark);
}

/** Linux reports a spawn a moment before it shows the command line. Until then, the process would pass for dead. */
export async function awaitStart(target: MarkedProcess): Promise<void> {
  await poll(async () => (await isRunning(target)) || hasEnded(target.pid), {
    everyMs: POLL_MS,
    timeoutMs: DEADLINE_MS,
  });
}

/** Gives the process `graceMs` to end by itself, and returns once it has let go of its ports. */
export async function endProcess(target: MarkedProcess, graceMs: number): Promise<void> {
  if (graceMs > 0) await signalAndWait(target, target.stopSignal ?? 'SIGTERM', graceMs);
  await signalAndWait(target, 'SIGKILL', DEADLINE_MS);
}

async function signalAndWait(target: MarkedProcess, signal: NodeJS.Signals, waitMs: number): Promise<void> {
  if (!(await isRunning(target))) return;
  try {
    process.kill(target.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
  await poll(() => hasEnded(target.pid), { everyMs: POLL_MS, timeoutMs: waitMs });
}

/** Linux empties the command line at once, while the last of the threads still holds the sockets. */
async function hasEnded(pid: number): Promise<boolean> {
  if (process.platform !== 'linux') return /^$|<defunct>/.test(await commandLine(pid));
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return status === '' || (/^State:\s+Z/m.test(status) && /^Threads:\s+1$/m.test(status));
}

async function commandLine(pid: number): Promise<string> {
  if (process.platform === 'linux') return readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
  const { execa } = await import('execa');
  return (await execa('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { reject: false })).stdout;
}
