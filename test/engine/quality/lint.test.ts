import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lintFailure, lintProject } from '../../../src/engine/quality/lint.ts';
import { loadUnitTests } from '../../../src/engine/quality/unit-tests.ts';
import { loadProject } from '../../../src/project/project.ts';
import type { Files } from '../../support/project-folder.ts';
import { setVariable } from '../../support/scratch-project.ts';
import { CONFIG, projectWith } from './support.ts';

const COLUMN_RULES = 'rules: [AmbiguousOrInvalidColumn, invalidselectstarexpansion, noambiguousprojections]';

async function lint(query: string, linter = COLUMN_RULES, files: Files = {}, properties = '') {
  const project = await projectWith({
    'config.yaml': `${CONFIG}linter: {enabled: true, ${linter}}\n`,
    'external_models.yaml':
      '- {name: raw.a, columns: {id: INT, name: TEXT, at: TIMESTAMP, info: "ROW(zip INT)"}}\n- {name: raw.b, columns: {id: INT, qty: INT, tags: "ARRAY(INT)"}}',
    'models/derived.sql':
      'MODEL (name s.derived, ignored_rules ALL); SELECT b.*, qty * 2 AS twice FROM raw.b',
    'models/seed.sql': "MODEL (name s.seed, kind SEED (path '../seeds/s.csv'), ignored_rules ALL);",
    'seeds/s.csv': 'x\n1\n',
    'models/m.sql': `MODEL (name s.m${properties});\n${query}`,
    ...files,
  });
  return lintProject(project, await loadUnitTests(project));
}

test.each([
  'SELECT x, y FROM undeclared.t WHERE z > 0',
  'SELECT * FROM s.seed',
  'SELECT * FROM s.derived WHERE twice > 1',
  'SELECT * FROM (SELECT x FROM undeclared.t)',
  'SELECT * FROM raw.a JOIN raw.b USING (id) WHERE id > 0',
  'SELECT a.id FROM raw.a JOIN raw.b ON a.id = b.id ORDER BY id',
  'SELECT name FROM raw.a JOIN (SELECT 1 AS n) ON id = n JOIN raw.b ON qty = n',
  'SELECT id + 1 AS next, next * 2 AS more FROM raw.a WHERE next > 0 GROUP BY next',
  'SELECT info.zip, a.info.zip AS z, raw.a.id, "$path" AS p, "NAME" FROM raw.a',
  'SELECT transform(tags, t -> t + 1) AS x, reduce(tags, 0, (s, v) -> s + v, s -> s) AS y FROM raw.b',
  'SELECT tag FROM raw.b CROSS JOIN UNNEST(tags) AS u (tag)',
  'SELECT ARRAY[id, qty][1] AS x FROM raw.b',
  'SELECT id FROM raw.a WHERE EXISTS (SELECT 1 FROM raw.b WHERE id = 1 AND name = CAST(qty AS varchar))',
  "SELECT EXTRACT(YEAR FROM at) AS y, at + INTERVAL '1' DAY AS d, at AT TIME ZONE 'UTC' AS z, DATE '2026-01-01' AS e FROM raw.a",
  "SELECT TRIM(BOTH 'x' FROM name) AS t, CAST(NULL AS ROW(p INT, q MAP(VARCHAR, DATE))) AS r, DOUBLE PRECISION '1' AS d FROM raw.a",
  'SELECT sum(qty) OVER (PARTITION BY id ORDER BY qty DESC NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS s, rank() OVER (w) AS r FROM raw.b WINDOW w AS (ORDER BY id)',
  'WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT n FROM t',
  'SELECT id::TEXT, name FROM raw.a UNION ALL SELECT CAST(id AS varchar), CAST(qty AS varchar) FROM raw.b',
  'SELECT p, q FROM (VALUES (1, 2)) AS v (p, q) GROUP BY GROUPING SETS ((p), (p, q))',
  'SELECT zip FROM (SELECT (info).zip FROM raw.a)',
  'SELECT n OVER (ORDER BY id MEASURES classifier(u) AS n ROWS CURRENT ROW PATTERN (u) DEFINE u AS true) AS c FROM raw.b',
  'SELECT * FROM undeclared.t TABLESAMPLE SYSTEM (1), undeclared.u FOR VERSION AS OF 1',
  'SELECT id <%> newer AS x FROM raw.a',
])('finds nothing wrong with %s', async (query) => {
  expect(await lint(query)).toEqual([]);
});

