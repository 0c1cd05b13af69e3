import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadProject } from '../../src/project/project.ts';
import { absentSources } from '../../src/workflows/check/absent-sources.ts';
import { runChecks } from '../../src/workflows/check/check.ts';
import { gatherFacts } from '../../src/workflows/check/facts.ts';
import { MACHINE_RULES } from '../../src/workflows/check/rules.ts';
import { writeStubs } from '../../src/workflows/missing-sources/stubs.ts';
import { scratchProject } from '../support/scratch-project.ts';

function withModels(queries: Record<string, string>, files = {}) {
  const models = Object.entries(queries).map(([name, sql]) => [
    `models/${name}.sql`,
    `MODEL (name m.${name});\n${sql}`,
  ]);
  const { root } = scratchProject({
    'config.yaml': 'model_defaults: { dialect: trino }\n',
    ...Object.fromEntries(models),
    ...files,
  });
  const request = { root, now: 0, live: false, signal: new AbortController().signal };
  const absent = async () => absentSources(await gatherFacts(request));
  return {
    root,
    request,
    stub: async () => writeStubs(await loadProject(root), await absent()),
    read: (file) => readFileSync(join(root, file), 'utf8'),
    columns: async () =>
      Object.fromEntries(
        (await absent()).map(({ name, columns }) => [
          name.table,
          columns.map((each) => `${each.name} ${each.type}`).sort(),
        ]),
      ),
  };
}

test('check names every source that has no fixture, with no cluster', async () => {
  const { request } = withModels(
    {
      orders: 'SELECT o.id, note FROM shop.s.orders o JOIN shop.s.loaded USING (id)',
      typo: 'SELECT id FROM m.ordrs',
      outside: 'SELECT name FROM tpch.tiny.nation, system.runtime.nodes',
      made: 'CREATE TABLE IF NOT EXISTS shop.s.made (id int);\nSELECT id FROM shop.s.made',
    },
    { 'fixtures/shop/s/loaded.csv': 'id\n1\n', 'ldk.yaml': 'catalogs: { tpch: { type: tpch } }\n' },
  );
  const results = await runChecks(
    request,
    MACHINE_RULES.map(({ name }) => name),
  );
  expect(results.filter(({ rule }) => rule === 'source-rows')).toMatchObject([
    {
      status: 'fail',
      message: expect.stringMatching(/^shop\.s\.orders .* use id, note\.$/),
      place: { line: 2 },
    },
    { status: 'fail', fix: expect.stringMatching(/^Did you mean lakehouse\.m\.orders\?/) },
  ]);
});

test.each([
  ['skip', false, 'localhost'],
  ['warn', true, 'trino.example.com'],
  ['warn', true, `"{{ env_var('LDK_UNSET_HOST') }}"`],
  ['fail', true, 'localhost'],
])(
  'with no fixture at all, the result is %s where live is %s and a gateway is at %s',
  async (status, live, host) => {
    const config = `model_defaults: { dialect: trino }\ngateways:\n  local: {}\n  prod:\n    connection:\n      type: trino\n      host: ${host}\n`;
    const { request } = withModels({ a: 'SELECT id FROM shop.s.a' }, { 'config.yaml': config });
    const results = await runChecks(
      { ...request, live },
      MACHINE_RULES.map(({ name }) => name),
    );
    expect(results.filter(({ rule }) => rule === 'source-rows')).toMatchObject([{ status }]);
  },
);

test('columns are followed through stars and CTEs, and a bare name goes to one table', async () => {
  const { columns } = withModels({
    all: "SELECT *, 'x' AS own FROM shop.s.a",
    reader: 'WITH unused AS (SELECT hidden FROM m.all) SELECT own, passed FROM m.all',
    joined: 'SELECT b.x, y, z FROM shop.s.b b JOIN shop.s.c c USING (k) WHERE c.y IS NULL',
  });
  expect(await columns()).toEqual({
    a: ['hidden varchar', 'passed varchar'],
    b: ['k varchar', 'x varchar', 'z varchar'],
    c: ['k varchar', 'y varchar'],
  });
});

test.each([
  ['SELECT sum(t.x) AS s FROM shop.s.t t', 'x decimal(18, 2)'],
  ["SELECT 1 AS n FROM shop.s.t WHERE user_id = 'u1'", 'user_id varchar'],
  ['SELECT user_id FROM shop.s.t', 'user_id bigint'],
  ['SELECT 1 AS n FROM shop.s.t WHERE x IN (1, 2)', 'x bigint'],
  ['SELECT 1 AS n FROM shop.s.t WHERE NOT x', 'x boolean'],
  ["SELECT date_trunc('day', x) AS d FROM shop.s.t", 'x timestamp(6)'],
  ["SELECT 1 AS n FROM shop.s.t WHERE ship_date > DATE '2020-01-01'", 'ship_date date'],
  ['SELECT u FROM shop.s.t t CROSS JOIN UNNEST(t.x) AS e (u)', 'x array(varchar)'],
  ['SELECT t.x.size.width * 2 AS w FROM shop.s.t t', 'x row("size" row("width" decimal(18, 2)))'],
  ['WITH c AS (SELECT x AS y FROM shop.s.t) SELECT avg(y) AS a FROM c', 'x decimal(18, 2)'],
  ['SELECT 1 AS n FROM shop.s.t t JOIN shop.s.known k ON t.x = k.code', 'x uuid'],
])('%s needs %s', async (query, column) => {
  const known = {
    'external_models.yaml': '- { name: shop.s.known, columns: { code: UUID } }\n',
    'fixtures/shop/s/known.csv': 'code\n',
  };
  expect(await withModels({ a: query }, known).columns()).toEqual({ t: [column] });
});

test('stubs keep the declarations and comments that there are', async () => {
  const declared = '# Ours.\n- name: shop.s.a # first\n  columns:\n    x: DATE\n    spare: INT\n';
  const { stub, read, columns } = withModels(
    { a: 'SELECT x FROM shop.s.a', b: 'SELECT "a,b" FROM shop.s.b', c: 'SELECT count(*) AS n FROM shop.s.c' },
    { 'external_models.yaml': declared },
  );
  await stub();
  expect(['a', 'b', 'c'].map((name) => read(`fixtures/shop/s/${name}.csv`))).toEqual([
    'x,spare\n',
    '"a,b"\n',
    'id\n',
  ]);
  expect(read('external_models.yaml')).toMatch(
    new RegExp(`^${declared}- name: .*b.*\n  columns:\n    a,b: varchar\n`),
  );
  expect(await columns()).toEqual({});
});

test('a declaration file that cannot be edited leaves no fixture behind', async () => {
  const { stub, root } = withModels(
    { a: 'SELECT x FROM shop.s.a' },
    { 'external_models.yaml': '{# none #}\n[]\n' },
  );
  await expect(stub()).rejects.toMatchObject({ code: 'yaml' });
  expect(existsSync(join(root, 'fixtures'))).toBe(false);
});
