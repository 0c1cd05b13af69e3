import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { askInline, layerOf, modelFiles } from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

const WINDOWS = {
  week: { trailing: '7 days' },
  ever: { trailing: 'unbounded' },
  month: { trailing: '1 month', offset: 'start' },
  around: { trailing: '30 hours', leading: '2 days' },
  earlier: { trailing: '2 weeks', leading: '-7 days' },
  ahead: { leading: 'unbounded', offset: 'start' },
};
const AGGREGATES = {
  sum: (values) => (values.length > 0 ? values.reduce((a, b) => a + b) : null),
  count_distinct: (values) => new Set(values).size,
};

// New York's clocks go forward on 8 March, and Paris's on the 29th. There are no sales from 12 to 27 March.
const SALES = [
  ...['02-27T23:30', '02-28T23:30', '03-01T00:00', '03-01T04:59', '03-08T06:30', '03-08T07:30'],
  ...['03-09T04:30', '03-11T12:00', '03-28T23:30', '03-29T22:30', '04-02T00:00', undefined],
].map((time, id) => ({
  id,
  at: time && Date.parse(`2026-${time}Z`),
  n: 1 + (id % 5) * 10,
  tags: [['a', 'a'], ['a', 'b'], []][id % 3],
}));
const clockText = (at, timeZone) => new Date(at).toLocaleString('sv', { timeZone });
const dayText = (at) => clockText(at, 'UTC').slice(0, 10);
const TABLES = {
  sales: {
    grain: 'id',
    columns: {
      id: 'integer',
      naive: 'timestamp(6)',
      zoned: 'timestamp(6) with time zone',
      dated: 'date',
      n: 'integer',
    },
    rows: SALES.map(({ id, at, n }) => {
      const times = at && [clockText(at, 'UTC'), `${clockText(at, 'Asia/Tokyo')} Asia/Tokyo`, dayText(at)];
      return `${id}, ${times?.map((text) => `'${text}'`) ?? 'NULL, NULL, NULL'}, ${n}`;
    }),
  },
  labels: {
    grain: '(sale, id)',
    columns: { sale: 'integer', id: 'integer', tag: 'varchar' },
    rows: SALES.flatMap(({ id, tags }) => tags.map((tag, index) => `${id}, ${index}, '${tag}'`)),
  },
};
const measures = Object.entries(WINDOWS).flatMap(([name, window]) =>
  Object.keys(AGGREGATES).map(
    (type) =>
      `{ name: ${type}_${name}, type: ${type}, expression: n, rolling_window: ${JSON.stringify(window)} }`,
  ),
);

let layer: SemanticLayer;
beforeAll(async () => {
  const files = {
    ...modelFiles('shop', TABLES),
    'models/semantics/sales.yml': `kind: semantic
name: sales
depends_on: shop.sales
dimensions:
  - { name: naive, granularities: [{ name: billing, interval: 1 month, offset: -1 day }] }
  - zoned
  - dated
  - n
measures: [${measures},
  { name: total, type: sum, expression: n },
  { name: mean_week, type: number, expression: "total / count", rolling_window: { trailing: 1 week } },
  { name: growth, type: number, expression: "sum_ever - sum_week" }]
`,
    'models/semantics/labels.yml': `kind: semantic
name: labels
depends_on: shop.labels
measures: [{ name: so_far, type: count, rolling_window: { trailing: unbounded } }]
joins: [{ name: sales, type: many_to_one, on: [[sale, id]] }]
`,
  };
  layer = await layerOf(files, TABLES, sharedTrino());
});
const ask = async (query) =>
  (await askInline(sharedTrino(), layer, query, TABLES)).rows.map((row) =>
    row.map((cell) => String(cell).replace(/( 00:00)?:00\.0+$/, '')).join('|'),
  );

const HOURS = { hour: 1, day: 24, week: 168 };

function plus(at, amount, unit) {
  if (unit !== 'month') return at + amount * HOURS[unit] * 3_600_000;
  const date = new Date(at);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + amount];
  return Math.min(Date.UTC(year, month, date.getUTCDate()), Date.UTC(year, month + 1, 0));
}

function startOf(at, unit) {
  const day = new Date(dayText(at));
  return plus(+day, -{ day: 0, week: (day.getUTCDay() + 6) % 7, month: day.getUTCDate() - 1 }[unit], 'day');
}

