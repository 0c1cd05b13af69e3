import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyRename, planRename } from '../../src/workflows/rename/rename.ts';
import { newProject } from '../support/project-folder.ts';

/** Each file is written with `«old|new»` where the rename must change it. */
async function expectRename(marked: Record<string, string>, from: string, to: string, moves = {}) {
  const version = (side: string) =>
    Object.entries(marked).map(([file, text]) => [file, text.replace(/«(.*?)\|(.*?)»/g, side)]);
  const { root } = newProject(Object.fromEntries(version('$1')));
  await applyRename(await planRename(root, from, to));
  const saved = Object.keys(marked).map((file) => [
    file,
    readFileSync(join(root, moves[file] ?? file), 'utf8'),
  ]);
  expect(Object.fromEntries(saved)).toEqual(Object.fromEntries(version('$2')));
  for (const file of Object.keys(moves)) expect(existsSync(join(root, file))).toBe(false);
}

async function refusal(files: Record<string, string>, from: string, to: string) {
  const { root } = newProject(files);
  const error = await planRename(root, from, to)
    .then(applyRename)
    .catch((caught) => caught);
  for (const [file, text] of Object.entries(files)) expect(readFileSync(join(root, file), 'utf8')).toBe(text);
  return `${error.place?.file}: ${error.message} ${error.fix}`;
}

test('a model is renamed in every kind of file, and what only looks like it stays', () =>
  expectRename(
    {
      'config.yaml':
        'after_all:\n  - ANALYZE «sales.orders|gold.deals» # keep\n  - ANALYZE other.sales.orders\n',
      'models/sales/orders.sql':
        "\uFEFFMODEL (\r\n  name «sales.orders|gold.deals», -- mine\r\n  kind FULL, grain id\r\n);\r\nSELECT 1 AS id, 'sales.orders' AS orders\r\n",
      'models/reader.sql': `MODEL (name s.reader, depends_on ('«sales.orders|gold.deals»'));
WITH sales AS (SELECT 1 AS orders)
SELECT «ORDERS|deals».id, lakehouse."«sales|gold»"."«orders|deals»".orders, (SELECT sales.orders FROM sales) AS n
FROM lakehouse.«sales|gold» /* here */ . «orders|deals»
JOIN other.sales.orders AS theirs ON @IF(1 = 1, true, theirs.id IN (SELECT id FROM «sales.orders|gold.deals»))`,
      'models/jinja.sql':
        'MODEL (name s.jinja);\nJINJA_QUERY_BEGIN;\nSELECT {{ 1 }} AS n FROM «sales.orders|gold.deals» o\nJINJA_END;',
      'audits/known.sql':
        'AUDIT (name known, standalone true);\nSELECT * FROM «sales.orders|gold.deals» AS o WHERE id < 0',
      'tests/test_reader.yaml': `test_it:
  model: s.reader
  inputs:
    "«sales.orders|gold.deals»": [{ id: 1, orders: sales.orders }] # data
  outputs: { query: { rows: [] } }
`,
      'dq/orders.yaml': `kind: dq
depends_on: [«sales.orders|gold.deals»]
rules:
  - failed rows:
      fail query: >
        SELECT «orders|deals».id
        FROM «sales.orders|gold.deals» WHERE orders = 'sales.orders'
`,
      'semantics/sales.yaml': `kind: semantic
name: sales
depends_on: «sales.orders|gold.deals»
dimensions: [id, orders]
measures: [{ name: kinds, type: count_distinct, expression: "{sales.orders}" }]
`,
    },
    'orders',
    'gold.deals',
    { 'models/sales/orders.sql': 'models/gold/deals.sql' },
  ));

