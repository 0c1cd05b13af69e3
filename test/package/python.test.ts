import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../support/project-folder.ts';
import { pythonPackageBin } from '../support/virtual-environment.ts';

async function run(tool, version, ...args) {
  const program = join(await pythonPackageBin(tool, version), tool);
  return execa(program, args, { cwd: PACKAGE_ROOT, all: true, reject: false });
}

test.concurrent('Ruff finds nothing in the Python files', async () => {
  const { exitCode, all } = await run(
    'ruff',
    '0.17.8',
    'check',
    '--isolated',
    '--no-cache',
    '--config=per-file-target-version = { "templates/**" = "py39" }',
    'templates',
    'test',
  );
  expect(exitCode, all).toBe(0);
});

test.concurrent('mypy finds nothing in the Python files that ldk ships', async () => {
  // They import the user's own config.py.
  // 3.10 is the oldest that mypy knows, and the one that Vulcan needs.
  const flags = ['--strict', '--python-version=3.10', '--ignore-missing-imports', '--cache-dir=/dev/null'];
  const { exitCode, all } = await run('mypy', '2.5.0', ...flags, 'templates');
  expect(exitCode, all).toBe(0);
});
