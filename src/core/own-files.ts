import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { UserError } from './errors.ts';
import { blameFolder } from './file-faults.ts';

/** For a `catch`: a path that is not there gives undefined, and every other fault stays one. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
  throw error;
}

export function readIfPresent(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(unlessMissing);
}

export async function listIfPresent(dir: string): Promise<string[]> {
  return (await readdir(dir).catch(unlessMissing)) ?? [];
}

/** Reads what `writeJson` wrote. */
export async function readJson<T>(path: string): Promise<T | undefined> {
  const text = await readIfPresent(path);
  try {
    return text === undefined ? undefined : (JSON.parse(text) as T);
  } catch (cause) {
    throw new UserError("One of ldk's own records is damaged.", {
      code: 'state-damaged',
      place: { file: path },
      fix: 'Restore the file, or move it away.',
      cause,
    });
  }
}

/** Private to the user, and never seen half-written. */
export async function writeJson(path: string, value: unknown): Promise<void> {
  const draft = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, `${JSON.stringify(value, undefined, 2)}\n`, { mode: 0o600, flush: true }).catch(
    blameFolder(dirname(path)),
  );
  await rename(draft, path);
}
