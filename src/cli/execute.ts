import { once } from 'node:events';
import { resolve } from 'node:path';
import { stringify } from 'lossless-json';
import { settleRestoreNear } from '../snapshot/settle.ts';
import type { CommandContext, Declaration } from './command.ts';
import { reportError } from './report-error.ts';
import { terminalProgress } from './terminal-progress.ts';

/** The flags that the context is made from. A command's own come with them. */
interface Flags {
  readonly dir?: string;
  readonly json?: boolean;
  readonly yes?: boolean;
  readonly verbose?: boolean;
  readonly gateway?: string;
  readonly connection?: string;
}

const INTERRUPTED = 130;
const CLEAN_UP_GRACE_MS = 10_000;

/** Runs one command, prints its outcome or its error, and sets the exit status. */
export async function execute(
  load: () => ReturnType<Declaration['load']>,
  flags: Flags,
  args: readonly string[],
): Promise<void> {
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
    if (interrupt.signal.aborted) process.exit(INTERRUPTED);
    interrupt.abort();
    setTimeout(() => process.exit(INTERRUPTED), CLEAN_UP_GRACE_MS).unref();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  // A closed pipe, as in `ldk sql … | head`, ends the command quietly.
  process.stdout.on('error', () => interrupt.abort());
  try {
    const { run } = await load();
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
