import { expect, test } from 'vitest';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { sharedRows, uniqueName, useProject } from '../support/shared-cluster.ts';

const TOTALS = `MODEL (name e2e_quality.totals, kind FULL, profiles (total), audits (accepted_range(column := total, min_v := 0)));
SELECT code, sum(amount) AS total FROM e2e_quality.sales GROUP BY 1`;

const unitTest = (total: string) => `test_totals:
  model: e2e_quality.totals
  inputs:
    e2e_quality.sales: [{code: 1, amount: 0.10}, {code: 1, amount: 0.20}]
  outputs:
    query: [{code: '1', total: ${total}}]
`;

const rules = (rule: string) =>
  `kind: dq\ndepends_on: e2e_quality.totals\nrules:\n  - ${rule}\n  - change for row_count = 0\n`;

test('test and audit, from before the first plan to after a failed one', async () => {
  const project = useProject({
    'models/sales.sql': `MODEL (name e2e_quality.sales, kind FULL);
      SELECT * FROM (VALUES ('007', DECIMAL '1.50'), ('008', DECIMAL '20.00')) AS t (code, amount)`,
    'models/totals.sql': TOTALS,
    'tests/test_totals.yaml': unitTest('0.300001'),
    'dq/totals.yml': rules('invalid_count(total) = 0: {name: small, valid max: 10}'),
  });
  // Nothing is built yet. As doubles, which is how the inputs look, the sum would be close enough.
  const failed = await project.ldk('test', 'TOT*');
  expect(failed.exitCode).toBe(1);
  expect(failed.stdout).toMatch(/- {2}1 +0\.300001\n +\+ {2}1 +0\.30\n/);
  project.write({ 'tests/test_totals.yaml': unitTest('0.3') });
  expect(await project.ldk('test')).toMatchObject({
    exitCode: 0,
    stdout: '✔ test_totals\n1 of 1 test passed.',
  });

  expect(await project.ldk('plan', '--auto-apply')).toMatchObject({ exitCode: 0 });
  const stored = await project.ldk('audit', '--profiles');
  expect(stored.exitCode).toBe(1);
  expect(stored.stdout).toMatch(
    /^✖ lakehouse.e2e_quality.totals dq small: invalid_count\(total\) is 1 .*\n +dq\/totals.yml:4.*\n.*\n +008 +20.00\n/,
  );
  expect(stored.stdout).toMatch(/sum +21.5\n[\s\S]*prod: 1 failed, 1 skipped, 2 passed\./);

  project.write({ 'dq/totals.yml': rules('row_count = 2') });
  const rerun = await project.ldk('audit', '--run', '--model', 'e2e_quality.totals');
  expect(rerun).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('prod: 1 skipped, 2 passed.') });

  project.write({ 'models/totals.sql': TOTALS.replace('sum(', '-sum(') });
  expect(await project.ldk('plan', '--auto-apply', '--skip-tests')).toMatchObject({ exitCode: 1 });
  const blocked = await project.ldk('audit', '--json');
  expect(blocked.exitCode).toBe(1);
  expect(JSON.parse(blocked.stdout).results[0]).toMatchObject({
    name: 'accepted_range(total)',
    status: 'fail',
    blocking: true,
    value: '2',
    unpublished: true,
  });
  project.write({ 'models/totals.sql': TOTALS });
  expect(await project.ldk('audit')).toMatchObject({ exitCode: 0 });
});

/** Each result as `name status`, and each check that has not run. */
async function shown(project, ...args) {
  const { results, notRun } = JSON.parse((await project.ldk('audit', '--json', ...args)).stdout);
  return [
    ...results.map(
      ({ name, status, unpublished }) => `${name} ${status}${unpublished ? ' unpublished' : ''}`,
    ),
    ...notRun.map(({ name }) => `${name} not run`),
  ].sort();
}

test('a result follows its table and its rule through edits, undoing, promotion and rollback', async () => {
  const schema = uniqueName('versions');
  const numbers = (n) => ({
    'models/m.sql': model(
      `${schema}.m`,
      'kind FULL, audits (forall_non_blocking(criteria := (n > 0)))',
      `SELECT ${n} AS n`,
    ),
  });
  const rule = (least) => ({
    'dq/m.yml': `depends_on: ${schema}.m\nrules:\n  - min(n) > ${least}: {name: least}`,
  });
  const project = withModelCommands(useProject({ ...numbers(1), ...rule(0) }));
  const plan = async (...args) =>
    (await project.succeed('plan', '--auto-apply', ...onDay(2), ...args)).stderr;
  const [good, bad] = [
    ['forall pass', 'least pass'],
    ['forall warn', 'least fail'],
  ];
  await plan();

  project.write(rule(100));
  expect(await project.ldk('audit')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('least: not run yet'),
  });
  expect(await plan()).toContain('1 check found a problem (least)');
  project.write(rule(0));
  expect(await shown(project)).toEqual(good);

  project.write(numbers(-1));
  await plan('dev');
  expect([await shown(project), await shown(project, 'dev')]).toEqual([good, bad]);
  const promoted = await plan();
  expect(promoted).toContain('2 checks found a problem');
  expect(promoted).not.toContain('Quality checks');
  expect(await shown(project)).toEqual(bad);
  await project.succeed('rollback', '--yes', ...onDay(2));
  expect(await shown(project)).toEqual(good);

  // The load is done and its rule is not, as after a kill between the two.
  project.write({ ...numbers(1), ...rule('many') });
  expect(await project.fail('run', '--force', ...onDay(2))).toMatch(/is not a threshold[\s\S]*dq\/m.yml:3/);
  project.write(rule(0));
  expect(await shown(project)).toEqual(['forall pass', 'least not run']);
  await plan();
  expect(await shown(project)).toEqual(good);
});

