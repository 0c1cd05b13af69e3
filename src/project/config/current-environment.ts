import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent } from '../../core/own-files.ts';
import { makeStateFolder } from '../../core/state-folder.ts';
import { replaceFile } from '../files/replace-file.ts';

/** git ignores its folder, so the choice reaches neither team-mates nor CI. */
const FILE = '.state/environment';

/** What `ldk use` chose. */
export async function readCurrentEnvironment(root: string): Promise<string | undefined> {
  return (await readIfPresent(join(root, FILE)))?.trim() || undefined;
}

export async function writeCurrentEnvironment(root: string, name: string | undefined): Promise<void> {
  if (name === undefined) return rm(join(root, FILE), { force: true });
  await makeStateFolder(root);
  replaceFile(join(root, FILE), `${name}\n`);
}
