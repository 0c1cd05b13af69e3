import { tmpdir } from 'node:os';
import { UserError } from './errors.ts';

// A full disk, a missing permission or a file in the way can strike any file operation, and none is a bug.

const FREE_SPACE = 'Free some disk space, then run the command again.';

const FIXES: Readonly<Record<string, string>> = {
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
  ENOSPC: FREE_SPACE,
  EDQUOT: FREE_SPACE,
};

/** DuckDB gives the path and the system's words for a fault, but no code. */
const CODES_BY_TEXT: Readonly<Record<string, string>> = {
  'No space left on device': 'ENOSPC',
  'quota exceeded': 'EDQUOT',
  'File too large': 'EFBIG',
  'Read-only file system': 'EROFS',
  'Permission denied': 'EACCES',
};

const OUT_OF_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** The same fault as one that the user can mend, if it is the file system's. */
export function fileFault(error: unknown): UserError | undefined {
  const code = codeOf(error);
  const fix = FIXES[code];
  if (!fix) return undefined;
  const { message, syscall, path } = error as NodeJS.ErrnoException;
  // A failed write does not know its file.
  const isUnplaced = syscall !== undefined && path === undefined && OUT_OF_ROOM.includes(code);
  const places = `ldk writes to the project's folder, ${tmpdir()}, ~/.local/share/ldk and ~/.cache/ldk.`;
  return new UserError(message, {
    code: OUT_OF_ROOM.includes(code) ? 'disk-full' : 'file-unreadable',
    fix,
    details: isUnplaced ? [places] : [],
    cause: error,
  });
}

/** For a `catch` around writes to `folder`: a lack of room then names it. */
export function blameFolder(folder: string, fix?: string): (error: unknown) => never {
  return (error) => {
    const code = codeOf(error);
    if (!OUT_OF_ROOM.includes(code)) throw error;
    const { message, dest } = error as Error & { dest?: string };
    if (dest && !dest.startsWith(folder)) throw fileFault(error);
    throw new UserError(`There is no room to write in ${folder}.`, {
      code: 'disk-full',
      details: message.split('\n', 1),
      fix: [FIXES[code], fix].join(' ').trim(),
      cause: error,
    });
  };
}

function codeOf(error: unknown): string {
  if (!(error instanceof Error) || error instanceof UserError) return '';
  const { code, message } = error as NodeJS.ErrnoException;
  return code ?? Object.entries(CODES_BY_TEXT).find(([text]) => message.includes(text))?.[1] ?? '';
}
