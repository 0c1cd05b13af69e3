import { expect, test } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { sharedCluster, uniqueName } from '../support/shared-cluster.ts';

test('an edit sends only the statements that it needs', async () => {
  const s = uniqueName('thrift');
  const file = (descriptions: string, value = 1) => ({
    'models/m.sql': model(
      `${s}.m`,
      `kind FULL, audits (not_null(columns := (a, b))), column_descriptions (${descriptions})`,
      `SELECT ${value} AS a, 2 AS b, 3 AS c`,
    ),
  });
  const project = await useModels(s, file("a = 'one', b = 'two', c = 'three'"));
  const plan = async () => (await project.succeed('plan', '--auto-apply', '--verbose')).stderr;
  const comments = async () =>
    (await project.rows(`SHOW COLUMNS FROM lakehouse.${s}.m`)).map((row) => row[3]);
  await plan();

  project.write(file("a = 'one', b = 'it''s new'"));
  const described = await plan();
  expect(
    described.match(/COMMENT ON COLUMN \S+|CREATE OR REPLACE VIEW/g)?.map((text) => text.slice(-3)),
  ).toEqual(['"b"', '"c"']);
  expect(await comments()).toEqual(['one', "it's new", '']);

  project.write(file("a = 'one', b = 'it''s new'", 7));
  const edited = await plan();
  expect(edited).toContain('CREATE OR REPLACE VIEW');
  expect(edited).not.toMatch(/EXPLAIN|system\.metadata/);
  expect(await comments()).toEqual(['one', "it's new", '']);
});

test('a plan runs the unit tests that have not passed as they now are', async () => {
  const s = uniqueName('passed');
  const unitTest = (name: string, rows: string) => `test_${name}:
  model: ${s}.${name}
  outputs: { query: ${rows} }`;
  const project = await useModels(s, {
    'models/fixed.sql': model(`${s}.fixed`, 'kind VIEW', 'SELECT 41 + 1 AS fixed_value'),
    'models/drawn.sql': model(`${s}.drawn`, 'kind VIEW', 'SELECT random(1) AS drawn_value'),
    'tests/test_fixed.yaml': unitTest('fixed', '{ path: tests/rows.csv }'),
    'tests/rows.csv': 'fixed_value\n42\n',
    'tests/test_drawn.yaml': unitTest('drawn', '[{ drawn_value: 0 }]'),
  });
  const tested = async (command: string) =>
    (await project.succeed(command, '--verbose')).stderr.match(/\w+(?=_value)/g)?.sort();
  await project.succeed('plan', '--auto-apply');
  expect(await tested('plan')).toEqual(['drawn']);
  expect(await tested('test')).toEqual(['drawn', 'fixed']);

  const failure = async () => (await project.ldk('plan')).stderr;
  project.write({ 'tests/rows.csv': 'fixed_value\n43\n' });
  expect([await failure(), await failure()]).toEqual(Array(2).fill(expect.stringContaining('test_fixed:')));
  project.write({
    'tests/rows.csv': 'fixed_value\n42\n',
    'models/fixed.sql': model(`${s}.fixed`, 'kind VIEW', 'SELECT 41 AS fixed_value'),
  });
  expect(await failure()).toContain('test_fixed:');
});

test('a statement gets the settings for few rows only where ldk has counted them', async () => {
  const s = uniqueName('few');
  const audited = (name: string, header: string, query: string) => ({
    [`models/${name}.sql`]: model(`${s}.${name}`, `${header}, audits (unique_values(columns := n))`, query),
  });
  const project = await useModels(s, {
    ...audited('source', 'kind FULL', 'SELECT regionkey AS n FROM tpch.tiny.region'),
    ...audited('viewed', 'kind VIEW', `SELECT n FROM ${s}.source`),
    ...audited('copied', 'kind FULL', `SELECT n FROM ${s}.viewed`),
    ...audited('own', 'kind FULL, session_properties (task_concurrency = 2)', `SELECT n FROM ${s}.source`),
    ...audited(
      'many',
      'kind FULL',
      `SELECT n + 5 * a + 1000 * b AS n FROM ${s}.source
       CROSS JOIN UNNEST(sequence(0, 199)) AS t (a) CROSS JOIN UNNEST(sequence(0, 100)) AS u (b)`,
    ),
  });
  await project.succeed('plan', '--auto-apply');
  const statements = await project.rows(`SELECT query_id, query FROM system.runtime.queries
    WHERE regexp_like(query, '^(CREATE OR REPLACE TABLE|SELECT p0)') AND query LIKE '%ldk__${s}%' ORDER BY query_id`);
  const tuned = [];
  for (const [id, text] of statements) {
    const info = await fetch(`${sharedCluster().url}/v1/query/${id}`, {
      headers: { 'X-Trino-User': 'trino' },
    });
    if ((await info.json()).session.systemProperties.task_concurrency === '1')
      tuned.push(`${text.split(' ')[0]} ${/"(source|viewed|copied|own|many)__/.exec(text)[1]}`);
  }
  expect(tuned.sort()).toEqual(['CREATE copied', 'SELECT copied', 'SELECT source', 'SELECT viewed']);
});
