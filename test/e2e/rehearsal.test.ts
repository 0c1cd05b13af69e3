import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GROUPS } from '../../src/workflows/check/rules.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';

const NO_RULES = [
  '--skip',
  Object.values(GROUPS)
    .flatMap((rules) => rules.map(({ name }) => name))
    .join(),
];

async function useRehearsal(schema, files) {
  await activateSqlmesh();
  const project = await useModels(schema, files);
  const leftovers = () => project.lines("SHOW SCHEMAS FROM lakehouse LIKE '%rehearsal%'");
  return { ...project, leftovers };
}

test('a rehearsal tells causes from their downstream, and changes nothing', async () => {
  const schema = uniqueName('rehearse');
  const file = (name, text, header = 'kind VIEW') => ({
    [`models/${name}.sql`]: model(`${schema}.${name}`, header, text),
  });
  const project = await useRehearsal(schema, {
    'config.yaml': `model_defaults: { dialect: trino, start: '2026-03-01' }
before_all: ['CREATE OR REPLACE VIEW sources.${schema}.rate AS SELECT 4 AS n']\n`,
    ...file(
      'days',
      `SELECT day FROM UNNEST(sequence(DATE '2026-03-01', DATE '2026-03-09')) AS t (day)
WHERE day BETWEEN @start_date AND @end_date;\nINSERT INTO sources.${schema}.log VALUES (1);`,
      'kind INCREMENTAL_BY_TIME_RANGE (time_column day)',
    ),
    ...file(
      'cause',
      `SELECT 1 AS id, 10 * mod(7, n) AS n FROM sources.${schema}.rate`,
      'grain id, columns (id INT, n INT)',
    ),
    ...file('reader', `SELECT n FROM ${schema}.cause`),
    ...file(
      'unreached',
      `SELECT id FROM ${schema}.cause`,
      'profiles (id), assertions (not_null(columns := (id)))',
    ),
    ...file(
      'refused',
      'SELECT CAST(NULL AS int) AS n',
      'audits (not_null(columns := (n), blocking := false))',
    ),
  });
  await project.rows(`CREATE TABLE sources.${schema}.log (n int)`);
  await project.apply(...onDay(3));
  project.write({
    // SQLMesh reads the text as 0, and Trino as 25.
    ...file('refused', "SELECT 1 / CAST(100 * DECIMAL '0.25' AS int) AS n", 'kind FULL'),
    ...file('custom', 'SELECT 1 AS n', "kind CUSTOM (materialization 'absent')"),
    ...file('waiting', `SELECT n FROM ${schema}.refused`),
  });
  const served = () =>
    project.lines(`SELECT table_name FROM lakehouse.information_schema.tables WHERE table_schema LIKE '%${schema}'
UNION ALL SELECT CAST(day AS varchar) FROM lakehouse.${schema}.days UNION ALL SELECT 'logged' FROM sources.${schema}.log`);
  const before = await served();

  const { exitCode, stdout } = await project.ldk('check', '--rehearse', '--json', ...NO_RULES, ...onDay(6));
  expect(exitCode).toBe(1);
  const { rehearsal, results } = JSON.parse(stdout);
  const key = (name) => `lakehouse.${schema}.${name}`;
  expect(rehearsal, JSON.stringify(results.at(-1))).toBeDefined();
  expect(Object.fromEntries(rehearsal.models.map((each) => [each.model, each]))).toMatchObject({
    [key('days')]: { status: 'same', diff: { rows: { before: 5, after: 5 } } },
    [key('cause')]: {
      status: 'different',
      causes: [],
      diff: { samples: { changed: [{ before: { n: 30 }, after: { n: 2 } }] } },
    },
    [key('reader')]: { status: 'different', causes: [key('cause')] },
    [key('unreached')]: { status: 'same' },
    [key('refused')]: { status: 'unbuilt', sqlmesh: expect.stringContaining('Division by zero'), causes: [] },
    [key('custom')]: {
      status: 'unbuilt',
      ldk: expect.stringContaining('CUSTOM'),
      sqlmesh: expect.stringContaining('absent'),
    },
    [key('waiting')]: { status: 'unbuilt', causes: [key('refused')] },
  });
  expect(rehearsal.spared).toEqual([`sources.${schema}.log`]);
  expect(results).toContainEqual(
    expect.objectContaining({
      status: 'fail',
      file: 'models/cause.sql',
      message: expect.stringContaining('1 row changed in n'),
    }),
  );
  expect(await served()).toEqual(before);
  expect(await project.leftovers()).toEqual([]);
  expect(existsSync(join(project.root, '.cache'))).toBe(false);
});

test('the next command clears what a killed rehearsal left', async () => {
  const schema = uniqueName('killed');
  const project = await useRehearsal(schema, {
    'models/one.sql': model(`${schema}.one`, 'kind FULL', 'SELECT 1 AS n'),
  });
  const running = project.spawn('check', '--rehearse', ...NO_RULES);
  await expect.poll(project.leftovers, { timeout: 60_000 }).not.toEqual([]);
  running.kill('SIGKILL');
  await running;
  expect(await project.leftovers()).not.toEqual([]);
  await project.succeed('plan');
  expect(await project.leftovers()).toEqual([]);
  expect(existsSync(join(project.root, '.state/rehearsal'))).toBe(false);
});