/** It knows nothing of the compiler: it steps through the calendar, and looks at every sale for every period. */
function expected({ window, type, column, granularity, timezone, range, byTag }) {
  const { trailing = '0 days', leading = '0 days', offset = 'end' } = WINDOWS[window];
  const wall = (at) => (column === 'dated' ? startOf(at, 'day') : Date.parse(`${clockText(at, timezone)}Z`));
  const sales = SALES.filter(({ at }) => at).map((sale) => ({ ...sale, at: wall(sale.at) }));
  const [from, last] = range?.map(Date.parse) ?? [];
  const moved = (anchor, length, sign) => {
    const [amount, unit] = length.replace(/s$/, '').split(' ');
    return unit ? plus(anchor, sign * amount, unit) : sign * Infinity;
  };
  const rows = [];
  let start = startOf(from ?? sales[0].at, granularity);
  for (; start <= (last ?? sales.at(-1).at); start = plus(start, 1, granularity)) {
    const end = plus(start, 1, granularity);
    const anchor =
      offset === 'end' ? Math.min(end, last ? plus(last, 1, 'day') : end) : Math.max(start, from ?? start);
    const held = sales.filter(
      ({ at }) => at >= moved(anchor, trailing, -1) && at < moved(anchor, leading, 1),
    );
    for (const tag of byTag ? ['a', 'b', null] : [undefined]) {
      const own = held.filter(({ tags }) => !byTag || (tag ? tags.includes(tag) : tags.length === 0));
      const value = AGGREGATES[type](own.map(({ n }) => n));
      if (own.length > 0) rows.push([...(byTag ? [String(tag)] : []), dayText(start), value].join('|'));
    }
  }
  return rows.sort();
}

const question = fc.record({
  window: fc.constantFrom(...Object.keys(WINDOWS)),
  type: fc.constantFrom(...Object.keys(AGGREGATES)),
  column: fc.constantFrom('naive', 'zoned', 'dated'),
  granularity: fc.constantFrom('day', 'week', 'month'),
  timezone: fc.constantFrom('UTC', 'America/New_York', 'Europe/Paris', 'Asia/Kathmandu'),
  range: fc.constantFrom(undefined, ['2026-03-05', '2026-03-29'], ['2026-02-01', '2026-04-20']),
  byTag: fc.boolean(),
  asFilters: fc.boolean(),
});

test.concurrent.each(fc.sample(question, { seed: 20, numRuns: THOROUGH ? 200 : 4 }))(
  '$type over $window by $granularity of $column in $timezone is as the calendar has it',
  async (asked) => {
    const { window, type, column, granularity, timezone, range, byTag, asFilters } = asked;
    const member = `sales.${column}`;
    const filters = ['afterOrOnDate', 'beforeOrOnDate'].map((operator, side) => ({
      member,
      operator,
      values: [range?.[side]],
    }));
    const rows = await ask({
      measures: [`sales.${type}_${window}`],
      dimensions: byTag ? ['labels.tag'] : [],
      timeDimensions: [{ dimension: member, granularity, dateRange: asFilters ? undefined : range }],
      filters: range && asFilters ? filters : [],
      timezone,
    });
    expect(rows.sort()).toEqual(expected(asked));
  },
);

const during = (dateRange, granularity?: string) => ({
  timeDimensions: [{ dimension: 'sales.naive', granularity, dateRange }],
});

test.concurrent.each([
  [
    'plain measures, formulas and another model stand beside a window',
    {
      measures: ['sales.total', 'sales.mean_week', 'sales.growth', 'labels.so_far'],
      ...during(['2026-03-10', '2026-03-12'], 'day'),
    },
    ['2026-03-10|null|17|64|10', '2026-03-11|21|18|64|12', '2026-03-12|null|18|64|12'],
  ],
  [
    'with no periods, a window ends with the range',
    { measures: ['sales.sum_week'], ...during('2026-03-11') },
    ['74'],
  ],
  ['with no time, a running total is the total', { measures: ['sales.sum_ever'] }, ['222']],
  [
    'a range that ends within a period includes its last moment',
    { measures: ['sales.sum_ever'], ...during(['2026-03-08', '2026-03-08 06:30'], 'day') },
    ['2026-03-08|105'],
  ],
  [
    'an hour that the clocks skip is no period',
    {
      measures: ['sales.sum_ever'],
      ...during(['2026-03-08 01:00', '2026-03-08 03:59'], 'hour'),
      timezone: 'America/New_York',
    },
    ['2026-03-08 01:00|105', '2026-03-08 03:00|106'],
  ],
  [
    "a granularity of one's own steps as it is defined",
    { measures: ['sales.sum_ever'], dimensions: ['sales.naive.billing'] },
    ['2026-01-31|1', '2026-02-28|210', '2026-03-31|211'],
  ],
  [
    'a filter on a date chooses periods, and takes no row from their windows',
    {
      measures: ['sales.sum_week'],
      dimensions: ['sales.dated'],
      filters: [{ member: 'sales.dated', operator: 'in', values: ['2026-03-02', '2026-03-15'] }],
    },
    ['2026-03-02|64', '2026-03-15|32'],
  ],
])('%s', async (_, query, rows) => {
  expect(await ask(query)).toEqual(rows);
});

test.concurrent.each([
  [{}, 'needs a time to count from'],
  [{ dimensions: ['sales.naive'] }, 'has no granularity'],
  [{ dimensions: ['sales.naive.day', 'sales.zoned.day'] }, 'shows several'],
  [
    { dimensions: ['sales.naive.month'], filters: [{ member: 'sales.naive.day', operator: 'set' }] },
    'cut through',
  ],
  [{ dimensions: ['sales.naive.second'] }, 'at most 50,000 periods'],
])('a window over %j is refused', async (query, message) => {
  await expect(ask({ measures: ['sales.sum_week'], ...query })).rejects.toMatchObject({
    code: 'semantic-query',
    message: expect.stringContaining(message),
  });
});
