import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { listIfPresent, unlessMissing } from './own-files.ts';

/** In bytes, of the files at or under `path`. Links are not followed, and what vanishes meanwhile counts as nothing. */
export async function folderSize(path: string): Promise<number> {
  const stats = await lstat(path).catch(unlessMissing);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  const sizes = await Promise.all((await listIfPresent(path)).map((name) => folderSize(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}
