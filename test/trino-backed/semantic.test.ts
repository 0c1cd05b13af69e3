import { beforeAll, describe, expect, test } from 'vitest';
import { warnOfBrokenKeys } from '../../src/engine/semantic-keys.ts';
import { compileQuery } from '../../src/semantic/compile.ts';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import {
  askInline,
  BIG_ID,
  inlineTables,
  layerOf,
  modelFiles,
  NOW,
  semanticProject,
  shopLayer,
  TABLES,
} from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const lines = ({ rows }) => rows.map((row) => row.map(String).join('|'));
const ORDERS = 'models/semantics/orders.yml';

describe.concurrent('the shop', () => {
  let layer: SemanticLayer;
  beforeAll(async () => {
    layer = await shopLayer({}, sharedTrino());
  });
  const ask = (query, tables) => askInline(sharedTrino(), layer, query, tables && { ...TABLES, ...tables });

  test('measures of three models stand side by side, with the types that were promised', async () => {
    const measures = [
      'orders.revenue',
      'orders.count',
      'lines.quantity',
      'customers.count',
      'orders.units_per_order',
    ];
    const answer = await ask({
      measures,
      dimensions: ['customers.region'],
      total: true,
      limit: 3,
      offset: 1,
    });
    expect(lines(answer)).toEqual([
      'null|60.25|3|10|1|3.3333333333333335',
      'north|30.75|2|6|1|3',
      'west|null|0|null|1|null',
    ]);
    expect(answer.total).toBe(4);
    expect(answer.columns.map(({ type }) => type).join(' ')).toBe(
      'varchar decimal(38,2) bigint bigint bigint double',
    );
  });

  test('a measure that is not shown can filter and sort', async () => {
    const filters = [{ member: 'orders.revenue', operator: 'gt', values: ['10.5'] }];
    const query = {
      measures: ['orders.count'],
      dimensions: ['lines.product'],
      filters,
      order: { 'orders.average': 'desc' },
    };
    expect(lines(await ask(query))).toEqual(['null|3', 'cup|2']);
  });

  test('ungrouped rows stay apart, and a filter on their children does not repeat them', async () => {
    const filters = [{ member: 'lines.units', operator: 'lte', values: [3] }];
    const query = {
      measures: ['orders.revenue'],
      dimensions: ['customers.region'],
      filters,
      ungrouped: true,
    };
    expect(lines(await ask(query))).toEqual(['null|55.00', 'north|20.25', 'north|10.50']);
  });

  test('compared ranges may overlap, or be empty', async () => {
    const compareDateRange = [['2026-01-01', '2026-02-01'], 'last month', 'next year'];
    const query = {
      measures: ['orders.count'],
      timeDimensions: [{ dimension: 'orders.ordered_at', compareDateRange }],
    };
    expect(lines(await ask(query))).toEqual(['2026-01-01 - 2026-02-01|3', 'last month|2', 'next year|0']);
  });

  test('values stay values', async () => {
    const name = (operator, ...values) => ({ member: 'customers.name', operator, values });
    const any = [
      name('contains', "'neil 100%"),
      name('contains', '_', '%o', '\\'),
      name('equals', "x' OR '1'='1"),
      name('endsWith', 'Ë'),
    ];
    const byName = await ask({
      dimensions: ['customers.name'],
      filters: [{ or: any }, name('notStartsWith', '%')],
    });
    expect(lines(byName)).toEqual(["O'Neil 100%", 'Zoë']);
    const id = (operator, ...values) => ({ member: 'orders.order_id', operator, values });
    const filters = [id('notIn', String(BIG_ID - 1n), '1e30'), id('gt', '9.007199254740992e15')];
    expect((await ask({ measures: ['orders.largest_id'], filters })).rows).toEqual([[BIG_ID]]);
  });

  test('a broken key is named, with the place that declares it', async () => {
    const customers = { ...TABLES.customers, rows: [...TABLES.customers.rows, "1, 'Eve', 'south', NULL"] };
    await expect(
      ask({ measures: ['orders.revenue'], dimensions: ['customers.region'] }, { customers }),
    ).rejects.toMatchObject({
      message:
        'The data breaks the many_to_one join from orders to customers: customers has 2 rows with customer_id = 1.',
      place: { file: ORDERS, line: 20 },
    });
  });

  test('a scan for broken keys that would take hours is given up, and says so', async () => {
    const table = { catalog: 'tpch', schema: 'sf100000', table: 'lineitem' };
    const huge = { ...layer.models[0], table, grain: ['orderkey', 'linenumber'] };
    const said: string[] = [];
    const progress = { note: (line) => said.push(line), warn: (line) => said.push(line) };
    await warnOfBrokenKeys({ trino: sharedTrino(), progress }, { models: [huge], metrics: [] }, huge, 0.3);
    expect(said).toEqual([expect.stringContaining('scanning lakehouse.shop.customers takes over 0.3 s')]);
  });

  test.each([
    [
      'expression: "{orders.amount}", description',
      'expression: "{orders.status}", description',
      11,
      /Unexpected parameters/,
    ],
    ['avg, expression: "{orders.amount}"', 'avg, expression: "amont * 2"', 13, /'amont' cannot be resolved/],
    [`paid, expression: "{orders.status} = 'paid'"`, 'paid, expression: "{orders.status}"', 18, /boolean/],
    ['on: customer_id', 'on: [[status, customer_id]]', 20, /Cannot apply operator/],
  ])('Trino’s verdict on %s → %s points at its line', async (good, bad, line, message) => {
    const files = { [ORDERS]: semanticProject('shop')[ORDERS].replace(good, bad) };
    await expect(shopLayer(files, sharedTrino())).rejects.toMatchObject({
      message: expect.stringMatching(message),
      place: { file: ORDERS, line },
    });
  });
});