test('a column is renamed in every kind of file, and readers keep their own names', () =>
  expectRename(
    {
      'models/orders.sql': `MODEL (
  name s.orders, tags (cid), description 'By cid',
  kind INCREMENTAL_BY_UNIQUE_KEY (unique_key «cid|buyer», when_matched (WHEN MATCHED THEN UPDATE SET target.n = source.«cid|buyer»)),
  grain «cid|buyer», column_descriptions («cid|buyer» = 'cid'),
  audits (not_null(columns := («cid|buyer», n)), known(mine := «cid|buyer», theirs := cid))
);
WITH final AS (SELECT r.«cid|cid AS buyer», n FROM raw.orders r WHERE cid > 0)
SELECT * FROM final ORDER BY «cid|buyer»`,
      'models/people.sql': 'MODEL (name s.people, grain cid);\nSELECT 1 AS cid',
      'models/star.sql': 'MODEL (name s.star, grain «cid|buyer»);\nSELECT o.* FROM s.orders o',
      'models/reader.sql': `MODEL (name s.reader, grain cid);\r
WITH mine AS (SELECT «cid|buyer», n FROM s.star)\r
SELECT mine.«"cid"|"buyer" AS cid», p.cid AS other, sum(n) AS n\r
FROM mine JOIN s.people p ON p.cid = mine.«CID|buyer» GROUP BY 1, 2 ORDER BY cid`,
      'audits/known.sql':
        'AUDIT (name known);\nSELECT * FROM @this_model t WHERE t.«cid|buyer» > 0 AND @mine NOT IN (SELECT @theirs FROM s.people)',
      'tests/test_reader.yaml': `test_it:
  model: s.reader
  inputs:
    s.star: { path: tests/star.csv }
    s.people: [{ cid: 1 }]
  outputs:
    query: [{ cid: 1 }]
    ctes: { mine: { rows: [{ «cid|buyer»: 1, n: cid }] } }
test_own:
  model: s.orders
  inputs: { raw.orders: [{ cid: 1, n: 1 }] }
  outputs:
    query: { query: "SELECT 1 AS «cid|buyer», 1 AS n", columns: { «cid|buyer»: int } }
`,
      'tests/star.csv': 'n;«cid|buyer»\n1;cid\n',
      'dq/orders.yaml': `kind: dq
depends_on: s.orders
filter: «cid|buyer» > 0
profiles: [«cid|buyer»]
rules:
  - missing_count(«cid|buyer») = 0
  - invalid_count(«cid|buyer») = 0: { name: cid, valid values: [cid] }
  - failed rows:
      fail query: 'SELECT n FROM s.orders o, s.people p WHERE ''a'' > ''b'' AND o.«cid|buyer» = p.cid AND now() > \${execution_dt}'
`,
      'semantics/all.yaml': `kind: semantic
name: orders
depends_on: s.orders
dimensions: [n, { name: «cid|buyer», description: cid }]
measures: [{ name: buyers, type: count_distinct, expression: "{orders.«cid|buyer»}", filters: ["«cid|buyer» > 0"] }]
joins: [{ name: people, type: many_to_one, on: «"cid"|[[buyer, cid]]» }]
---
kind: semantic
name: people
depends_on: s.people
dimensions: [cid]
---
kind: metric
name: buyers
measure: orders.buyers
dimensions: [orders.«cid|buyer», { name: person, ref: people.cid }]
`,
    },
    's.orders.cid',
    'buyer',
  ));

test('policies, masks and rollups follow a column, and a measure of its name stays', () =>
  expectRename(
    {
      'models/a.sql': 'MODEL (name s.a, grain id);\nSELECT 1 AS id, 2 AS «paid|sum_paid», now() AS at',
      'semantics/a.yaml': `kind: semantic
name: a
depends_on: s.a
dimensions: [id, at, { name: «paid|sum_paid», mask_expression: "round(«paid|sum_paid», -2)" }]
measures: [{ name: total, type: sum, expression: «paid|sum_paid», rolling_window: { trailing: 7 days } }]
policies: [{ group: paid, mask: [«paid|sum_paid»], filter: [{ member: «paid|sum_paid», operator: equals, values: [paid] }] }]
rollups: [{ name: paid, dimensions: [«paid|sum_paid»], time_dimension: at, granularity: day }]
---
kind: semantic
name: b
depends_on: s.a
dimensions: [id]
measures: [{ name: paid, type: sum, expression: «paid|sum_paid» }]
rollups: [{ name: all, measures: [paid] }]
---
kind: semantic
name: c
depends_on: s.a
dimensions: { includes: [id], proxies: [{ name: spent, measure: b.paid }] }
---
{ kind: metric, name: m, measure: b.paid }
`,
    },
    'a.paid',
    'sum_paid',
  ));

