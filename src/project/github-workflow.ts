import { existsSync, lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { packageFile } from '../core/package-files.ts';
import { createFile, type StarterOutcome } from './starter.ts';

/** Adds the workflow that runs `ldk ci`, at the top of the repository, where alone GitHub looks for one. */
export function writeGithubWorkflow(root: string): StarterOutcome {
  const top = repositoryOf(root) ?? root;
  const folder = relative(top, root).replaceAll(sep, '/');
  // One repository may hold several projects.
  const name = ['ldk', ...(folder.match(/[\w.]+/g) ?? [])].join('-');
  const path = join(top, '.github', 'workflows', `${name}.yml`);
  const shown = [relative(root, path).replaceAll(sep, '/')];
  if (lstatSync(path, { throwIfNoEntry: false })) return { created: [], kept: shown };
  const text = readFileSync(packageFile('templates/github/ldk.yml'), 'utf8')
    .replace('name: ldk\n', `name: ${name}\n`)
    .replace('%folder%', () => JSON.stringify(folder || '.'));
  mkdirSync(dirname(path), { recursive: true });
  createFile(path, text);
  return { created: shown, kept: [] };
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : repositoryOf(dirname(folder));
}
