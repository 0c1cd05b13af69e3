import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { compileQuery } from '../../src/semantic/compile.ts';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { askInline, inlineTables, layerOf, modelFiles } from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

const tablesOf = (people, visits) => ({
  people: {
    grain: 'id',
    columns: { id: 'integer', email: 'varchar', pay: 'integer', town: 'varchar', born: 'timestamp(6)' },
    rows: people,
  },
  visits: { grain: 'id', columns: { id: 'integer', person: 'integer', place: 'varchar' }, rows: visits },
});
const VISITS = ["1, 1, 'pier'", "2, 1, 'park'", "3, 2, 'pier'", "4, 3, 'park'", "5, NULL, 'pier'"];
const TABLES = tablesOf(
  [
    "1, 'ada@a.org', 10, 'Bath', '2000-01-01 23:30:00'",
    "2, 'bo@b.org', 70, 'Bath', '2000-01-02 01:00:00'",
    "3, 'cy@a.org', 30, 'York', '1990-05-05 00:00:00'",
  ],
  VISITS,
);
/** It differs only in what `support` may not see. */
const OTHERWISE = tablesOf(
  [
    "1, 'zed@a.org', 99, 'Bath', '2000-01-01 23:30:00'",
    "2, 'al@b.org', 1, 'Bath', '2000-01-02 01:00:00'",
    "3, 'di@c.org', 500, 'Hull', NULL",
    "3, 'ed@d.org', 7, NULL, NULL",
  ],
  VISITS,
);

const filesWith = (policies = '') => ({
  ...modelFiles('shop', TABLES),
  'models/semantics/people.yml': `kind: semantic
name: people
depends_on: shop.people
dimensions:
  - { name: id, mask_expression: "0" }
  - { name: email, mask_expression: "concat('***@', split_part(email, '@', 2))" }
  - { name: pay, mask_expression: "'***'" }
  - town
  - born
measures:
  - { name: payroll, type: sum, expression: pay }
  - { name: first_email, type: min, expression: email }
  - { name: rich, type: count, filters: ["pay > 50"] }
segments:
  - { name: named_a, expression: "email LIKE 'a%'" }
  - { name: in_bath, expression: "town = 'Bath'" }
policies:
  - group: staff
  - { group: support, mask: [email, pay], filter: [{ member: in_bath, operator: equals, values: [true] }] }
  - { group: press, mask: [id] }
  - { group: clerk, mask: id }
  - { group: nurse, filter: [{ member: born, operator: onTheDate, values: [2000-01-01] }] }
${policies}`,
  'models/semantics/visits.yml': `kind: semantic
name: visits
depends_on: shop.visits
dimensions: [{ name: person, mask_expression: "-1" }, place]
measures: [{ name: top_pay, type: max, expression: "{people.pay}" }]
joins: [{ name: people, type: many_to_one, on: [[person, id]] }]
policies: [{ group: staff }, { group: support }, { group: press }, { group: clerk, mask: person }]
`,
});

let layer: SemanticLayer;
beforeAll(async () => {
  layer = await layerOf(filesWith(), TABLES, sharedTrino());
});
const ask = async (viewer, query, tables = TABLES) =>
  (await askInline(sharedTrino(), { ...layer, viewer }, query, tables)).rows.map((row) =>
    row.map(String).join('|'),
  );

test.concurrent('a group sees its rows, with masks in the type of their column', async () => {
  const query = { dimensions: ['people.email', 'people.pay'] };
  expect(await ask('staff', query)).toEqual(['ada@a.org|10', 'bo@b.org|70', 'cy@a.org|30']);
  expect(await ask('support', query)).toEqual(['***@a.org|null', '***@b.org|null']);
  expect(await ask('support', { measures: ['visits.count'], dimensions: ['people.town'] })).toEqual([
    'Bath|3',
    'null|2',
  ]);
  expect(await ask('nurse', { dimensions: ['people.id'], timezone: 'America/Lima' })).toEqual(['1']);
});

test.concurrent('no answer depends on a masked value or a hidden row', async () => {
  const query = fc.record({
    measures: fc.subarray(
      [
        'people.payroll',
        'people.first_email',
        'people.rich',
        'people.count',
        'visits.top_pay',
        'visits.count',
      ],
      { minLength: 1 },
    ),
    dimensions: fc.subarray(['people.email', 'people.pay', 'people.town', 'visits.place'], { maxLength: 2 }),
    segments: fc.subarray(['people.named_a']),
    filters: fc.subarray(
      [
        { member: 'people.email', operator: 'notStartsWith', values: ['b'] },
        { member: 'people.pay', operator: 'notEquals', values: [70] },
        { member: 'people.rich', operator: 'lt', values: [1] },
      ],
      { maxLength: 2 },
    ),
    order: fc
      .subarray([['people.first_email', 'desc']])
      .map((order) => [...order, ['people.payroll', 'asc']]),
  });
  let rows = 0;
  for (const each of fc.sample(query, { seed: 20, numRuns: THOROUGH ? 50 : 2 })) {
    const [seen, otherwise] = await Promise.all(
      [TABLES, OTHERWISE].map((tables) => ask('support', each, tables)),
    );
    expect(otherwise, JSON.stringify(each)).toEqual(seen);
    rows += seen.length;
  }
  expect(rows).toBeGreaterThan(0);
});

test.concurrent('a masked key joins only to a masked key, and still tells rows apart', async () => {
  const query = { measures: ['people.payroll'], dimensions: ['visits.place', 'people.id'] };
  await expect(ask('press', query)).rejects.toThrow('joins on people.id, which is masked for press');
  expect(await ask('clerk', query)).toEqual(['pier|0|80', 'park|0|40']);
  await expect(ask('clerk', query, OTHERWISE)).rejects.toThrow('has 2 rows with id = 0.');
});

test.concurrent('a condition that fails never quotes a hidden row', async () => {
  const query = { dimensions: ['people.town'], limit: Infinity, order: [] };
  const { sql } = compileQuery({ ...layer, viewer: 'support' }, query, { now: 0 });
  const probe = `SELECT * FROM (${inlineTables(sql, TABLES)}) t (town) WHERE CAST(replace(town, 'Bath', '1') AS integer) = 1`;
  expect((await sharedTrino().query(probe)).rows).toEqual([['Bath']]);
});

test.concurrent("a filter's value is checked against its column when the layer is", async () => {
  const files = filesWith('  - { group: odd, filter: [{ member: pay, operator: gt, values: [much] }] }');
  await expect(layerOf(files, TABLES, sharedTrino())).rejects.toMatchObject({
    message: expect.stringContaining("'much' cannot be compared with pay"),
    place: { line: 23 },
  });
});
