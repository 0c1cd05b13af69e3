import { expect, test } from 'vitest';
import { useProject } from '../support/shared-cluster.ts';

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
  expect(rerun).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('prod: 3 passed.') });

  project.write({ 'models/totals.sql': TOTALS.replace('sum(', '-sum(') });
  expect(await project.ldk('plan', '--auto-apply', '--skip-tests')).toMatchObject({ exitCode: 1 });
  const blocked = await project.ldk('audit', '--json');
  expect(blocked.exitCode).toBe(1);
  expect(JSON.parse(blocked.stdout).results[0]).toMatchObject({
    name: 'accepted_range(total)',
    status: 'fail',
    blocking: true,
    value: '2',
  });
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
