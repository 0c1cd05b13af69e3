import { existsSync, lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packageFile, packageInfo } from '../core/package-files.ts';
import { createFile, type StarterOutcome } from './starter.ts';

/**
 * Adds the workflow that runs `ldk ci`, at the top of the repository, where alone GitHub looks for one.
 * No registry has ldk, so the workflow installs a copy of this one.
 */
export async function writeGithubWorkflow(root: string): Promise<StarterOutcome> {
  const top = repositoryOf(root) ?? root;
  const folder = relative(top, root).replaceAll(sep, '/');
  // One repository may hold several projects.
  const name = ['ldk', ...(folder.match(/[\w.]+/g) ?? [])].join('-');
  const text = readFileSync(packageFile('templates/github/ldk.yml'), 'utf8')
    .replace('name: ldk\n', `name: ${name}\n`)
    .replace('%folder%', () => JSON.stringify(folder || '.'));
  const [created, kept]: [string[], string[]] = [[], []];
  const add = async (file: string, content: () => string | Promise<Buffer>): Promise<void> => {
    const path = join(top, '.github', file);
    const isThere = lstatSync(path, { throwIfNoEntry: false });
    (isThere ? kept : created).push(relative(root, path).replaceAll(sep, '/'));
    if (isThere) return;
    mkdirSync(dirname(path), { recursive: true });
    createFile(path, await content());
  };
  await add('ldk.tgz', ownTarball);
  await add(`workflows/${name}.yml`, () => text);
  return { created, kept };
}

async function ownTarball(): Promise<Buffer> {
  const { create } = await import('tar');
  const options = { cwd: fileURLToPath(packageFile('')), prefix: 'package', gzip: true, portable: true };
  return create(options, ['package.json', 'LICENSE', ...packageInfo().files]).concat();
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : repositoryOf(dirname(folder));
}
