import { readFileSync, type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Place, UserError } from '../../core/errors.ts';
import { unlessFailed } from '../../core/project-cache.ts';

const MAX_MEGABYTES = 8;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A project file's text, with no BOM and with LF line ends. `namedAt` is where the user asked for it. */
export function readTextFile(root: string, file: string, namedAt: Place = { file }): string {
  if (fileSize(root, file, namedAt) > MAX_MEGABYTES * 2 ** 20) {
    throw new UserError(`${file} is larger than ${MAX_MEGABYTES} MB.`, {
      code: 'limit',
      place: { file },
      fix: 'Split it, and keep bulk data in a seed or a fixture.',
    });
  }
  const bytes = readFileSync(resolve(root, file));
  try {
    return utf8.decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new UserError(`${file} is not UTF-8 text.`, {
      code: 'file-encoding',
      place: { file },
      fix: 'Save it as UTF-8.',
      cause,
    });
  }
}

/** In bytes. Anything but a regular file is an error. */
export function fileSize(root: string, file: string, namedAt: Place): number {
  const stats = statsOf(root, file);
  if (stats?.isFile()) return stats.size;
  throw new UserError(`There is no file ${file}.`, {
    code: 'not-found',
    place: namedAt,
    fix: 'Create it, or correct the path.',
  });
}

export function isFile(root: string, file: string): boolean {
  return statsOf(root, file)?.isFile() ?? false;
}

function statsOf(root: string, file: string): Stats | undefined {
  return unlessFailed(() => statSync(resolve(root, file), { throwIfNoEntry: false }));
}
