import { expect, test } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

test('--keep-going names each model that fails, leaves it as it was, and builds the rest', async () => {
  const schema = uniqueName('going');
  const file = (name, query, header = 'kind VIEW') => ({
    [`models/${name}.sql`]: model(`${schema}.${name}`, header, query),
  });
  const project = await useModels(schema, {
    ...file('unread', 'SELECT 1 AS n'),
    ...file('audited', 'SELECT 1 AS n'),
    ...file('reader', `SELECT n FROM ${schema}.audited`),
  });
  await project.apply();
  project.write({
    ...file('unread', 'SELECT 2 AS n', 'kind NO_SUCH_KIND'),
    ...file('audited', 'SELECT CAST(NULL AS int) AS n', 'kind VIEW, audits (not_null(columns := (n)))'),
    ...file('reader', `SELECT n + 1 AS n FROM ${schema}.audited`),
    ...file('invalid', 'SELECT no_such_function(1) AS n'),
    ...file('untested', 'SELECT 1 AS n'),
    ...file('behind', `SELECT n FROM ${schema}.unread`),
    ...file('sound', 'SELECT 11 AS n', 'kind FULL'),
    'tests/test_a.yaml': `a:\n  model: ${schema}.untested\n  outputs: { query: [{ n: 2 }] }\n`,
  });
  await project.fail('plan', '--auto-apply');

  const { exitCode, stdout } = await project.ldk('plan', '--auto-apply', '--keep-going', '--json');
  expect(exitCode).toBe(1);
  const key = (name) => `lakehouse.${schema}.${name}`;
  const reasons = JSON.parse(stdout).unbuilt.map(({ model, reason }) => [model, reason]);
  expect(Object.fromEntries(reasons)).toEqual({
    [key('unread')]: expect.stringMatching(/no_such_kind/i),
    [key('invalid')]: expect.stringContaining('no_such_function'),
    [key('untested')]: '1 of 1 unit test failed.',
    [key('audited')]: expect.stringContaining('not_null'),
    [key('behind')]: `It is downstream of ${key('unread')}.`,
    [key('reader')]: `It is downstream of ${key('audited')}.`,
  });
  const served = ['unread', 'audited', 'reader', 'sound'];
  const rows = served.map((name) => `SELECT '${name}', n FROM ${key(name)}`).join(' UNION ALL ');
  expect(await project.lines(rows)).toEqual(['audited|1', 'reader|1', 'sound|11', 'unread|1']);
  expect(await project.lines(`SHOW TABLES FROM lakehouse.${schema}`)).toEqual(served.sort());
});
