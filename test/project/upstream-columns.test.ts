import { expect, test } from 'vitest';
import { queryLineage } from '../../src/core/sql/lineage/query-lineage.ts';
import { toSql } from '../../src/core/sql/print.ts';
import { sampleQuery } from '../../src/project/models/reads.ts';
import { MACRO_CASES, PARENTS } from '../core/sql/macro-cases.ts';
import { modelFrom, projectWith, refusal } from './folder.ts';

const FILES = {
  'config.yaml': 'variables: { n: 2 }',
  'models/t.sql': `MODEL (name s.t); ${PARENTS.t}`,
  'models/u.sql': `MODEL (name s.u); ${PARENTS.u}`,
  'models/seed.sql': "MODEL (name s.seed, kind SEED (path 'seed.csv'))",
  'models/seed.csv': '\uFEFFId,"name",note\r\n1,a,b\r\n',
  'models/open.sql': 'MODEL (name s.open); SELECT 1 AS a, * FROM raw.undeclared',
  'models/scd.sql':
    'MODEL (name s.scd, kind SCD_TYPE_2_BY_COLUMN (unique_key a, columns [d])); SELECT * EXCEPT (c) FROM s.u',
  'external_models.yaml': '- { name: raw.events, columns: { id: int, order: int, secret: varchar } }',
};

/** From the model as state holds it. */
async function rendered(query: string) {
  const { models, config } = await projectWith({ ...FILES, 'models/m.sql': `MODEL (name s.m); ${query}` });
  return sampleQuery(JSON.parse(JSON.stringify(models.find(({ name }) => name.table === 'm'))), config);
}

test.each([
  ...MACRO_CASES,
  ['SELECT * EXCEPT (note) FROM s.seed', 'SELECT id, name FROM s.seed'],
  ['SELECT * EXCEPT (secret) FROM raw.events', 'SELECT id, "order" FROM raw.events'],
  ['SELECT * EXCEPT (valid_to) FROM s.scd', 'SELECT a, d, valid_from FROM s.scd'],
  ['SELECT 1 AS e, * EXCEPT (a, c, d) FROM s.u', 'SELECT 1 AS e FROM s.u'],
  ["SELECT * FROM @RESOLVE_TEMPLATE('@{schema_name}.u', mode := 'table')", 'SELECT * FROM "s"."u"'],
])('%s', async (query, sql) => {
  expect(toSql(await rendered(query)).text).toBe(sql);
});

test.each([
  ['SELECT * EXCEPT (a) FROM raw.undeclared', /^models\/m.sql:1 \* EXCEPT needs .*external_models/],
  ['SELECT * REPLACE (1 AS a) FROM s.open', /REPLACE needs/],
  ['SELECT * EXCEPT (a) FROM s.t NATURAL JOIN s.u', /EXCEPT needs/],
  ['SELECT * EXCEPT (a) FROM (SELECT 1 AS a, 2)', /EXCEPT needs/],
  ["@UNION('all', s.t, s.open)", /@UNION needs/],
  ["@UNION('all', s.t, s.seed)", /no column in common/],
  ['SELECT * REPLACE (a + 1) FROM s.t', /names no column/],
  ['SELECT * EXCEPT (id,\nsecrte) FROM raw.events', /m.sql:2 .*no column secrte.*Did you mean secret\?/],
  ['SELECT * EXCLUDE (password) FROM raw.events', /no column password.*one of: id, order, secret/],
  ['SELECT * REPLACE (NULL AS secrets) FROM raw.events', /Did you mean secret\?/],
  ['SELECT @STAR(raw.events, exclude := [secrt]) FROM raw.events', /Did you mean secret\?/],
  ['SELECT t.* EXCEPT (d) FROM s.t, s.u', /no column d/],
  ['WITH p AS (SELECT 1 AS a, 2 AS b) SELECT * EXCEPT (c) FROM p', /no column c/],
  ['SELECT * EXCEPT (a, b, c) FROM s.t', /leaves no column/],
  ["SELECT @PIVOT(c, ['x'], sufix := 'y') FROM s.t", /wrong arguments.*suffix/],
  ["@DATE_SPINE('hour', '2024-01-01', '2024-01-02')", /wrong arguments.*quarter/],
])('refuses %s', async (query, message) => {
  expect(await refusal(() => rendered(query))).toMatch(message);
});

test('lineage follows a replaced column, and does not see an excepted one', async () => {
  const tables = { catalog: 'lakehouse', columnsOf: () => undefined };
  const { outputs } = queryLineage(
    await rendered('SELECT * EXCEPT (c) REPLACE (a + 1 AS b) FROM s.t'),
    tables,
  );
  expect(outputs.map(({ name, uses }) => `${name}<${uses.map(({ column }) => column)}`)).toEqual([
    'a<a',
    'b<a',
  ]);
});

test('columns come through a chain of stars that is deeper than the call stack', async () => {
  const { models, config } = await projectWith({
    'models/first.sql': 'MODEL (name s.m0); SELECT 1 AS a, 2 AS b',
    'models/link.sql': `MODEL (name s.@{own}, blueprints (${Array.from({ length: 2000 }, (_, n) => `(own := m${n + 1}, parent := m${n})`)}));
      SELECT * FROM s.@{parent}`,
    'models/last.sql': 'MODEL (name s.last); SELECT * EXCEPT (b) FROM s.m2000',
  });
  expect(toSql(sampleQuery(models.at(-1), config)).text).toBe('SELECT a FROM s.m2000');
});

test('a model that needs no columns keeps none, so that its fingerprint stays', async () => {
  const query = "SELECT * EXCEPT (SELECT 2 * replace('1', '1', '2') FROM s.t)";
  expect(Object.keys((await modelFrom(`MODEL (name s.m); ${query}`, FILES)).scope)).not.toContain('columns');
});
