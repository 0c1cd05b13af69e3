import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';

const FOLDER = '.state';

/**
 * Makes the project's `.state`, which holds rows and so is closed to other users and ignored by git.
 * A link may lead to a folder with the user's own files, which must not be hidden.
 */
export async function makeStateFolder(root: string): Promise<string> {
  const folder = join(root, FOLDER);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if ((await lstat(folder)).isSymbolicLink()) return folder;
  await writeFile(join(folder, '.gitignore'), '*\n', { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return folder;
}

/** Before `path` is written. Any other folder is the user's, and is left as it is. */
export async function makeStateFolderFor(root: string, path: string): Promise<void> {
  if (path.startsWith(join(root, FOLDER) + sep)) await makeStateFolder(root);
}
