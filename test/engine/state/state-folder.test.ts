import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { silentProgress } from '../../../src/core/progress.ts';
import { withLockedState } from '../../../src/engine/state/open-state.ts';
import { loadConfig } from '../../../src/project/config/config.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const configWith = (database: string) =>
  `gateways: { g: { connection: { catalog: c }, state_connection: { type: duckdb, database: ${database} } } }`;

/** What git would add once state has been written. */
async function untracked(root: string, gateway?: string) {
  const request = { command: 'plan', signal: new AbortController().signal, progress: silentProgress };
  await withLockedState(await loadConfig(root, gateway), request, (store) => store.migrate());
  await execa('git', ['init', '--quiet', root]);
  return (await execa('git', ['-C', root, 'ls-files', '--others', '--exclude-standard'])).stdout.split('\n');
}

test.each([undefined, 'g'])('.state ignores itself, with the gateway %s', async (gateway) => {
  const { root } = scratchProject({ 'config.yaml': configWith('.state/deep/mine.db') });
  expect(await untracked(root, gateway)).toEqual(['config.yaml']);
});

test("the user's files beside a state file elsewhere stay in sight", async () => {
  const { root } = scratchProject({ 'config.yaml': configWith('db/state.db'), 'db/schema.sql': '' });
  expect(await untracked(root)).toEqual(['config.yaml', 'db/schema.sql', 'db/state.db']);
});

test('and so do those of a folder that .state is a link to', async () => {
  const project = scratchProject();
  mkdirSync(join(project.root, 'db'));
  symlinkSync('db', join(project.root, '.state'));
  project.write({ 'db/schema.sql': '' });
  expect(await untracked(project.root)).toContain('db/schema.sql');
});
