import fc from 'fast-check';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { quoteTable } from '../../src/core/sql/names.ts';
import { publishedOf } from '../../src/engine/published.ts';
import { withStore } from '../../src/engine/state/open-state.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { compileQuery } from '../../src/semantic/compile.ts';
import { withoutRollups } from '../../src/semantic/members.ts';
import { parseQuery } from '../../src/semantic/query.ts';
import { aboutOf } from '../../src/serve/overview/about.ts';
import { graphOf } from '../../src/serve/overview/lineage.ts';
import { refusePolicedTables } from '../../src/serve/policed-tables.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { startServer } from '../support/server.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

const s = uniqueName('rollups');
/** A sale every 7 hours from November, and with partials the last day is loaded again at each run. */
const salesModel = (more = '') =>
  model(
    `${s}.sales`,
    `kind INCREMENTAL_BY_TIME_RANGE (time_column loaded), start '2026-03-01', allow_partials true, grain id`,
    `SELECT id, DATE '2026-03-01' + INTERVAL '1' DAY * (id / 600) AS loaded, sold, with_timezone(sold, 'UTC') AS zoned,
  CAST(sold AS date) AS dated, nullif(id % 4, 3) AS shop, ARRAY['a', 'b', NULL][id % 3 + 1] AS kind, id % 11 AS buyer,
  CAST(nullif(id * id % 23, 5) - 9 AS decimal(9,0)) * 0.07 AS amount${more}
FROM (SELECT id, IF(id % 50 > 0, TIMESTAMP '2025-11-01 00:00:00.000000' + INTERVAL '7' HOUR * id) AS sold
  FROM UNNEST(sequence(1, 3000)) t (id))
WHERE DATE '2026-03-01' + INTERVAL '1' DAY * (id / 600) BETWEEN @start_date AND @end_date`,
  );
const STORED = 'total, mean, mean_buyer, least, buyers, of_a, share';
const SALES = `kind: semantic
name: sales
depends_on: ${s}.sales
dimensions: [shop, kind, buyer, sold, zoned, dated, { name: amount, mask_expression: "0" }]
measures:
  - { name: total, type: sum, expression: amount }
  - { name: mean, type: avg, expression: amount }
  - { name: mean_buyer, type: avg, expression: buyer }
  - { name: least, type: min, expression: "coalesce(amount, 0)" }
  - { name: buyers, type: count_distinct, expression: buyer }
  - { name: kinds, type: count_distinct, expression: kind }
  - { name: of_a, type: count, filters: ["kind = 'a'"] }
  - { name: share, type: number, expression: "sum(amount) / nullif(avg(amount), 0) + of_a" }
  - { name: recent, type: count, filters: ["dated > current_date"] }
segments:
  - { name: gain, expression: "amount > 0" }
  - { name: early, expression: "hour(sold) < 9" }
joins: [{ name: shops, type: many_to_one, on: shop }]
policies: [{ group: staff }, { group: guest, mask: [amount] }]
rollups:
  - { name: daily, measures: [${STORED}], dimensions: [shop, kind], segments: [gain], time_dimension: sold, granularity: day }
  - { name: weekly, measures: [${STORED}], dimensions: [kind], time_dimension: zoned, granularity: week }
  - { name: monthly, measures: [${STORED}, recent], dimensions: [shop], time_dimension: dated, granularity: month }
  - { name: by_town, rollups: [sales.daily, shops.towns], measures: [total], dimensions: [shops.town] }
`;

let project: Awaited<ReturnType<typeof useModels>>;
let firstPlan: string;
beforeAll(async () => {
  project = await useModels(s, {
    'models/sales.sql': salesModel(),
    'models/places.sql': model(
      `${s}.places`,
      "kind FULL, cron '@yearly'",
      "SELECT * FROM (VALUES (0, 'Bath'), (1, 'Bath'), (7, 'York')) t (shop, town)",
    ),
    'models/more.sql': model(
      `${s}.more`,
      'kind FULL',
      `SELECT 1 AS one;\nINSERT INTO ${s}.places VALUES (CAST(@execution_epoch AS integer), 'Hull')`,
    ),
    'models/shops.sql': model(`${s}.shops`, 'kind VIEW, grain shop', `SELECT * FROM ${s}.places`),
    'models/clock.sql': model(`${s}.clock`, 'kind VIEW, grain today', 'SELECT current_date AS today'),
    'models/semantics/sales.yml': SALES,
    'models/semantics/shops.yml': `kind: semantic\nname: shops\ndepends_on: ${s}.shops\nrollups: [{ name: towns, dimensions: [town] }]\n`,
    'models/semantics/clock.yml': `kind: semantic\nname: clock\ndepends_on: ${s}.clock\nrollups: [{ name: days, dimensions: [today] }]\n`,
  });
  firstPlan = (await project.succeed('plan', '--auto-apply', ...onDay(2))).stderr;
});

