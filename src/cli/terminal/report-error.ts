import { inspect } from 'node:util';
import { inEnvironment, onConnection, onGateway } from '../../core/command-text.ts';
import { formatPlace, UserError } from '../../core/errors.ts';
import { fileFault } from '../../core/file-faults.ts';
import { brokenLinkError } from '../../project/files/broken-link.ts';
import type { CommandContext } from '../command.ts';
import { paintStatus } from './colour.ts';
import { printableMessage } from './printable.ts';
import { stdout } from './stdout.ts';

/** The one place that prints errors. Returns the exit status. */
export function reportError(
  error: unknown,
  {
    json,
    gateway,
    connection,
    environment = 'prod',
  }: Pick<CommandContext, 'json' | 'gateway' | 'connection' | 'environment'>,
): number {
  const fault = asUserError(error);
  if (!fault) {
    process.stderr.write(`This is a bug in ldk. Please report it with the text below.\n${inspect(error)}\n`);
    return 1;
  }
  const { code, message, place, details } = fault;
  const fix = onConnection(onGateway(inEnvironment(fault.fix, environment), gateway), connection);
  const lines = [
    `${paintStatus('red', 'Error:')} ${printableMessage(message)}`,
    ...(place ? [`  at ${paintStatus('cyan', printableMessage(formatPlace(place)))}`] : []),
    ...details
      .flatMap((detail) => printableMessage(detail).split('\n'))
      .map((line) => `  ${paintStatus('dim', line)}`),
    `${paintStatus('green', 'Fix:')} ${printableMessage(fix)}`,
  ];
  process.stderr.write(`${lines.join('\n')}\n`);
  if (json) stdout.write(`${JSON.stringify({ error: { code, message, ...place, details, fix } })}\n`);
  return fault.exitCode;
}

function asUserError(error: unknown): UserError | undefined {
  if (error instanceof UserError) return error;
  if (!(error instanceof Error)) return undefined;
  const { code, path } = error as NodeJS.ErrnoException;
  // Any other missing file is one that ldk should have looked for.
  return code === 'ENOENT' && path !== undefined ? brokenLinkError(path) : fileFault(error);
}
