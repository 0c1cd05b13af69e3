import fc from 'fast-check';
import { expect, test } from 'vitest';
import { queryFromFlags } from '../../src/cli/query/flags.ts';
import { UserError } from '../../src/core/errors.ts';
import { tokenize } from '../../src/core/sql/lexer.ts';
import { literal } from '../../src/semantic/compile/literals.ts';
import { clockIn, readPeriod } from '../../src/semantic/compile/moments.ts';
import { compileQuery } from '../../src/semantic/compile.ts';
import { joinGraph } from '../../src/semantic/join-paths.ts';
import { metricQuery } from '../../src/semantic/metric-query.ts';
import { OPERATORS, parseQuery } from '../../src/semantic/query.ts';
import { layerOf, NOW, semanticProject, shopLayer, TABLES } from '../support/semantic-project.ts';

const FILES = semanticProject('shop');
const shop = await shopLayer();
const sqlOf = (query, layer = shop) => compileQuery(layer, parseQuery(query), { now: NOW }).sql;

function refusal(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof UserError) return `${error.message} ${error.fix}`;
    throw error;
  }
}

test('a simple question gives simple SQL', () => {
  const query = metricQuery(shop, 'revenue', {
    dimensions: ['status'],
    filters: [{ member: 'orders.ordered_at', operator: 'afterDate', values: ['2026-01-31'] }],
  });
  expect(sqlOf(query)).toBe(`SELECT
  orders.status AS "revenue.status",
  date_trunc('month', orders.ordered_at) AS "revenue.ts.month",
  sum(orders.amount) AS "revenue.measure"
FROM lakehouse.shop.orders AS orders
WHERE orders.ordered_at >= TIMESTAMP '2026-02-01 00:00:00'
GROUP BY 1, 2
ORDER BY 2, 1
LIMIT 10001`);
});

test('objects with no prototype are read like any other', () => {
  const bare = (fields) => Object.assign(Object.create(null), fields);
  const query = {
    measures: ['orders.count'],
    filters: [bare({ or: [nested(0)] })],
    order: bare({ 'orders.count': 'asc' }),
  };
  expect(parseQuery(query)).toMatchObject({
    filters: [{ or: [nested(0)] }],
    order: [['orders.count', 'asc']],
  });
});

test('a metric with no ts gives its total, and refuses a grain', async () => {
  const file = 'models/metrics/customer_total.yml';
  const layer = await shopLayer({ [file]: `${FILES[file]}granularity: day\n` });
  expect(sqlOf(metricQuery(layer, 'customer_total', {}), layer)).toBe(
    'SELECT\n  count(*) AS "customer_total.measure"\nFROM lakehouse.shop.customers AS customers',
  );
  expect(() => metricQuery(layer, 'customer_total', { granularity: 'day' })).toThrow('has no ts');
  expect(() =>
    sqlOf({ measures: ['revenue.measure', 'customer_total.measure'], dimensions: ['revenue.ts.day'] }),
  ).toThrow('customer_total has no ts');
});

test('the ts of a metric that is not measured is its own', async () => {
  const layer = await shopLayer({
    'metrics/signups.yml': 'kind: metric\nname: signups\nmeasure: customers.count\nts: customers.joined_on\n',
  });
  expect(sqlOf({ measures: ['revenue.measure'], dimensions: ['signups.ts.year'] }, layer)).toContain(
    `date_trunc('year', customers.joined_on) AS "signups.ts.year"`,
  );
});

test.each([
  ['date', 'timestamp(3)', 'timestamp(3)'],
  ['timestamp(9)', 'timestamp(12)', 'timestamp(12)'],
  ['timestamp(3) with time zone', 'timestamp(6)', 'timestamp(6) with time zone'],
  ['date', 'date', 'date'],
])('metrics whose ts are a %s and a %s share a %s', async (joined_on, ordered_at, type) => {
  const signups = 'kind: metric\nname: signups\nmeasure: customers.count\nts: customers.joined_on\n';
  const layer = await layerOf(
    { ...FILES, 'metrics/signups.yml': signups },
    {
      ...TABLES,
      customers: { columns: { ...TABLES.customers.columns, joined_on } },
      orders: { columns: { ...TABLES.orders.columns, ordered_at } },
    },
  );
  const query = parseQuery({ measures: ['revenue.measure', 'signups.measure'], dimensions: ['revenue.ts'] });
  expect(compileQuery(layer, query, { now: NOW }).columns[0].type).toBe(type);
});

