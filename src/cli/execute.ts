import { once } from 'node:events';
import { resolve } from 'node:path';
import { stringify } from 'lossless-json';
import { exitAsInterrupted, onStopSignal } from '../signals.ts';
import { settleRestoreNear } from '../snapshot/settle.ts';
import type { Call, CommandContext } from './command.ts';
import { HANDLERS } from './handlers.ts';
import { reportError } from './report-error.ts';
import { terminalProgress } from './terminal-progress.ts';

const INTERRUPTED = 130;
/** Whatever is left undone after this is as after `kill -9`, which every command survives. */
const CLEAN_UP_GRACE_MS = 1_800;

/** Runs one command, prints its outcome or its error, and sets the exit status. */
export async function execute({ program, name, flags, args }: Call): Promise<void> {
  const interrupt = new AbortController();
  const { dir = '.', json = false, yes = false, verbose = false, ...options } = flags;
  const { gateway, connection } = options;
  const context: CommandContext = {
    dir: resolve(dir),
    json,
    yes,
    verbose,
    gateway,
    connection,
    signal: interrupt.signal,
    ...openTerminal(verbose, interrupt.signal),
  };
  const stop = (): void => {
    if (interrupt.signal.aborted) exitAsInterrupted();
    interrupt.abort();
    setTimeout(exitAsInterrupted, CLEAN_UP_GRACE_MS).unref();
  };
  onStopSignal(stop);
  // A closed pipe, as in `ldk sql … | head`, ends the command quietly.
  process.stdout.on('error', () => interrupt.abort());
  try {
    const load = HANDLERS[name];
    if (!load) throw new Error(`The command ${name} has no handler.`);
    const { run } = await load(program);
    await settleRestoreNear(context.dir, context);
    const outcome = await run(context, options as never, args);
    const printed = context.json ? stringify(outcome.json, undefined, 2) : outcome.text;
    if (printed) await context.write(`${printed}\n`);
    process.exitCode = outcome.failed ? 1 : 0;
  } catch (error) {
    const interrupted = interrupt.signal.aborted || (error instanceof Error && error.name === 'AbortError');
    process.exitCode = interrupted ? INTERRUPTED : reportError(error, context);
  }
}

function openTerminal(
  verbose: boolean,
  signal: AbortSignal,
): Pick<CommandContext, 'interactive' | 'progress' | 'write'> {
  return {
    interactive: Boolean(process.stdin.isTTY && process.stderr.isTTY),
    progress: terminalProgress({ live: Boolean(process.stderr.isTTY) && !verbose }),
    async write(text) {
      if (!process.stdout.write(text)) await once(process.stdout, 'drain', { signal });
    },
  };
}
