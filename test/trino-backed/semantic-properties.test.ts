import fc from 'fast-check';
import { expect, test } from 'vitest';
import { askInline, layerOf, modelFiles } from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

//   products ← lines → orders → customers → tickets      (an arrow starts at the model that declares the join)
const SCHEMA = {
  customers: { grain: 'id', columns: { id: 'integer', tag: 'varchar', n: 'integer' } },
  orders: { grain: 'id', columns: { id: 'integer', customer: 'integer', tag: 'varchar', n: 'integer' } },
  tickets: { grain: 'id', columns: { id: 'integer', customer: 'integer', tag: 'varchar', n: 'integer' } },
  products: { grain: 'id', columns: { id: 'integer', tag: 'varchar', n: 'integer' } },
  lines: {
    grain: '(sale, id)',
    columns: { sale: 'integer', id: 'integer', product: 'integer', tag: 'varchar', n: 'integer' },
  },
};
const MODELS = Object.keys(SCHEMA);
const LINKS = [
  { from: 'orders', to: 'customers', own: 'customer', target: 'id', type: 'many_to_one' },
  { from: 'customers', to: 'tickets', own: 'id', target: 'customer', type: 'one_to_many' },
  { from: 'lines', to: 'orders', own: 'sale', target: 'id', type: 'many_to_one' },
  { from: 'lines', to: 'products', own: 'product', target: 'id', type: 'many_to_one', computed: true },
];

function semanticFile(name) {
  const joins = LINKS.filter(({ from }) => from === name).map(
    ({ to, own, target, type, computed }) =>
      `{ name: ${to}, type: ${type}, ${computed ? `expression: "{${name}.${own}} + 0 = {${to}.${target}}"` : `on: [[${own}, ${target}]]`} }`,
  );
  const measures = [
    ...['sum', 'avg', 'max', 'count_distinct'].map(
      (type) => `{ name: ${type}_n, type: ${type}, expression: n }`,
    ),
    '{ name: spread, type: number, expression: "SUM(n * n) - COUNT(n)" }',
    ...MODELS.flatMap((other) => [
      `{ name: if_${other}, type: sum, expression: "n + 1", filters: ["{${other}.tag} = 'a'"] }`,
      `{ name: per_${other}, type: number, behavior: { type: ratio, numerator: sum_n, denominator: ${other}.count } }`,
    ]),
  ];
  return `kind: semantic\nname: ${name}\ndepends_on: shop.${name}\nmeasures: [${measures}]\njoins: [${joins}]\n`;
}

// What follows knows nothing of the compiler: it walks from each row to all that it is linked to.

/** Every way to pick one linked row, or none, of each model beyond `model`. */
function chains(data, model, row, cameFrom) {
  let found = [{ [model]: row }];
  for (const { from, to, own, target } of LINKS.filter((link) => link.from === model || link.to === model)) {
    const [next, mine, theirs] = from === model ? [to, own, target] : [from, target, own];
    if (next === cameFrom) continue;
    const matches = data[next].filter((other) => row[mine] !== null && other[theirs] === row[mine]);
    const beyond = matches.length > 0 ? matches.flatMap((other) => chains(data, next, other, model)) : [{}];
    found = found.flatMap((chain) => beyond.map((more) => ({ ...chain, ...more })));
  }
  return found;
}

function read(chain, member) {
  const [model, column] = member.split('.');
  return chain[model]?.[column] ?? null;
}

function passes(chain, filter) {
  if (filter.or) return filter.or.some((each) => passes(chain, each));
  const value = read(chain, filter.member);
  return { equals: value === 'a', notEquals: value !== 'a', notSet: value === null }[filter.operator];
}

/** For each group, the rows of `model` in it, each once. */
function groupsOf(data, { dimensions, filters }, model, keeps = (_chain) => true) {
  const groups = new Map();
  for (const row of data[model]) {
    for (const chain of chains(data, model, row, undefined)) {
      if (!filters.every((filter) => passes(chain, filter)) || !keeps(chain)) continue;
      const key = JSON.stringify(dimensions.map((member) => read(chain, member)));
      groups.set(key, (groups.get(key) ?? new Set()).add(row));
    }
  }
  return groups;
}

function expectedValue(data, query, member, key) {
  const [model, measure] = member.split('.');
  const [prefix, other] = measure.split('_');
  const keeps = prefix === 'if' ? (chain) => chain[other]?.tag === 'a' : undefined;
  const rows = [...(groupsOf(data, query, model, keeps).get(key) ?? [])];
  const values = rows.map(({ n }) => n).filter((n) => n !== null);
  const total = (each) => (values.length > 0 ? values.reduce((sum, n) => sum + each(n), 0) : null);
  if (measure === 'count') return rows.length;
  if (measure === 'count_distinct_n') return new Set(values).size;
  if (values.length === 0) return null;
  if (prefix === 'per') {
    const divisor = expectedValue(data, query, `${other}.count`, key);
    return divisor === 0 ? null : total((n) => n) / divisor;
  }
  return {
    sum: total((n) => n),
    avg: total((n) => n) / values.length,
    max: Math.max(...values),
    spread: total((n) => n * n - 1),
    if: total((n) => n + 1),
  }[prefix];
}