const readState = async () => withStore(await loadConfig(project.root), (store) => store.read());
const layerIn = (state, environment = 'prod', viewer = 'staff') => ({
  ...publishedOf(state, environment).layer,
  viewer,
});
const compile = (layer, query) => compileQuery(layer, parseQuery(query), { now: 0 });

/** Gives the rollups that were used, having checked that the models themselves give the same. */
async function usedFor(layer, query) {
  const compiled = compile(layer, query);
  if (compiled.rollups.length === 0) return [];
  const answers = [compiled, compile(withoutRollups(layer), query)].map((each) =>
    sharedTrino().query(each.sql),
  );
  const [rolledUp, plain] = (await Promise.all(answers)).map(({ columns, rows }) => ({ columns, rows }));
  expect(rolledUp, JSON.stringify(query)).toEqual(plain);
  return compiled.rollups;
}

test('a plan says what it cannot roll up', () => {
  expect(firstPlan).toContain('The rollup monthly cannot hold recent exactly');
  expect(firstPlan).toContain('The rollup days is not built');
});

test('random questions have the same answers with and without rollups', async () => {
  const sales = (names) => names.split(/,? /).map((name) => `sales.${name}`);
  const day = fc.constantFrom(
    '2025-12-01',
    '2026-01-01',
    '2026-01-31',
    '2026-02-01',
    '2026-02-10',
    '2026-02-10 07:00',
  );
  const question = fc.constantFrom(...sales('sold zoned dated')).chain((time) =>
    fc.record({
      measures: fc.shuffledSubarray([...sales(`${STORED} kinds count`), 'shops.count'], {
        minLength: 1,
        maxLength: 3,
      }),
      dimensions: fc.subarray([...sales('shop kind'), 'shops.town', time], { maxLength: 2 }),
      timeDimensions: fc.array(
        fc.record({
          dimension: fc.constant(time),
          granularity: fc.constantFrom(undefined, 'hour', 'day', 'week', 'month', 'quarter', 'year'),
          dateRange: fc.option(fc.tuple(day, day).map((range) => range.sort())),
        }),
        { maxLength: 1 },
      ),
      filters: fc.array(
        fc.oneof(
          fc.record({
            member: fc.constant(time),
            operator: fc.constantFrom(
              'gte',
              'gt',
              'lt',
              'lte',
              'equals',
              'afterDate',
              'beforeOrOnDate',
              'onTheDate',
            ),
            values: fc.tuple(day),
          }),
          fc.constant({ member: 'sales.kind', operator: 'notEquals', values: ['a'] }),
          fc.constant({ member: 'sales.total', operator: 'gt', values: [0] }),
        ),
        { maxLength: 1 },
      ),
      segments: fc.subarray(sales('gain early'), { maxLength: 1 }),
      timezone: fc.constantFrom('UTC', 'UTC', 'Asia/Kolkata'),
    }),
  );
  const layer = layerIn(await readState());
  const rolledUp = fc
    .sample(question, { seed: 20, numRuns: THOROUGH ? 800 : 40 })
    .filter((query) => compile(layer, query).rollups.some((name) => name.startsWith('sales')));
  const used = new Set();
  while (rolledUp.length > 0) {
    const queries = rolledUp.splice(0, 3);
    for (const names of await Promise.all(queries.map((query) => usedFor(layer, query))))
      for (const name of names) used.add(name);
  }
  expect([...used]).toEqual(expect.arrayContaining(sales('daily weekly monthly')));
}, 600_000);

test('a rollup is used just where it is exact', async () => {
  const state = await readState();
  const [buyers, total] = [{ measures: ['sales.buyers', 'sales.mean'] }, { measures: ['sales.total'] }];
  expect(
    await usedFor(layerIn(state), { ...buyers, dimensions: ['sales.shop', 'sales.dated.month'] }),
  ).toEqual(['sales.monthly']);
  expect(await usedFor(layerIn(state), { measures: ['shops.count'], dimensions: ['shops.town'] })).toEqual([
    'shops.towns',
  ]);
  const inexact = [
    { ...buyers, dimensions: ['sales.shop', 'sales.dated.year'] },
    { ...total, dimensions: ['sales.zoned.month'] },
    { ...total, dimensions: ['sales.sold.day'], timezone: 'Europe/Paris' },
    { ...total, filters: [{ member: 'sales.sold', operator: 'lte', values: ['2026-01-01'] }] },
    { ...total, ungrouped: true },
    { measures: ['sales.recent'] },
  ];
  expect(inexact.flatMap((query) => compile(layerIn(state), query).rollups)).toEqual([]);
  expect(compile(layerIn(state, 'prod', 'guest'), total).rollups).toEqual([]);
});

