import { expect, test } from 'vitest';
import { run } from '../../src/cli/commands/use.ts';
import { environmentFrom } from '../../src/engine/environment-name.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { scratchProject } from '../support/scratch-project.ts';

const CONFIG = `gateways:
  local: { connection: { type: trino } }
  shared: { connection: { type: trino, host: 127.0.0.1, user: etl, catalog: lake } }
`;

function project(config = CONFIG) {
  const { root } = scratchProject({ 'config.yaml': config });
  return {
    use: async (...args) => (await run({ dir: root }, {}, args)).text,
    environment: async (typed?, gateway?) => environmentFrom(typed, await loadConfig(root, gateway)),
  };
}

test('the current environment is the default, and a typed one wins', async () => {
  const { use, environment } = project();
  expect(await use()).toMatch(/^Using prod\./);
  await use('My-Dev');
  expect([await environment(), await environment('prod')]).toEqual(['my_dev', 'prod']);
  await expect(use('a.b')).rejects.toMatchObject({ code: 'usage' });
  expect(await use()).toMatch(/^Using my_dev\./);
  expect(await use('prd')).toContain('Did you mean prod?');
});

test('a gateway gets neither the current environment nor prod unasked', async () => {
  const { use, environment } = project();
  await use('dev');
  await expect(environment(undefined, 'shared')).rejects.toMatchObject({
    exitCode: 2,
    fix: 'Name one in the command, such as dev or prod.',
  });
  expect(await environment('dev', 'shared')).toBe('dev');
  await use('prod');
  expect(await environment(undefined, 'shared')).toBe('prod');
});

test('prod can be chosen over default_target_environment', async () => {
  const { use, environment } = project(`${CONFIG}default_target_environment: mine\n`);
  await use('prod');
  expect(await environment()).toBe('prod');
  await expect(environment(undefined, 'shared')).rejects.toMatchObject({ exitCode: 2 });
});
