import { expect, test } from 'vitest';
import { model, withModelCommands } from '../support/models.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { sharedCluster, sharedRows, uniqueName } from '../support/shared-cluster.ts';

const TEAM = ['--gateway', 'team'];

test('no command sends a gateway a table function that may write, unless the user agrees', async () => {
  const [schema, marker] = [uniqueName('passing'), uniqueName('marker')];
  const call = `TABLE(memory.system.query('DELETE FROM ${marker}'))`;
  const sent = async () =>
    (await sharedRows('SELECT query FROM system.runtime.queries')).some(([text]) => text.includes(marker));
  const days = (header, query) => ({
    'models/days.sql': model(
      `${schema}.days`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d)${header}`,
      query,
    ),
  });
  const project = withModelCommands(
    scratchProject({
      'config.yaml': `name: ${schema}
gateways:
  team:
    connection: { type: trino, host: 127.0.0.1, port: ${sharedCluster().port}, http_scheme: http, user: trino, catalog: lakehouse }
    state_connection: { type: duckdb, database: team.db }
model_defaults: { dialect: trino }
`,
      ...days('', 'SELECT @start_date AS d'),
    }),
  );
  const expectQuestion = async (...command) => {
    const { exitCode, stdout, stderr } = await project.ldk(...command, ...TEAM);
    expect(stdout + stderr).toMatch(
      /no terminal in which to ask: (Run the table function memory.system.query|Let `ldk sql`)/,
    );
    expect(exitCode).toBeGreaterThan(0);
  };
  await project.apply('--yes', ...TEAM);
  await expectQuestion('sql', `SELECT * FROM ${call}`);
  expect((await project.ldk('sql', 'SELECT 1 FROM , t', ...TEAM)).stderr).toContain(
    'parse the SQL at <argument>:1:15',
  );

  project.write({
    'dq/days.yml': `depends_on: ${schema}.days\nrules: [{failed rows: {name: any, fail query: "SELECT * FROM ${call}"}}]`,
  });
  await expectQuestion('audit', '--run');
  project.remove('dq');

  project.write({
    'audits/clean.sql': `AUDIT (name clean); SELECT * FROM ${call}`,
    ...days(', audits (clean)', 'SELECT @start_date AS d'),
  });
  await expectQuestion('plan', '--auto-apply');

  project.write({
    ...days('', `SELECT d FROM ${call} WHERE d BETWEEN @start_date AND @end_date`),
    'tests/test_days.yaml': `test_days: { model: ${schema}.days, vars: { start: 2026-03-01, end: 2026-03-01 }, outputs: { query: { rows: [] } } }`,
  });
  await expectQuestion('plan', '--explain');
  await expectQuestion('test');
  const { results } = JSON.parse((await project.ldk('check', '--json', ...TEAM)).stdout);
  expect(results.find(({ rule }) => rule === 'window-filter')).toMatchObject({
    status: 'skip',
    message: expect.stringContaining('memory.system.query, which may write'),
  });
  expect(await sent()).toBe(false);

  expect(await project.fail('plan', '--yes', ...TEAM)).toContain('FUNCTION_NOT_FOUND');
  expect(await sent()).toBe(true);
});
