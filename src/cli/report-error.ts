import { inspect } from 'node:util';
import { onConnection, onGateway } from '../command-text.ts';
import { formatPlace, UserError } from '../errors.ts';
import { brokenLinkError } from '../project/broken-link.ts';
import { paintStatus } from './colour.ts';
import type { CommandContext } from './command.ts';
import { printableMessage } from './printable.ts';

/** The one place that prints errors. Returns the exit status. */
export function reportError(
  error: unknown,
  { json, gateway, connection }: Pick<CommandContext, 'json' | 'gateway' | 'connection'>,
): number {
  const fault = asUserError(error);
  if (!fault) {
    process.stderr.write(`This is a bug in ldk. Please report it with the text below.\n${inspect(error)}\n`);
    return 1;
  }
  const { message, place, details } = fault;
  const fix = onConnection(onGateway(fault.fix, gateway), connection);
  const lines = [
    `${paintStatus('red', 'Error:')} ${printableMessage(message)}`,
    ...(place ? [`  at ${paintStatus('cyan', printableMessage(formatPlace(place)))}`] : []),
    ...details
      .flatMap((detail) => printableMessage(detail).split('\n'))
      .map((line) => `  ${paintStatus('dim', line)}`),
    `${paintStatus('green', 'Fix:')} ${printableMessage(fix)}`,
  ];
  process.stderr.write(`${lines.join('\n')}\n`);
  if (json) process.stdout.write(`${JSON.stringify({ error: { message, ...place, details, fix } })}\n`);
  return fault.exitCode;
}

const FILE_SYSTEM_FIXES: Readonly<Record<string, string>> = {
  EACCES: 'Give your user permission on that path.',
  EPERM: 'Give your user permission on that path.',
  EEXIST: 'Move what is at that path, then run the command again.',
  EISDIR: 'Name a file, or move the folder that is in its place.',
  ENOTDIR: 'Correct the path, or move the file that is in the place of a folder.',
  ENOTEMPTY: 'Move what is in that folder, then run the command again.',
  ELOOP: 'Mend the symbolic links that lead in a circle.',
  EMFILE: 'Raise the limit on open files, as with `ulimit -n 4096`.',
  ENFILE: 'Close some programs, then run the command again.',
  EFBIG: 'Raise the limit on the size of a file, or use another disk.',
  EIO: 'Check the disk or the network drive, then run the command again.',
  ENAMETOOLONG: 'Use a shorter name.',
  EROFS: 'Work in a folder that can be written to.',
  ENOSPC: 'Free some disk space, then run the command again.',
  EDQUOT: 'Free some disk space, then run the command again.',
};

/** A full disk, a missing permission or a file in the way can strike any file operation, and none is a bug. */
function asUserError(error: unknown): UserError | undefined {
  if (error instanceof UserError) return error;
  if (!(error instanceof Error)) return undefined;
  const { code = '', path } = error as NodeJS.ErrnoException;
  const fix = FILE_SYSTEM_FIXES[code];
  if (fix) return new UserError(error.message, { fix });
  // Any other missing file is one that ldk should have looked for.
  return code === 'ENOENT' && path !== undefined ? brokenLinkError(path) : undefined;
}