describe.concurrent('times', () => {
  const at = (id, time) =>
    `${id}, '${time}', '${time} UTC', '${time.slice(0, 10)}', '${id === 1 ? 'x' : id}'`;
  const tables = {
    events: {
      grain: 'id',
      columns: {
        id: 'integer',
        naive: 'timestamp(6)',
        zoned: 'timestamp(6) with time zone',
        day: 'date',
        code: 'varchar',
      },
      rows: [
        at(1, '1999-12-31 23:59:59.999999'),
        // A Sunday, which in Paris is already Monday, and the night after the clocks went forward.
        at(2, '2026-03-29 22:00:00'),
        at(3, '2026-03-31 23:59:59.999999'),
        at(4, '2026-04-01 00:00:00'),
      ].map((row) => row.replace("'2026-04-01 00:00:00 UTC'", "'2026-03-31 17:00:00 -07:00'")),
    },
  };
  const custom = `granularities: [{ name: slot, interval: 15 minutes }, { name: fiscal, interval: 1 year, origin: 2020-04-01 },
      { name: sunday_week, interval: 1 week, offset: -1 day }, { name: billing, interval: 1 month, offset: -1 day }]`;
  const metric = (name, more) => `kind: metric\nname: ${name}\nmeasure: events.count\n${more}\n`;
  const files = {
    ...modelFiles('shop', tables),
    'semantics/events.yml': `kind: semantic
name: events
depends_on: shop.events
dimensions:
  - { name: naive, ${custom} }
  - { name: day, ${custom} }
  - zoned
measures:
  - { name: codes, type: sum, expression: "code::int", filters: ["code <> 'x'"] }
  - { name: words, type: number, expression: "MAX(EXTRACT(day FROM day + INTERVAL '1' day) + reduce(ARRAY[id], 0, (day, x) -> day + x, id -> id))" }
  - { name: first, type: min, expression: naive }
  - { name: last, type: max, expression: zoned }
  - { name: last_day, type: max, expression: day }
  - { name: never, type: max, expression: naive, filters: ["id > 4"] }
  - { name: due, type: time, expression: "{first} + INTERVAL '1' hour" }
segments:
  - { name: late, expression: "id > 2" }
`,
    'metrics/arrival.yml': 'kind: metric\nname: arrival\nmeasure: events.first\nsegments: [events.late]\n',
    'metrics/all.yml': `${metric('by_day', 'ts: events.day')}---\n${metric('late', 'ts: events.zoned\nsegments: [events.late]')}`,
  };
  let layer: SemanticLayer;
  beforeAll(async () => {
    layer = await layerOf(files, tables, sharedTrino());
  });
  const ask = async (query) => lines(await askInline(sharedTrino(), layer, query, tables));
  const starts = async (timezone, ...names) =>
    (await ask({ dimensions: ['id', ...names].map((name) => `events.${name}`), timezone })).map((line) =>
      line.replace(/ 00:00:00\.0+|:00\.0+/g, ''),
    );

  test('periods begin in the query’s zone, whatever zone a value was written in, and a date has none', async () => {
    expect(await starts('europe/paris', 'naive.week', 'zoned.month', 'day.week', 'zoned.hour')).toEqual([
      '1|1999-12-27|2000-01-01|1999-12-27|2000-01-01',
      '2|2026-03-30|2026-03-01|2026-03-23|2026-03-30',
      '3|2026-03-30|2026-04-01|2026-03-30|2026-04-01 01:00',
      '4|2026-03-30|2026-04-01|2026-03-30|2026-04-01 02:00',
    ]);
  });

  test('custom periods run both ways from their origin', async () => {
    expect(
      await starts('UTC', 'naive.slot', 'naive.fiscal', 'day.sunday_week', 'day.billing', 'zoned.day'),
    ).toEqual([
      '1|1999-12-31 23:45|1999-04-01|1999-12-26|1999-12-31|1999-12-31',
      '2|2026-03-29 22:00|2025-04-01|2026-03-29|2026-02-28|2026-03-29',
      '3|2026-03-31 23:45|2025-04-01|2026-03-29|2026-03-31|2026-03-31',
      '4|2026-04-01|2026-04-01|2026-03-29|2026-03-31|2026-04-01',
    ]);
  });

  test.each([
    ['UTC', ['2026-03-29', '2026-03-31'], ['naive', 'zoned', 'day'], ['2', '3']],
    ['UTC', ['2026-03-29T22:00:00.000001', '2026-03-31T23:59:59.999'], ['naive', 'zoned'], ['3']],
    ['Europe/Paris', ['2026-03-30', '2026-03-31'], ['naive', 'zoned'], ['2']],
    ['Asia/Tokyo', ['2026-03-30T00:00:00+02:00', '2026-03-31T23:59:59.999998Z'], ['naive', 'zoned'], ['2']],
    ['America/New_York', ['2026-03-29T00:00:00-04:00', '2026-03-31T23:59:59-04:00'], ['day'], ['2', '3']],
    ['Europe/Paris', ['2026-03-29T22:00:00Z', '2026-03-30T00:00:00+02:00'], ['naive', 'naive.day'], ['2']],
  ])('in %s, %j holds the same rows for %j', async (timezone, values, columns, ids) => {
    const tests = columns.map((column) => ({ member: `events.${column}`, operator: 'inDateRange', values }));
    for (const filter of [{ and: tests }, { or: tests }])
      expect(await ask({ dimensions: ['events.id'], timezone, filters: [filter] })).toEqual(ids);
  });

  test('metrics beside each other keep their own time and segments', async () => {
    const query = {
      measures: ['by_day.measure', 'late.measure'],
      dimensions: ['by_day.ts.month'],
      timezone: 'America/New_York',
    };
    expect((await ask(query)).map((line) => line.replace(' 00:00:00.000000', ''))).toEqual([
      '1999-12-01|1|0',
      '2026-03-01|2|2',
      '2026-04-01|1|0',
    ]);
  });

  test('a measure that is a time keeps its instant in the query’s zone, and the type that was promised', async () => {
    const own = ['first', 'last', 'last_day', 'never', 'due'].map((name) => `events.${name}`);
    const answer = async (timezone) => {
      // The metric has rows of its own, so the values also pass through a UNION.
      const query = { measures: [...own, 'arrival.measure'], timezone };
      const { sql, columns } = compileQuery(layer, query, { now: NOW });
      const result = await sharedTrino().query(inlineTables(sql, tables));
      expect(columns).toMatchObject(result.columns);
      return result.rows[0];
    };
    expect(await answer('Europe/Paris')).toEqual([
      '2000-01-01 00:59:59.999999 Europe/Paris',
      '2026-04-01 02:00:00.000000 Europe/Paris',
      '2026-04-01',
      null,
      '2000-01-01 01:59:59.999999 Europe/Paris',
      '2026-04-01 01:59:59.999999 Europe/Paris',
    ]);
    expect(await answer('UTC')).toEqual([
      '1999-12-31 23:59:59.999999',
      '2026-04-01 00:00:00.000000 UTC',
      '2026-04-01',
      null,
      '2000-01-01 00:59:59.999999',
      '2026-03-31 23:59:59.999999',
    ]);
  });

  test('a filter on such a measure reads its days and times in the query’s zone', async () => {
    const on = (name, operator, ...values) => ({ member: `events.${name}`, operator, values });
    const any = [
      on('first', 'onTheDate', '2000-01-01'),
      on('last', 'equals', '2026-03-30 00:00:00'),
      on('due', 'gte', '2026-04-01T01:00:00Z'),
    ];
    const query = { dimensions: ['events.id'], filters: [{ or: any }], order: { 'events.due': 'desc' } };
    expect(await ask({ ...query, timezone: 'Europe/Paris' })).toEqual(['4', '2', '1']);
    expect(await ask(query)).toEqual(['4']);
  });

  test('a filter shields its measure’s SQL, and words that only look like columns are left alone', async () => {
    expect(await ask({ measures: ['events.codes', 'events.words'] })).toEqual(['9|32']);
  });
});
