import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { checkOut, findBase } from '../../src/workflows/ci/git-base.ts';
import { commitAll, git } from '../support/git.ts';
import { scratchProject } from '../support/scratch-project.ts';

const { signal } = new AbortController();

/** A project in a subfolder, on a branch that main has since moved on from. */
function branched() {
  const { root, write } = scratchProject({ 'p/a.sql': 'first', '.gitignore': '.env\n.state/\n' });
  git(root, 'init', '-b', 'main');
  const parted = commitAll(root);
  write({ 'p/a.sql': 'later on main' });
  const tip = commitAll(root);
  git(root, 'checkout', '-b', 'work', parted);
  write({ 'p/a.sql': 'edited' });
  commitAll(root);
  return { root, write, parted, tip, project: join(root, 'p') };
}

test('the base is where the work left main, with the ignored files that it needs', async () => {
  const { root, write, parted, project } = branched();
  write({ 'p/.env': 'A=1', 'p/.state/local.db': '', 'p/new.sql': '' });
  git(root, 'add', 'p/new.sql');
  const base = await findBase(project, undefined, signal);
  expect(base).toEqual({ ref: 'main', commit: parted });
  const copy = await checkOut(project, base, join(scratchProject().root, 'base'));
  expect(['a.sql', '.env'].map((file) => readFileSync(join(copy, file), 'utf8'))).toEqual(['first', 'A=1']);
  expect(['new.sql', '.state'].filter((file) => existsSync(join(copy, file)))).toEqual([]);
  expect(git(root, 'status', '--short')).toBe('A  p/new.sql');
});

test('a shallow clone fetches its base, by name, by commit or by default', async () => {
  const { root, tip } = branched();
  git(root, 'checkout', 'main');
  for (const asked of ['main', 'origin/main', tip, undefined]) {
    const clone = scratchProject().root;
    git(clone, 'clone', '--depth=1', '--branch=work', pathToFileURL(root).href, '.');
    expect((await findBase(clone, asked, signal)).commit).toBe(tip);
  }
});

test('a main branch of another name must be named', async () => {
  const { root, project } = branched();
  git(root, 'branch', '--move', 'main', 'trunk');
  await expect(findBase(project, undefined, signal)).rejects.toMatchObject({
    fix: expect.stringContaining('--base'),
  });
});

test('a repository that git cannot read is not taken for none', async () => {
  const { root } = scratchProject({ '.git': 'gitdir: moved\n' });
  await expect(findBase(root, undefined, signal)).rejects.toMatchObject({ code: 'file-unreadable' });
});

test('a wrong name gets the nearest one, and no repository means no base', async () => {
  await expect(findBase(branched().project, 'mian', signal)).rejects.toMatchObject({
    exitCode: 2,
    fix: expect.stringContaining('Did you mean main?'),
  });
  expect(await findBase(scratchProject().root, undefined, signal)).toBeUndefined();
});