const count = { measures: ['orders.count'] };
const where = (member, operator, ...values) => ({ ...count, filters: [{ member, operator, values }] });
const nested = (depth) =>
  depth === 0 ? { member: 'orders.status', operator: 'set' } : { or: [nested(depth - 1)] };

test.each([
  [[], /must be an object/],
  [{}, /asks for nothing/],
  [{ measure: [] }, /unknown key measure.*Did you mean measures/],
  [{ ...count, limit: 50_001 }, /from 0 to 50,000/],
  [{ ...count, filters: [nested(20)] }, /nested more than 16/],
  [{ ...count, filters: [{ or: [] }] }, /is empty/],
  [where('orders.status', 'equal', 'a'), /Did you mean equals/],
  [where('orders.status', 'gt', 'a', 'b'), /gt takes 1 value/],
  [where('orders.order_id', 'equals', 2 ** 53 + 2), /Put it in quotes/],
  [where('orders.order_id', 'equals', '1 OR 1=1'), /cannot be compared with orders.order_id/],
  [where('orders.status', 'beforeDate', 'today'), /no time grain or date range/],
  [where('orders.ordered_at', 'gt', '01/02/2026'), /only one way/],
  [where('orders.ordered_at', 'inDateRange', '2026-02-02', '2026-02-01'), /ends before it starts/],
  [where('orders.amount', 'set'), /orders.amount is not public/],
  [where('orders.revenue', 'measureFilter'), /has no filters/],
  [{ measures: ['orders.revenu'] }, /Did you mean orders.revenue/],
  [{ measures: ['customers.revenue'] }, /Did you mean orders.revenue/],
  [{ measures: ['orders.status'] }, /is a dimension, and a measure belongs here/],
  [{ dimensions: ['orders.ordered_at.fortnight'] }, /not a granularity/],
  [{ timeDimensions: [{ dimension: 'orders.ordered_at' }] }, /only filters/],
  [{ ...count, timezone: 'Mars/Base' }, /not a time zone/],
  [{ ...count, order: { 'orders.status': 'asc' } }, /not one of its columns/],
  [{ ...count, dimensions: ['lines.product'], ungrouped: true }, /would repeat the measures of orders/],
  [{ ...count, joinHints: [['lines', 'customers']] }, /no join links the two/],
  [{ ...count, filters: [{ or: [nested(0), { member: 'orders.count', operator: 'set' }] }] }, /holds both/],
])('%j is refused', (query, message) => {
  expect(refusal(() => sqlOf(query))).toMatch(message);
});

test('two ways to join are refused until a hint picks one, and no way is refused', async () => {
  const wrapper = (name, table, joins) =>
    `kind: semantic\nname: ${name}\ndepends_on: shop.${table}\njoins: [${joins}]\n`;
  const lines = 'models/semantics/lines.yml';
  const layer = await shopLayer({
    'semantics/refunds.yml': wrapper(
      'refunds',
      'orders',
      '{ name: customers, type: many_to_one, on: customer_id }',
    ),
    'semantics/island.yml': wrapper('island', 'customers', ''),
    [lines]: `${FILES[lines]}  - { name: refunds, type: many_to_one, on: order_id }\n`,
  });
  const outcome = (query) => refusal(() => sqlOf(query, layer));
  for (const query of [
    { measures: ['lines.quantity'], dimensions: ['customers.region'] },
    { measures: ['customers.count'], dimensions: ['lines.product'] },
  ]) {
    expect(outcome(query)).toMatch(/^Two join paths.*orders.*refunds/);
    const hinted = outcome({ ...query, joinHints: [['lines', 'refunds']] });
    expect([hinted.includes(' AS refunds ON'), hinted.includes(' AS orders ON')]).toEqual([true, false]);
  }
  expect(outcome({ ...count, dimensions: ['island.region'] })).toContain(
    'No join leads from orders to island',
  );
  expect(outcome({ measures: ['orders.count', 'island.count'] })).toContain('UNION ALL');
});

