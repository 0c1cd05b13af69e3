import { once } from 'node:events';
import { resolve } from 'node:path';
import { stringify } from 'lossless-json';
import { settleRestoreNear } from '../snapshot/settle.ts';
import type { CommandContext, Declaration } from './command.ts';
import { reportError } from './report-error.ts';
import { terminalProgress } from './terminal-progress.ts';

export interface GlobalOptions {
  readonly dir?: string;
  readonly json?: boolean;
  readonly yes?: boolean;
  readonly verbose?: boolean;
}

const INTERRUPTED = 130;
const CLEAN_UP_GRACE_MS = 10_000;

/** Runs one command, prints its outcome or its error, and sets the exit status. */
export async function execute(
  load: () => ReturnType<Declaration['load']>,
  globals: GlobalOptions,
  options: Pick<CommandContext, 'gateway' | 'connection'>,
  args: readonly string[],
): Promise<void> {
  const interrupt = new AbortController();
  const { gateway, connection } = options;
  const context = { ...createContext(globals, interrupt.signal), gateway, connection };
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

function createContext(globals: GlobalOptions, signal: AbortSignal): CommandContext {
  return {
    dir: resolve(globals.dir ?? '.'),
    json: globals.json ?? false,
    yes: globals.yes ?? false,
    verbose: globals.verbose ?? false,
    interactive: Boolean(process.stdin.isTTY && process.stderr.isTTY),
    signal,
    progress: terminalProgress({ live: Boolean(process.stderr.isTTY) && !globals.verbose }),
    async write(text) {
      if (!process.stdout.write(text)) await once(process.stdout, 'drain', { signal });
    },
  };
}
