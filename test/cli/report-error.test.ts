import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reportError } from '../../src/cli/terminal/report-error.ts';
import { UserError } from '../../src/core/errors.ts';
import { scratchProject } from '../support/scratch-project.ts';

/** What is printed when `work` fails on `name`, and that name's path. */
async function printed(name: string, work: (path: string) => Promise<unknown>) {
  const { root } = scratchProject({ '.state': '', 'folder/file': '' });
  await symlink('gone', join(root, 'dangling'));
  await symlink('loop', join(root, 'loop'));
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await work(join(root, name)).catch((error) => reportError(error, { json: false }));
  return { text: write.mock.calls.join(''), path: join(root, name.split('/')[0]) };
}

const makeFolder = (path: string) => mkdir(path, { recursive: true });
const makeFile = (path: string) => writeFile(path, '');

test.each([
  ['a file where a folder belongs', '.state', makeFolder],
  ['a file on the way to another', '.state/local.db', makeFile],
  ['a folder where a file belongs', 'folder', makeFile],
  ['a name that is too long', 'a'.repeat(300), makeFolder],
  ['a link that leads nowhere', 'dangling/a/file', makeFile],
  ['a link to itself', 'loop', makeFile],
])('%s is no bug in ldk', async (_, name, work) => {
  const { text, path } = await printed(name, work);
  expect(text).toMatch(/^Error: .*\nFix: .*\n$/);
  expect(text).toContain(path);
});

test('a folder that ldk forgot to make is one', async () => {
  expect((await printed('absent/file', makeFile)).text).toContain('This is a bug in ldk');
});

test("a cell that an error quotes cannot drive the terminal, and a log's tabs stay", async () => {
  const error = new UserError('Bad cell \u001b[2J', { details: ['a\rb\r\n\tat c'], fix: 'Mend \u0007' });
  expect((await printed('a', () => Promise.reject(error))).text).toBe(
    'Error: Bad cell \\u001b[2J\n  a\\rb\n  \tat c\nFix: Mend \\u0007\n',
  );
});