// `a>b` is a many_to_one join that a declares, and `a<b` a one_to_many one.
const SALES = 'lines>orders orders>customers lines>products';
const REVIEWS = 'reviews>customers reviews>products';
test.each([
  [SALES, 'customers products', 'orders lines products'],
  [`${SALES} ${REVIEWS}`, 'customers products', /^Two join paths.*reviews.*orders/],
  [`${SALES} ${REVIEWS}`, 'customers products', 'orders lines products', [['customers', 'orders', 'lines']]],
  [`${SALES} ${REVIEWS}`, 'orders products', 'lines products'],
  [`${SALES} lines>customers`, 'customers products', 'lines products'],
  [
    'customers<reviews reviews>products orders>customers lines>orders lines>products',
    'customers products',
    'reviews products',
  ],
  [
    'lines>orders customers<orders lines>products products<reviews reviews>customers',
    'lines customers',
    /^Two join paths/,
  ],
])('among %s, the way between %s is %s', (joins, ends, expected, hints = []) => {
  const declared = joins.split(' ').map((join) => join.split(/\b/));
  const models = ['customers', 'orders', 'lines', 'products', 'reviews'].map((name) => ({
    name,
    joins: declared
      .filter(([from]) => from === name)
      .map(([, sign, to]) => ({ name: to, type: sign === '>' ? 'many_to_one' : 'one_to_many' })),
  }));
  const way = refusal(() =>
    joinGraph(models, hints)
      .path(...ends.split(' '))
      .map(({ to }) => to)
      .join(' '),
  );
  expect(way).toMatch(typeof expected === 'string' ? new RegExp(`^${expected}$`) : expected);
});

test.each([
  ['today', 'UTC', '2026-03-04', '2026-03-05'],
  ['Today', 'Asia/Tokyo', '2026-03-05', '2026-03-06'],
  ['this week', 'UTC', '2026-03-02', '2026-03-09'],
  ['last quarter', 'UTC', '2025-10-01', '2026-01-01'],
  ['next month', 'UTC', '2026-04-01', '2026-05-01'],
  ['last 7 days', 'UTC', '2026-02-25', '2026-03-04'],
  ['last 2 months', 'UTC', '2026-01-01', '2026-03-01'],
  ['from 7 days ago to now', 'UTC', '2026-02-25', '2026-03-04 23:30:00 included'],
  [['2026-03-01 12:00', '2026-03-01'], 'UTC', '2026-03-01 12:00:00', '2026-03-02'],
  [['0001-01-01', '9999-12-31'], 'UTC', '0001-01-01', '10000-01-01'],
])('the range %j in %s', (range, zone, first, last) => {
  const { start, end, includesEnd } = readPeriod(range, clockIn(zone, NOW));
  const short = ({ text }) => text.replace(' 00:00:00', '');
  expect([short(start), short(end) + (includesEnd ? ' included' : '')]).toEqual([first, last]);
});

test('the day of a time with an offset is its day in the query’s zone', () => {
  const query = where('customers.joined_on', 'onTheDate', '2026-03-01T00:00:00+01:00');
  expect(sqlOf({ ...query, timezone: 'Europe/Paris' })).toContain(">= DATE '2026-03-01' AND");
});

test.each([
  ['007', '7'],
  ['-.50', '-0.5'],
  ['1.5e3', '1500'],
  ['12e-4', '0.0012'],
  ['9223372036854775808', "DECIMAL '9223372036854775808'"],
])('the exact number %s', (value, sql) => expect(literal(value, 'bigint', 'x')).toBe(sql));

