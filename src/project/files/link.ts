import { copyFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { isFile } from './text-file.ts';

/** Without special rights, Windows links only folders, as junctions. Other systems ignore that word. */
export function link(root: string, name: string, path: string): Promise<void> {
  return process.platform === 'win32' && isFile(root, name)
    ? copyFile(join(root, name), path)
    : symlink(join(root, name), path, 'junction');
}
