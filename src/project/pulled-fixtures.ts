import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from './files/replace-file.ts';

/** A line for each file that `ldk pull` wrote: its digest and its path. A file that differs from that is the user's. */
export const PULLED_FILE = 'fixtures/.pulled';

interface FileVersion {
  readonly path: string;
  readonly digest: string;
}

export function isPulled(root: string, file: FileVersion): boolean {
  const record = join(root, PULLED_FILE);
  return (
    file.path.endsWith('.parquet') &&
    existsSync(record) &&
    readFileSync(record, 'utf8').includes(lineOf(file))
  );
}

export function recordPulledFiles(root: string, files: readonly FileVersion[]): void {
  replaceFile(join(root, PULLED_FILE), [...new Set(files.map(lineOf))].join(''));
}

function lineOf({ digest, path }: FileVersion): string {
  return `${digest} ${path}\n`;
}
