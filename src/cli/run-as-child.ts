import { execa } from 'execa';
import { type Place, UserError } from '../core/errors.ts';
import type { Call, RunReport } from '../serve/mcp/tool.ts';

const KEPT_LINES = 30;
/** Longer than a command gives itself to clean up after Ctrl-C. */
const STOP_LIMIT_MS = 3_000;

interface PrintedError extends Partial<Place> {
  readonly code: UserError['code'];
  readonly message: string;
  readonly details: readonly string[];
  readonly fix: string;
}

/**
 * `ldk run` in a process of its own. There it takes the lock and opens state as any other command would, which
 * this process could not do beside its own readers. With no terminal, it refuses whatever needs `--yes`.
 */
export async function runAsChild(args: readonly string[], { signal, report }: Call): Promise<RunReport> {
  const child = execa(process.execPath, [process.argv[1] ?? '', 'run', '--json', ...args], {
    env: { NO_COLOR: '1', FORCE_COLOR: undefined },
    stdin: 'ignore',
    buffer: { stderr: false },
    cancelSignal: signal,
    killSignal: 'SIGINT',
    forceKillAfterDelay: STOP_LIMIT_MS,
    reject: false,
  });
  let log: readonly string[] = [];
  const listen = async (): Promise<void> => {
    for await (const line of child.iterable({ from: 'stderr' })) {
      log = [...log, line].slice(-KEPT_LINES);
      report(line);
    }
  };
  const [{ stdout, failed }] = await Promise.all([child, listen()]);
  if (!failed) return { ...JSON.parse(stdout), log };
  if (!stdout.startsWith('{"error"')) {
    throw new UserError('The run ended before it was done.', {
      code: 'interrupted',
      details: log,
      fix: 'Run it again: it carries on where it stopped.',
    });
  }
  const { code, message, details, fix, file, ...position }: PrintedError = JSON.parse(stdout).error;
  throw new UserError(message, {
    code,
    details,
    fix,
    place: file === undefined ? undefined : { file, ...position },
  });
}
