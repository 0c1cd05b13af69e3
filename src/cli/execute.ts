import { once } from 'node:events';
import { resolve } from 'node:path';
import type { UserError } from '../core/errors.ts';
import { exitAsInterrupted, onStopSignal } from '../core/signals.ts';
import { exactJson } from '../core/trino/value-text.ts';
import { reportInstallsTo } from '../project/python/environment.ts';
import { recoverRestoreNear } from '../workflows/snapshot/recover.ts';
import type { Call, CommandContext } from './command.ts';
import { loadCommand } from './commands.ts';
import { terminalProgress } from './terminal/progress.ts';
import { reportError } from './terminal/report-error.ts';
import { cutOutputError, stdout } from './terminal/stdout.ts';

export { loadDeclarations } from './commands.ts';

const INTERRUPTED = 130;
/** Whatever is left undone after this is as after `kill -9`, which every command survives. */
const CLEAN_UP_GRACE_MS = 1_800;

/** Runs one command, prints its outcome or its error, and sets the exit status. */
export async function execute({ program, name, flags, args }: Call): Promise<void> {
  const interrupt = new AbortController();
  const { dir = '.', json = false, yes = false, verbose = false, ...options } = flags;
  const { gateway, connection } = options;
  const [argument] = program.commands.find((command) => command.name() === name)?.registeredArguments ?? [];
  let cutOutput: UserError | undefined;
  const context: CommandContext = {
    program,
    dir: resolve(dir),
    json,
    yes,
    verbose,
    gateway,
    connection,
    environment: argument?.name() === 'env' ? args[0] : options.env,
    signal: interrupt.signal,
    failAtEnd(error) {
      cutOutput ??= error;
    },
    ...openTerminal(verbose, interrupt.signal),
  };
  const stop = (): void => {
    if (interrupt.signal.aborted) exitAsInterrupted();
    interrupt.abort();
    setTimeout(exitAsInterrupted, CLEAN_UP_GRACE_MS).unref();
  };
  onStopSignal(stop);
  reportInstallsTo(context.progress);
  stdout.on('error', (error) => {
    cutOutput ??= cutOutputError(error);
    interrupt.abort();
  });
  // Progress that cannot be shown must not end a command in mid-write.
  process.stderr.on('error', () => {});
  try {
    const { run } = await loadCommand(name);
    await recoverRestoreNear(context.dir, context);
    const outcome = await run(context, options, args);
    const printed = context.json ? exactJson(outcome.json, 2) : outcome.text;
    if (printed) await context.write(`${printed}\n`);
    process.exitCode = outcome.failed ? 1 : 0;
  } catch (error) {
    const interrupted = interrupt.signal.aborted || (error instanceof Error && error.name === 'AbortError');
    process.exitCode = interrupted ? INTERRUPTED : reportError(error, context);
  }
  // Not as JSON, which would follow a result or a part of one.
  if (cutOutput) process.exitCode = reportError(cutOutput, { json: false });
}

function openTerminal(
  verbose: boolean,
  signal: AbortSignal,
): Pick<CommandContext, 'interactive' | 'progress' | 'write'> {
  return {
    interactive: Boolean(process.stdin.isTTY && process.stderr.isTTY),
    progress: terminalProgress({ live: Boolean(process.stderr.isTTY) && !verbose }),
    async write(text) {
      if (!stdout.write(text)) await once(stdout, 'drain', { signal });
    },
  };
}
