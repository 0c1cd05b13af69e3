import { expect, test } from 'vitest';
import { publishedOf } from '../../src/engine/published.ts';
import { openState } from '../../src/engine/state/open-state.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { runChecks } from '../../src/workflows/check/check.ts';
import { GROUPS } from '../../src/workflows/check/rules.ts';
import { onDay, withModelCommands } from '../support/models.ts';
import { semanticProject } from '../support/semantic-project.ts';
import { uniqueName, useProject } from '../support/shared-cluster.ts';

const ORDERS = 'models/semantics/orders.yml';
const CUSTOMERS = 'models/customers.sql';

test('the layer is checked, applied, queried and rolled back with the models', async () => {
  const files = semanticProject(uniqueName('semantic'));
  files[CUSTOMERS] = files[CUSTOMERS].replace('kind VIEW', 'kind FULL');
  const project = withModelCommands(useProject(files));
  const edit = (file, from, to) => project.write({ [file]: files[file].replaceAll(from, to) });
  const plan = async (...args) => {
    const { stdout, stderr } = await project.succeed('plan', '--auto-apply', '--json', ...onDay(2), ...args);
    return { ...JSON.parse(stdout), stderr };
  };
  const query = (...args) => project.succeed('query', '--format', 'csv', ...args);
  const published = async (environment = 'prod') => {
    const store = openState(await loadConfig(project.root));
    return publishedOf(await store.read().finally(() => store.close()), environment);
  };
  const revenue = async (environment) =>
    (await published(environment)).layer.models.find(({ name }) => name === 'orders').measures[1].kind;

  edit(ORDERS, '- status', '- statu');
  expect(await project.fail('plan', '--auto-apply')).toMatch(
    /has no column statu.*orders\.yml:7.*Did you mean status/s,
  );
  expect(await published()).toBeUndefined();
  const others = Object.values(GROUPS).flatMap((rules) =>
    rules.map(({ name }) => name).filter((name) => name !== 'semantic-columns'),
  );
  const checked = await runChecks(
    { root: project.root, now: 0, live: true, signal: new AbortController().signal },
    others,
  );
  expect(checked.filter(({ status }) => status === 'fail')).toMatchObject([
    { message: expect.stringContaining('no column statu') },
  ]);

  project.write(files);
  expect((await plan()).semantic).toHaveLength(5);
  const first = await published();
  expect((await plan('--verbose')).stderr).not.toMatch(/LIMIT 0|HAVING/);
  expect((await published()).version).toBe(first.version);

  edit(ORDERS, 'name: revenue, type: sum', 'name: revenue, type: max');
  const asked = await query(
    '--metrics',
    'revenue,lines.quantity',
    '--group-by',
    'region',
    '--where',
    "status <> 'open'",
  );
  expect(asked.stdout).toBe('revenue.region,revenue,lines.quantity\nsouth,100.00,\n,55.00,1\nnorth,10.50,3');
  expect(asked.stderr).toContain('Edits to orders wait for `ldk plan`');
  expect(await plan()).toMatchObject({
    applied: true,
    changes: [],
    semantic: [{ name: 'orders', change: 'changed', reasons: ['measures: revenue'] }],
  });
  expect((await published()).release).toEqual(first.release);
  expect(await revenue('prod')).toBe('max');
  await project.succeed('rollback', '--yes', ...onDay(2));
  expect((await published()).version).toBe(first.version);

  // The applied metrics, and the files, still name the column.
  edit(CUSTOMERS, 'AS region', 'AS area');
  expect(await project.fail('plan', 'dev', '--select-model', '*.customers')).toContain(
    'has no column region',
  );

  edit(CUSTOMERS, "(4, 'Zoë'", "(1, 'Zoë'");
  const broken = 'customers has 2 rows with customer_id = 1';
  expect((await plan('dev', '--select-model', '*.customers')).stderr).toContain(broken);
  expect(await revenue('dev')).toBe('sum');
  expect(
    await project.fail('query', '--env', 'dev', '--metrics', 'revenue', '--group-by', 'region'),
  ).toContain(broken);

  await project.succeed('run', '--force', ...onDay(2));
  expect((await published()).version).not.toBe(first.version);
});