test("a seed's column is renamed in its file", () =>
  expectRename(
    {
      'models/a.sql': "MODEL (name s.a, kind SEED (path '../a.csv'), columns («id|code» int, n int));",
      'a.csv': '\uFEFF"«id|code»",n\r\n1,2\r\n',
    },
    'a.id',
    's.a.code',
  ));

const A = { 'models/a.sql': 'MODEL (name s.a, audits (own()));\nSELECT 1 AS id, 2 AS n' };
const OWN = { ...A, 'audits/own.sql': 'AUDIT (name own);\nSELECT * FROM @this_model WHERE id < 0' };
const reader = (query: string, header = '') => ({
  ...OWN,
  'models/b.sql': `MODEL (name s.b${header});\n${query}`,
});

test.each([
  [OWN, 's.aa', 'c', 'Did you mean s.a?'],
  [OWN, 's.a.idd', 'c', 'Did you mean id?'],
  [OWN, 's.a.id', 'n', 'already has a column n'],
  [OWN, 's.a', 'select', 'would need quotes'],
  [OWN, 's.a', 'other.s.a', 'out of the catalog'],
  [reader('SELECT 1 AS id'), 's.a', 'b', 'already has a table'],
  [reader('SELECT 1 AS id', ', audits (own())'), 's.a.id', 'c', 'audits/own.sql: This text serves several'],
  [reader('SELECT n FROM s.a JOIN raw.t USING (id)'), 's.a.id', 'c', 'models/b.sql: This join needs id'],
  [
    reader(
      'SELECT * FROM s.a',
      ', kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, forward_only true, on_destructive_change allow)',
    ),
    's.a.n',
    'c',
    'without asking',
  ],
  [reader('SELECT * FROM s.a'), 's.b.id', 'c', 'comes through a *'],
  [reader('SELECT id, c FROM s.a, (SELECT 1 AS c)'), 's.a.id', 'c', 'would read something else'],
  [reader('SELECT c.id FROM s.a, raw.t AS c'), 's.a', 'c', 'would read something else'],
  [reader('@DEF(t, a);\nSELECT id FROM s.@{t}'), 's.a', 'c', 'would read something else'],
])('refused, with every file as it was: %#', async (files, from, to, message) => {
  expect(await refusal(files, from, to)).toContain(message);
});

test('in any layout, renaming a model and renaming it back gives the same bytes', async () => {
  const gap = fc.constantFrom(' ', '\r\n', '\n\t', ' /* s.a */ ', ' -- é 😀 s.a\n');
  const words =
    'SELECT a . id , s . a . n FROM s . a WHERE id IN ( SELECT x.id FROM lakehouse . s . a x )'.split(' ');
  await fc.assert(
    fc.asyncProperty(fc.array(gap, { minLength: words.length, maxLength: words.length }), async (gaps) => {
      const files = reader(words.map((word, index) => word + gaps[index]).join(''));
      const { root } = newProject(files);
      const read = () => readFileSync(join(root, 'models/b.sql'), 'utf8');
      await applyRename(await planRename(root, 's.a', 't.c'));
      expect(read()).not.toBe(files['models/b.sql']);
      await applyRename(await planRename(root, 't.c', 's.a'));
      expect(read()).toBe(files['models/b.sql']);
    }),
    { seed: 19, numRuns: 15 },
  );
});
