import { mkdir, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isAbandoned, newStamp } from './stamp.ts';

const PREFIX = 'ldk-scratch-';

/** A private temporary folder for the time of `work`. Those that killed commands left are removed first. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  for (const name of await readdir(tmpdir())) {
    // Another user's cannot be removed, and need not be.
    if (isAbandoned(PREFIX, name)) await remove(join(tmpdir(), name)).catch(() => {});
  }
  const folder = join(tmpdir(), PREFIX + newStamp());
  await mkdir(folder, { mode: 0o700 });
  return work(folder).finally(() => remove(folder));
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