const COUNT = { measures: ['sales.count'] };

test("a load or another model's statement makes a rollup stale, and the same run makes it current", async () => {
  const towns = { measures: ['shops.count'], dimensions: ['shops.town'] };
  const before = await readState();
  const selected = ['sales', 'more'].flatMap((name) => ['--select-model', `${s}.${name}`]);
  const ran = await project.succeed('run', ...selected, ...onDay(3));
  expect(ran.stdout).toContain(`${s}.more`);
  expect(ran.stdout).not.toContain(`${s}.places`);
  const after = await readState();
  const rollups = [...before.tables].filter(([key]) => key.includes('rollup__'));
  const halfway = layerIn({ ...after, tables: new Map([...after.tables, ...rollups]) });
  expect([COUNT, towns].flatMap((query) => compile(halfway, query).rollups)).toEqual([]);
  expect(await usedFor(layerIn(after), towns)).toEqual(['shops.towns']);
  const { stdout, stderr } = await project.succeed(
    ...'query -m sales.count --as staff --format csv'.split(' '),
  );
  expect(stdout).toBe('sales.count\n1199');
  expect(stderr).toContain('Read from the rollup sales.monthly.');
  expect(stderr).not.toContain('Edits');
});

test.runIf(THOROUGH)("an environment's edit gets its own rollups, and prod keeps its own", async () => {
  const before = await readState();
  project.write({ 'models/sales.sql': salesModel(', 1 AS one') });
  await project.apply('dev', ...onDay(3));
  const edited = await readState();
  expect(await usedFor(layerIn(edited, 'dev'), COUNT)).toEqual(['sales.monthly']);
  expect(compile(layerIn(edited), COUNT).sql).toBe(compile(layerIn(before), COUNT).sql);
});

test('lineage and the count of models leave rollups out, and native SQL may not read one past a policy', async () => {
  const [config, state] = [await loadConfig(project.root), await readState()];
  const facts = { config, state, environment: 'prod', results: [], now: 0 };
  expect(JSON.stringify(graphOf(facts))).not.toContain('rollup__');
  expect(aboutOf(facts).models).toBe(graphOf(facts).length);
  const current = { ...publishedOf(state, 'prod'), state };
  const { schema, table } = current.layer.models.find(({ name }) => name === 'sales').table;
  const send = (sql) => () => refusePolicedTables(sql, current, config.catalog);
  for (const name of [`${s}.rollup__sales__daily`, `${s}.sales`, `${schema}."${table}$files"`])
    expect(send(`SELECT * FROM ${name}`), name).toThrow('which has policies');
  expect(send(`SHOW STATS FOR ${s}.sales`)).toThrow('which has policies');
  expect(send(`SHOW COLUMNS FROM ${s}.sales`)).not.toThrow();
  expect(send(`SELECT * FROM ${s}.rollup__shops__towns`)).not.toThrow();
});

test('a write by hand, to a table under a rollup or to its own, ends its use, and compaction does not', async () => {
  const { release } = publishedOf(await readState(), 'prod');
  const table = (name) => quoteTable(release[`lakehouse.${s}.${name}`].table);
  const server = await startServer(project.root);
  onTestFinished(server.stop);
  const ask = async (measure) => {
    const { rows, rollups } = await server.backend.as('staff').ask({ measures: [measure] });
    return [Number(rows[0][0]), ...rollups];
  };
  const [shops] = await ask('shops.count');
  await sharedTrino().query(`ALTER TABLE ${table('places')} EXECUTE optimize`);
  expect(await ask('shops.count')).toEqual([shops, 'shops.towns']);
  await sharedTrino().query(`INSERT INTO ${table('places')} VALUES (9, 'Ely')`);
  expect(await ask('shops.count')).toEqual([shops + 1]);

  await sharedTrino().query(`DELETE FROM ${table('rollup__sales__monthly')}`);
  await sharedTrino().query(`DROP TABLE ${table('rollup__sales__weekly')}`);
  const { stdout, stderr } = await project.succeed(
    ...'query -m sales.count --as staff --format csv'.split(' '),
  );
  expect(stdout).toBe('sales.count\n1199');
  expect(stderr).toContain('Read from the rollup sales.daily.');
});

test('a rollup with no recorded snapshots is passed over', async () => {
  const state = await readState();
  const tables = new Map([...state.tables].map(([key, { snapshots, ...table }]) => [key, table]));
  expect(compile(layerIn(state), COUNT).rollups).not.toEqual([]);
  expect(compile(layerIn({ ...state, tables }), COUNT).rollups).toEqual([]);
});
