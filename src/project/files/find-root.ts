import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { isFile } from './text-file.ts';

export const CONFIG_FILES = ['config.yaml', 'config.yml', 'sqlmesh.yaml', 'sqlmesh.yml'] as const;

/** The nearest project folder at or above `dir`. */
export function findProjectRoot(dir: string): string {
  const start = resolve(dir);
  // Climbing from a mistyped folder would quietly pick the project above it.
  if (!existsSync(start)) {
    throw new UserError(`There is no folder ${start}.`, {
      code: 'no-project',
      fix: 'Correct the path after -C.',
      exitCode: 2,
    });
  }
  for (let folder = start; ; folder = dirname(folder)) {
    if (isProject(folder)) return folder;
    if (folder === dirname(folder)) break;
  }
  throw new UserError(`There is no config.yaml or ldk.yaml in ${start} or any folder above it.`, {
    code: 'no-project',
    fix: 'Run `ldk init` to start a project, or name one with -C DIR.',
  });
}

function isProject(folder: string): boolean {
  if ([...CONFIG_FILES, 'ldk.yaml'].some((file) => isFile(folder, file))) return true;
  return isFile(folder, 'config.py') && existsSync(join(folder, 'models'));
}