function expectedRows(data, query) {
  const asked = query.measures.length > 0 ? query.measures : query.dimensions;
  const models = asked.flatMap((member) => [
    member.split('.')[0],
    ...(/\.per_(\w+)/.exec(member)?.slice(1) ?? []),
  ]);
  const keys =
    query.dimensions.length > 0
      ? models.flatMap((model) => [...groupsOf(data, query, model).keys()])
      : ['[]'];
  return [...new Set(keys)].map((key) => [
    ...JSON.parse(key),
    ...query.measures.map((member) => expectedValue(data, query, member, key)),
  ]);
}

const maybe = (arbitrary) => fc.option(arbitrary, { freq: 6 });
const id = maybe(fc.integer({ min: 1, max: 4 }));
const CELLS = { tag: maybe(fc.constantFrom('a', 'b')), n: maybe(fc.integer({ min: -3, max: 20 })) };
const rowsOf = ({ columns }) =>
  fc.uniqueArray(
    fc.record(Object.fromEntries(Object.keys(columns).map((name) => [name, CELLS[name] ?? id]))),
    {
      selector: (row) => `${row.sale} ${row.id}`,
      // Only full tables have many rows that share a parent and a group, which is what inflates a join.
      minLength: 'sale' in columns ? 9 : 4,
      maxLength: 'sale' in columns ? 14 : 5,
      size: 'max',
    },
  );
const mostly = (usual, rare) =>
  fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: fc.constant(rare), weight: 1 });
const datasets = fc.record(
  Object.fromEntries(MODELS.map((name) => [name, mostly(rowsOf(SCHEMA[name]), [])])),
);

const memberOf = (...names) =>
  fc.tuple(fc.constantFrom(...MODELS), fc.constantFrom(...names)).map((parts) => parts.join('.'));
const MEASURES = ['count', 'sum_n', 'avg_n', 'max_n', 'count_distinct_n', 'spread'];
const leaf = fc
  .record({ member: memberOf('tag'), operator: fc.constantFrom('equals', 'notEquals', 'notSet') })
  .map((filter) => ({ ...filter, values: filter.operator === 'notSet' ? [] : ['a'] }));
const queries = fc
  .record({
    measures: mostly(
      fc.uniqueArray(
        fc.oneof(
          memberOf(...MEASURES),
          memberOf(...MODELS.flatMap((other) => [`if_${other}`, `per_${other}`])),
        ),
        { minLength: 2, maxLength: 3 },
      ),
      [],
    ),
    dimensions: mostly(
      fc.uniqueArray(memberOf('tag', 'tag', 'tag', 'id'), { minLength: 1, maxLength: 2 }),
      [],
    ),
    filters: fc.array(fc.oneof(leaf, fc.record({ or: fc.tuple(leaf, leaf) })), { maxLength: 1 }),
  })
  .filter(({ measures, dimensions }) => measures.length + dimensions.length > 0);

function asTables(data) {
  const cell = (value) => (typeof value === 'string' ? `'${value}'` : String(value));
  const rows = (name) =>
    (data[name] ?? []).map((row) =>
      Object.keys(SCHEMA[name].columns)
        .map((column) => cell(row[column]))
        .join(', '),
    );
  return Object.fromEntries(MODELS.map((name) => [name, { ...SCHEMA[name], rows: rows(name) }]));
}

const tidy = (rows) =>
  rows
    .map((row) =>
      row
        .map((value) => (value === null || typeof value === 'string' ? value : Number(value).toFixed(9)))
        .join('|'),
    )
    .sort();

async function forEachCase(arbitrary, runs, check) {
  const trino = sharedTrino();
  const files = Object.fromEntries(MODELS.map((name) => [`semantics/${name}.yml`, semanticFile(name)]));
  const layer = await layerOf({ ...modelFiles('shop', asTables({})), ...files }, SCHEMA);
  const cases = fc
    .sample(arbitrary, { seed: Number(process.env.LDK_TEST_SEED ?? 44), numRuns: runs, unbiased: true })
    .values();
  const work = async () => {
    for (const { data, query } of cases) {
      const answer = askInline(trino, layer, query, asTables(data)).then(({ rows }) => tidy(rows));
      await check(answer, tidy(expectedRows(data, query)), JSON.stringify({ query, data }));
    }
  };
  await Promise.all([work(), work()]);
}

const PATIENCE = THOROUGH ? 1_200_000 : undefined;

test(
  'any question about any tables gives the totals that a walk over the rows gives',
  { timeout: PATIENCE },
  () =>
    forEachCase(
      fc.record({ data: datasets, query: queries }),
      THOROUGH ? 300 : 16,
      async (answer, expected, label) => {
        expect(await answer, label).toEqual(expected);
      },
    ),
);

test('a repeated key is reported, or else changes no other model’s numbers', {
  timeout: PATIENCE,
}, async () => {
  const broken = fc
    .record({ data: datasets, query: queries, model: fc.constantFrom('customers', 'orders', 'products') })
    .map(({ data, query, model }) => ({
      query,
      data: { ...data, [model]: [...data[model], ...data[model].map((row) => ({ ...row }))] },
    }));
  let reported = 0;
  await forEachCase(broken, THOROUGH ? 100 : 4, async (answer, expected, label) => {
    const rows = await answer.catch((error) => {
      expect(error.message, label).toMatch(/^The data breaks the /);
      reported += 1;
    });
    if (rows) expect(rows, label).toEqual(expected);
  });
  expect(reported).toBeGreaterThan(0);
});