test.each([
  ['SELECT nmae FROM raw.a', 'No table in this query has a column nmae.'],
  ['SELECT EXTRACT(year FROM ta) y FROM raw.a', 'No table in this query has a column ta.'],
  ['SELECT transform(tags, t -> t) || t AS x FROM raw.b', 'No table in this query has a column t.'],
  ['SELECT sum(amount) AS amount FROM raw.b', 'No table in this query has a column amount.'],
  ['SELECT id FROM s.derived WHERE thrice > 1', 'No table in this query has a column thrice.'],
  ['WITH c AS (SELECT id FROM raw.a) SELECT name FROM c', 'No table in this query has a column name.'],
  ['SELECT x.qty FROM raw.a AS x JOIN undeclared.t ON true', 'x has no column qty.'],
  ['SELECT name FROM raw.a WHERE id IN (SELECT b.nope FROM raw.b)', 'b has no column nope.'],
  ['SELECT id FROM raw.a JOIN raw.b ON a.id = b.id', 'The column id is in both a and b.'],
  [
    'SELECT * FROM undeclared.t',
    'The * stands for the columns of lakehouse.undeclared.t, which nothing declares.',
  ],
  ['SELECT id + 1 FROM raw.a', 'This column has no name.'],
  ['SELECT id, name AS id FROM raw.a', 'More than one column is called id.'],
  ['SELECT * FROM raw.a, raw.b', 'More than one column is called id.'],
])('reports %s', async (query, message) => {
  expect(await lint(query)).toMatchObject([
    { message, level: 'error', place: { file: 'models/m.sql', line: 2 } },
  ]);
});

test('ALL, warn_rules and ignored_rules choose the rules and their level', async () => {
  const levels = async (...args: Parameters<typeof lint>) =>
    (await lint(...args)).map(({ rule, level }) => `${rule} ${level}`);
  const linter = 'rules: ALL, warn_rules: [noselectstar], ignored_rules: [invalidselectstarexpansion]';
  const query = 'SELECT * FROM undeclared.t';
  expect(await levels(query, linter)).toEqual([
    'noselectstar warning',
    'nomissingaudits error',
    'nomissingunittest error',
    'nomissingexternalmodels error',
  ]);
  const tested = { 'tests/test_m.yaml': 't: {model: s.m, outputs: {query: []}}' };
  const findings = await lint(
    query,
    linter,
    tested,
    ", audits not_null(columns := x), ignored_rules ['NoMissingExternalModels']",
  );
  expect(findings.map(({ rule }) => rule)).toEqual(['noselectstar']);
  expect(lintFailure(findings)).toBeUndefined();
  expect(lintFailure(await lint(query, linter))?.message).toBe('The linter found 3 errors.');
  expect(await lint(query, '', { 'config.yaml': `${CONFIG}linter: {rules: ALL}` })).toEqual([]);
});

test('refuses an unknown rule, and one in two lists', async () => {
  await expect(lint('SELECT 1 AS x', 'rules: [noselectstart]')).rejects.toMatchObject({
    fix: expect.stringContaining('Did you mean noselectstar?'),
  });
  await expect(lint('SELECT 1 AS x', 'rules: [noselectstar], warn_rules: [noselectstar]')).rejects.toThrow(
    'more than one of',
  );
});

test('what is cached follows the query, its layout and the columns of what it reads', async () => {
  const { root } = await projectWith({
    'config.yaml': `${CONFIG}linter: {enabled: true, ${COLUMN_RULES}}\n`,
  });
  setVariable('XDG_CACHE_HOME', join(root, '.cache'));
  mkdirSync(join(root, 'models'), { recursive: true });
  const after = async (name: string, query: string) => {
    writeFileSync(join(root, `models/${name}.sql`), `MODEL (name s.${name});\n${query}`);
    return lintProject(await loadProject(root), []).map(({ message, place }) => `${place.line}: ${message}`);
  };
  const lacks = (line: number, column: string) => [`${line}: No table in this query has a column ${column}.`];
  await after('parent', 'SELECT 1 AS a');
  expect(await after('child', 'SELECT b FROM s.parent')).toEqual(lacks(2, 'b'));
  const [file] = readdirSync(join(root, '.cache/ldk/lint')).map((name) =>
    join(root, '.cache/ldk/lint', name),
  );
  writeFileSync(file, readFileSync(file, 'utf8').replace('column b', 'column cached'));
  expect(await after('child', 'SELECT\n  b FROM s.parent')).toEqual(lacks(3, 'cached'));
  writeFileSync(file, '[[');
  expect(await after('child', 'SELECT b FROM s.parent')).toEqual(lacks(2, 'b'));
  expect(await after('parent', 'SELECT 1 AS b')).toEqual([]);
  expect(await after('child', 'SELECT a FROM s.parent')).toEqual(lacks(2, 'a'));
});

test('stars over a chain of self-joins stay small, and still show a repeated name', async () => {
  const ctes = Array.from({ length: 60 }, (_, n) => `c${n + 1} AS (SELECT * FROM c${n} x, c${n} y)`);
  expect(JSON.stringify(await lint(`WITH c0 AS (SELECT 1 AS a), ${ctes} SELECT * FROM c60`))).toContain(
    'More than one column is called a.',
  );
});
