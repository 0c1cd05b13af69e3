import type { Progress, Step } from '../../core/progress.ts';
import { paintStatus } from './colour.ts';
import { printableMessage } from './printable.ts';

/** Without a terminal, a step that takes long still shows a sign of life this often. */
const HEARTBEAT_MS = 10_000;

/** Ends the drawing of the step that is under way, but not its work. */
let stopDrawing: (() => Promise<unknown>) | undefined;

let showInStep: ((line: string) => void) | undefined;

/** For a question in the middle of a step, which listr2 would draw over. */
export async function freeTerminal(): Promise<void> {
  await stopDrawing?.();
}

/** A line that cannot wait for the end of the step. */
export async function announce(message: string): Promise<void> {
  await freeTerminal();
  process.stderr.write(`${printableMessage(message)}\n`);
}

/** Progress on standard error: listr2 tasks when `live`, otherwise one plain line for each step. */
export function terminalProgress({ live }: { readonly live: boolean }): Progress {
  // listr2 redraws its own lines, so notes made during a step are printed at its end. Until then it shows the latest.
  let heldLines: string[] | undefined;
  const print = (line: string): void => {
    heldLines?.push(line);
    if (heldLines) showInStep?.(line);
    else process.stderr.write(`${line}\n`);
  };
  return {
    note: print,
    warn: (message) => print(`${paintStatus('yellow', 'Warning:')} ${printableMessage(message)}`),
    async step(title, work) {
      if (!live) return plainStep(title, work, print);
      const held: string[] = [];
      heldLines = held;
      try {
        return await liveStep(title, work);
      } finally {
        heldLines = undefined;
        held.forEach(print);
      }
    },
  };
}

async function plainStep<T>(
  title: string,
  work: (step: Step) => Promise<T>,
  print: (line: string) => void,
): Promise<T> {
  const started = Date.now();
  let detail = '';
  const line = (mark: string): string => `${mark} ${caption(title, detail)}${elapsed(started)}`;
  const heartbeat = setInterval(() => print(line('…')), HEARTBEAT_MS).unref();
  try {
    const result = await work({ update: (latest) => (detail = latest) });
    print(line('✔'));
    return result;
  } catch (error) {
    print(line('✖'));
    throw error;
  } finally {
    clearInterval(heartbeat);
  }
}

async function liveStep<T>(title: string, work: (step: Step) => Promise<T>): Promise<T> {
  const { Listr, ListrLogger, ProcessOutput } = await import('listr2');
  const started = Date.now();
  const processOutput = new ProcessOutput(process.stderr, process.stderr, { leaveEmptyLine: false });
  const logger = new ListrLogger({ processOutput });
  let result!: Promise<T>;
  const task = async (
    _context: unknown,
    shown: { title: string; output: string; skip(): void },
  ): Promise<void> => {
    showInStep = (line) => (shown.output = line);
    let detail = '';
    result = work({
      update(latest) {
        detail = latest;
        shown.title = caption(title, detail);
      },
    });
    await new Promise((resolve, reject) => {
      stopDrawing = () => {
        resolve(shown.skip());
        return drawing;
      };
      result.finally(() => (shown.title = caption(title, detail) + elapsed(started))).then(resolve, reject);
    });
  };
  const drawing: Promise<unknown> = new Listr([{ title, task }], {
    exitOnError: false,
    forceTTY: true,
    registerSignalListeners: false,
    rendererOptions: { logger, showErrorMessage: false, formatOutput: 'truncate' },
  }).run();
  await drawing;
  stopDrawing = undefined;
  showInStep = undefined;
  return result;
}

function caption(title: string, detail: string): string {
  return detail ? `${title}: ${detail}` : title;
}

function elapsed(since: number): string {
  const seconds = (Date.now() - since) / 1000;
  return seconds < 1 ? '' : paintStatus('dim', ` (${seconds.toFixed(1)} s)`);
}
