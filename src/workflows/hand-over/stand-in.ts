import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '../../core/package-files.ts';
import { CONFIG_FILES } from '../../project/files/find-root.ts';
import { link } from '../../project/files/link.ts';
import { isFile } from '../../project/files/text-file.ts';
import { CONFIG_VARIABLE } from './variables.ts';

const PYTHON_CONFIG = 'config.py';
const PYTHON_WRAPPER = packageFile('templates/external/config.py');

/** The program's own, kept from one launch to the next. */
const PROGRAM_FOLDERS = ['.cache', 'logs'];
const NOT_LINKED = [
  ...CONFIG_FILES,
  PYTHON_CONFIG,
  ...PROGRAM_FOLDERS,
  '.env',
  '.state',
  '.ldk',
  '.git',
  '__pycache__',
];

export function hasPythonConfig(root: string): boolean {
  return isFile(root, PYTHON_CONFIG);
}

/**
 * Makes `folder` look like the project, through links, but with ldk's configuration and no `.env`.
 * Overriding the real file would not do: the programs merge overrides into it, and still check the rest.
 */
export async function writeStandIn(root: string, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (!PROGRAM_FOLDERS.includes(name)) await rm(join(folder, name), { recursive: true });
  }
  for (const name of await readdir(root)) {
    if (!NOT_LINKED.includes(name.toLowerCase())) await link(root, name, join(folder, name));
  }
  if (hasPythonConfig(root)) {
    await link(root, PYTHON_CONFIG, join(folder, 'ldk_project_config.py'));
    await copyFile(PYTHON_WRAPPER, join(folder, PYTHON_CONFIG));
  } else {
    await writeFile(join(folder, CONFIG_FILES[0]), `{{ env_var('${CONFIG_VARIABLE}') }}\n`, { flag: 'wx' });
  }
}