test('no filter value changes the shape of the SQL', () => {
  const shape = (sql) =>
    tokenize({ text: sql, place: { file: '', line: 1, column: 1 } })
      .map(({ key }) => key)
      .join(' ')
      .replace(' ESCAPE ', '');
  const text = fc.string({ unit: fc.constantFrom(...'\'"\\%_-/*;) a\n$&') });
  const operators = OPERATORS.filter((operator) => !/date|set$|measure/i.test(operator));
  fc.assert(
    fc.property(fc.constantFrom(...operators), text, (operator, value) => {
      const got = refusal(() => shape(sqlOf(where('orders.status', operator, value))));
      if (!(/like/i.test(operator) && value.includes('\\')))
        expect(got).toBe(shape(sqlOf(where('orders.status', operator, 'a'))));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  [
    { metrics: ['revenue'], grain: 'week', groupBy: ['region'] },
    { measures: ['revenue.measure'], dimensions: ['revenue.ts.week', 'revenue.region'], limit: Infinity },
  ],
  [
    {
      metrics: ['orders.count, quantity'],
      groupBy: ['joined_on'],
      grain: 'year',
      order: ['year:desc', '-quantity'],
      limit: 70_000,
    },
    {
      dimensions: ['customers.joined_on.year'],
      order: [
        ['customers.joined_on.year', 'desc'],
        ['lines.quantity', 'desc'],
      ],
      limit: 70_000,
    },
  ],
  [
    { metrics: ['buyers'], range: 'last month', segments: ['paid'] },
    {
      timeDimensions: [{ dimension: 'orders.ordered_at', dateRange: 'last month' }],
      segments: ['orders.paid'],
    },
  ],
  [
    { metrics: ['revenue'], end: '2026-01-31', where: ["name = 'a\\b'"] },
    {
      filters: [
        { member: 'revenue.ts', operator: 'beforeOrOnDate' },
        { member: 'customers.name', values: ['a\\b'] },
      ],
    },
  ],
  [{ metrics: ['revenue'], where: ["name LIKE 'a\\b%'"] }, { filters: [{ values: ['a\\\\b%'] }] }],
  [
    { metrics: ['orders.revenue'], where: ['revenue IS NULL'], order: ['revenue'] },
    { filters: [{ member: 'orders.revenue' }], order: [['orders.revenue', 'asc']] },
  ],
  [
    { metrics: ['buyers'], groupBy: ['joined_on.month'], range: 'last year' },
    { dimensions: ['customers.joined_on.month'], timeDimensions: [{ dimension: 'customers.joined_on' }] },
  ],
])('the flags %j', (flags, query) => expect(queryFromFlags(shop, flags)).toMatchObject(query));

test.each([
  [{ metrics: ['revenu'] }, /no metric or measure revenu.*Did you mean revenue\?/],
  [{ metrics: ['revenue'], groupBy: ['regon'] }, /Did you mean customers.region/],
  [{ metrics: ['count'] }, /could be customers.count or lines.count or orders.count/],
  [{ metrics: ['customer_total'], grain: 'month' }, /has no ts/],
  [{ metrics: ['lines.quantity'], grain: 'month' }, /--time/],
  [{ metrics: ['revenue'], where: ['status = paid'] }, /single quotes/],
  [{ metrics: ['revenue'], where: ["status = 'a'; DROP TABLE x"] }, /more than one statement/],
  [{ metrics: ['revenue'], range: 'today', start: 'today' }, /cannot be combined/],
])('the flags %j are refused', (flags, message) => {
  expect(refusal(() => queryFromFlags(shop, flags))).toMatch(message);
});

const ORDERS = 'models/semantics/orders.yml';
const withMeasure = (measure) =>
  shopLayer({ [ORDERS]: FILES[ORDERS].replace('measures:', `measures:\n  - ${measure}`) });

test.each([
  ['max({orders.amount})', false],
  ['max({orders.amount}, 2)', true],
  ['min({orders.amount}, 2)', true],
])('whether %s needs repeated rows removed: %s', async (expression, dedupes) => {
  const layer = await withMeasure(`{ name: top, type: number, expression: "${expression}" }`);
  const sql = sqlOf({ measures: ['orders.top'], dimensions: ['lines.product'] }, layer);
  expect(sql.includes('orders.order_id AS orders__order_id')).toBe(dedupes);
});

test('a measure that is a time is shown in the query’s zone', async () => {
  const layer = await withMeasure('{ name: latest, type: max, expression: "{orders.ordered_at}" }');
  // Trino gives a measure its type.
  layer.models.find(({ name }) => name === 'orders').measures.find(({ name }) => name === 'latest').type =
    'timestamp(6)';
  const query = { measures: ['orders.latest'] };
  expect(sqlOf(query, layer)).toContain('  max(orders.ordered_at) AS');
  const { sql, columns } = compileQuery(layer, parseQuery({ ...query, timezone: 'Asia/Tokyo' }), {
    now: NOW,
  });
  expect(sql).toContain("at_timezone(with_timezone(max(orders.ordered_at), 'UTC'), 'Asia/Tokyo') AS");
  expect(columns[0].type).toMatch(/ with time zone$/);
});

test('a hint for part of a longer way is refused, and one that offers no other way is not', async () => {
  const link = (name, to) => `kind: semantic\nname: ${name}\ndepends_on: shop.orders\njoins: [${to}]\n`;
  const to = (name, on = 'order_id') => `{ name: ${name}, type: many_to_one, on: ${on} }`;
  const layer = await shopLayer({
    'semantics/parcels.yml': link('parcels', `${to('orders')}, ${to('vans')}`),
    'semantics/vans.yml': link('vans', to('depots')),
    'semantics/depots.yml': link('depots', to('orders')),
  });
  const outcome = (...hint) =>
    refusal(() =>
      sqlOf({ measures: ['parcels.count'], dimensions: ['orders.status'], joinHints: [hint] }, layer),
    );
  expect(outcome('parcels', 'vans')).toMatch(/^The join hint parcels → vans would have no effect/);
  expect(outcome('vans', 'depots')).toMatch(/^The join hint vans → depots/);
  expect(outcome('parcels', 'vans', 'depots', 'orders')).toContain(' AS depots ON');
  expect(outcome('orders', 'customers')).toBe(outcome('parcels', 'orders'));
});