test('a clean window does not hide an earlier one, and a stopped load is shown until it is tried again', async () => {
  const schema = uniqueName('windows');
  await sharedRows(`CREATE SCHEMA sources.${schema}`);
  await sharedRows(`CREATE TABLE sources.${schema}.t AS
    SELECT * FROM (VALUES (DATE '2026-03-01', 0), (DATE '2026-03-02', NULL)) AS t (day, n)`);
  const header = `kind INCREMENTAL_BY_TIME_RANGE (time_column day), start '2026-03-01',
    audits (not_null(columns := n), forall_non_blocking(criteria := (n > 0)))`;
  const query = `SELECT day, n FROM sources.${schema}.t WHERE day BETWEEN @start_date AND @end_date`;
  const project = withModelCommands(useProject({ 'models/m.sql': model(`${schema}.m`, header, query) }));
  await project.succeed('plan', '--auto-apply', ...onDay(2));
  await project.fail('run', ...onDay(3));
  expect(await shown(project)).toEqual(['forall warn', 'not_null(n) fail unpublished', 'not_null(n) pass']);
  await sharedRows(`UPDATE sources.${schema}.t SET n = 1 WHERE n IS NULL`);
  await project.succeed('run', ...onDay(3));
  expect(await shown(project)).toEqual(['forall warn', 'not_null(n) pass']);
});

test("an audit blocks when only its variable has changed, and an EMBEDDED model's before its readers load", async () => {
  const schema = uniqueName('blocking');
  await sharedRows(`CREATE SCHEMA sources.${schema}`);
  await sharedRows(`CREATE TABLE sources.${schema}.t AS SELECT 5 AS n`);
  const inner = (least) => ({
    'models/inner.sql': model(
      `${schema}.inner_rows`,
      `kind EMBEDDED, audits (forall(criteria := (n > ${least})))`,
      `SELECT n FROM sources.${schema}.t`,
    ),
  });
  const cap = (value) => ({
    'config.yaml': `model_defaults: { dialect: trino }\nvariables: { cap: ${value} }`,
  });
  const header = 'kind FULL, audits (accepted_range(column := n, max_v := @cap))';
  const outer = model(`${schema}.m`, header, `SELECT n FROM ${schema}.inner_rows`);
  const project = withModelCommands(useProject({ ...inner(0), ...cap(10), 'models/m.sql': outer }));
  await project.apply(...onDay(2));

  project.write(cap(4));
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('accepted_range(n) failed');
  project.write({ ...cap(10), ...inner(7) });
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('forall failed');
  project.write(inner(0));
  expect(await shown(project)).toEqual(['accepted_range(n) pass', 'forall pass']);

  await sharedRows(`UPDATE sources.${schema}.t SET n = -1`);
  expect(await project.fail('run', ...onDay(3))).toContain('forall failed');
  expect(await project.lines(`SELECT n FROM lakehouse.${schema}.m`)).toEqual(['5']);
  expect(await shown(project)).toContain('forall fail unpublished');
});

test('an audit of rows that are already there sees the windows that a new build would', async () => {
  const schema = uniqueName('spans');
  const daily = (options, audits) => ({
    'models/m.sql': model(
      `${schema}.m`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column day${options}), start '2026-03-01', audits (${audits})`,
      `SELECT * FROM (VALUES (DATE '2026-03-01', 1, 1), (DATE '2026-03-02', 1, 2), (DATE '2026-03-02', 2, 2)) AS t (day, shop, n)
       WHERE day BETWEEN @start_date AND @end_date`,
    ),
  });
  const gapless = `AUDIT (name gapless);
    SELECT * FROM UNNEST(sequence(@start_date, @end_date)) EXCEPT SELECT day FROM @this_model`;
  const project = withModelCommands(useProject({ ...daily('', 'gapless'), 'audits/gapless.sql': gapless }));
  await project.apply(...onDay(3));
  project.write(daily(', batch_size 1', 'gapless, unique_values(columns := shop)'));
  await project.apply(...onDay(3));
  expect((await project.succeed('audit', '--run')).stdout).toContain('prod: 2 passed.');
  project.write(daily(', batch_size 1', 'unique_values(columns := n)'));
  expect(await project.fail('plan', '--auto-apply', ...onDay(3))).toContain('unique_values(n) failed');
});

test('lint says what it ran when config.yaml has no linter', async () => {
  const project = useProject({ 'models/m.sql': 'MODEL (name e2e_quality.m);\nSELECT 1 + 1' });
  const { exitCode, stdout } = await project.ldk('lint');
  expect(exitCode).toBe(1);
  expect(stdout).toContain('models/m.sql:2:8: error: This column has no name. (noambiguousprojections)');
  expect(stdout).toContain(
    'Ran ambiguousorinvalidcolumn, noambiguousprojections on 1 model: 1 error, 0 warnings.',
  );
});

test('a freshness rule fails once time has passed, though nothing is loaded', async () => {
  const name = `${uniqueName('fresh')}.m`;
  const project = withModelCommands(
    useProject({
      'models/m.sql': model(
        name,
        "kind FULL, cron '@monthly'",
        "SELECT TIMESTAMP '2026-03-02 00:00:00' AS seen",
      ),
      'dq/m.yaml': `kind: dq\ndepends_on: ${name}\nrules: [freshness(seen) < 2d]\n`,
    }),
  );
  await project.apply(...onDay(2));
  await project.succeed('audit');
  expect((await project.succeed('plan', ...onDay(2))).stderr).not.toContain('Quality checks');
  expect((await project.succeed('run', ...onDay(9))).stdout).toContain('Nothing to run');
  expect((await project.ldk('audit')).exitCode).toBe(1);
});
