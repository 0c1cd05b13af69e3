import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tableKey } from '../../src/core/sql/names.ts';
import { ALL_TIME } from '../../src/engine/plan/intervals.ts';
import { planRelease } from '../../src/engine/plan/plan.ts';
import { march, simulatedState } from './simulation.ts';

const DAY = 86_400_000;
const RANGE = 'INCREMENTAL_BY_TIME_RANGE (time_column d)';
const LOOKBACK = 'INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 2)';
const FORWARD = 'INCREMENTAL_BY_TIME_RANGE (time_column d, forward_only true)';
const KEYED = 'INCREMENTAL_BY_UNIQUE_KEY (unique_key d)';
const PARTITIONED = 'INCREMENTAL_BY_PARTITION, partitioned_by d';
const ADDING =
  'INCREMENTAL_BY_UNIQUE_KEY (unique_key d, when_matched (WHEN MATCHED THEN UPDATE SET n = target.n + source.n))';
const SCD = 'SCD_TYPE_2_BY_COLUMN (unique_key d, columns (n))';

const days = (start, end) => ({ start: march(start), end: march(end) });
const dayOf = (time) => (time - march(0)) / DAY;
const daysIn = (intervals) =>
  intervals.flatMap(({ start, end }) =>
    Array.from({ length: (end - start) / DAY }, (_, n) => dayOf(start) + n),
  );
const windows = ({ loads }) => loads.map(({ window }) => window);

function file(kind, from, { start = 1, more = '', wide = false } = {}) {
  const filter = kind === 'FULL' || kind === 'VIEW' ? '' : ' WHERE d BETWEEN @start_date AND @end_date';
  return [
    `kind ${kind}, start '2026-03-0${start}'${more}`,
    `SELECT d, n${wide ? ', 1 AS more' : ''} FROM ${from}${filter}`,
  ];
}

function run(world, options) {
  const due = world.due(options);
  for (const { table, loads } of due) for (const load of loads) world.load(table.name, load);
  return due;
}

async function worldWith(files, day = 5) {
  const world = simulatedState();
  world.apply(await world.plan(files, { day }));
  return world;
}

test.each([
  [RANGE, { action: 'keep', windows: [days(1, 3)], missed: [] }],
  ['FULL', { action: 'keep', windows: [undefined], missed: [] }],
  [KEYED, { action: 'keep', windows: [days(1, 5)], missed: [] }],
  [PARTITIONED, { action: 'keep', windows: [days(1, 5)], missed: [] }],
  [ADDING, { action: 'create', windows: [days(1, 5)], missed: [] }],
  [FORWARD, { action: 'keep', windows: [], missed: [days(1, 3)] }],
  [SCD, { action: 'keep', windows: [], missed: [days(1, 3)] }],
])("a parent's earlier start, and a child of kind %s", async (kind, expected) => {
  const files = (start) => ({ a: file(RANGE, 'src.t', { start }), b: file(kind, 's.a') });
  const world = await worldWith(files(3));
  const plan = await world.plan(files(1));
  const [, child] = plan.models;
  expect({ action: child.placement.action, windows: windows(child), missed: child.missed }).toEqual(expected);
  world.apply(plan);
  expect(world.due().flatMap(({ loads, missed }) => [...loads, ...missed])).toEqual([]);
});

test('a rebuild never stands in for rows that cannot be read again', async () => {
  const world = await worldWith({ a: file('FULL', 'src.t'), b: file(ADDING, 's.a') });
  const [, child] = world.due({ forced: ['lakehouse.s.a', 'lakehouse.s.b'] });
  expect(child).toMatchObject({ loads: [], needsRebuild: false, missed: [days(4, 5)] });
});

test('a parent that trims its table is no ground for a rebuild', async () => {
  const [header, query] = file(LOOKBACK, 'src.t');
  const childAfter = async (statement) => {
    const world = await worldWith({ a: [header, `${query}; ${statement}`], b: file(ADDING, 's.a') });
    return world.due({ day: 6 })[1];
  };
  expect(await childAfter('ANALYZE @this_model')).toMatchObject({ needsRebuild: true });
  expect(await childAfter("DELETE FROM @this_model WHERE d < @start_date - INTERVAL '1' DAY")).toMatchObject({
    needsRebuild: false,
    loads: [{ window: days(5, 6) }],
    missed: [days(3, 5)],
  });
});

test('under a slower parent, a child loads again later, or waits if it can load only once', async () => {
  const world = await worldWith(
    {
      a: file(RANGE, 'src.t', { more: ", cron '@weekly'" }),
      b: file(RANGE, 's.a'),
      c: file(FORWARD, 's.b'),
      d: [`kind ${SCD}`, 'SELECT d, n FROM s.a'],
    },
    8,
  );
  const early = run(world, { day: 10 });
  expect(early.map(windows)).toEqual([[], [days(8, 10)], [], [days(8, 10)]]);
  expect(early[2].waiting).toEqual([days(8, 10)]);
  expect(run(world, { day: 15 }).map(windows)).toEqual([
    [days(8, 15)],
    [days(8, 15)],
    [days(8, 15)],
    [days(10, 15)],
  ]);
});

test('no child waits for time that its parent will never load', async () => {
  const world = await worldWith({
    a: file(RANGE, 'src.t', { start: 3, more: ", end '2026-03-04'" }),
    b: file(FORWARD, 's.a'),
  });
  expect(run(world, { day: 9 }).map(windows)).toEqual([[], [days(5, 9)]]);
});

test("a partial day waits for no parent's", async () => {
  const more = ", allow_partials true, interval_unit 'day', cron '@hourly'";
  const world = await worldWith({ a: file(RANGE, 'src.t', { more }), b: file(FORWARD, 's.a', { more }) });
  expect(windows(world.due({ day: 5, hour: 12 })[1])).toEqual([{ start: march(5), end: march(5, 12) }]);
});

test('neither an added column nor an upgrade reloads a child', async () => {
  const files = (wide, start = 2) => ({ a: file(LOOKBACK, 'src.t', { wide, start }), b: file(RANGE, 's.a') });
  const world = await worldWith(files(false));
  for (const [key, table] of world.state.tables)
    world.state.tables.set(key, { ...table, revisions: undefined });
  expect(world.due().map(windows)).toEqual([[], []]);
  expect(run(world, { day: 6 }).map(windows)).toEqual([[days(3, 6)], [days(3, 6)]]);
  expect(windows((await world.plan(files(true), { day: 6 })).models[1])).toEqual([]);
  expect(windows((await world.plan(files(true, 1), { day: 6 })).models[1])).toEqual([days(1, 2)]);
});

test('an edit upstream leaves the history of a partition model alone', async () => {
  const world = await worldWith({ a: file(RANGE, 'src.t'), b: file(PARTITIONED, 's.a') });
  const plan = await world.plan({
    a: file(RANGE, 'src.t'),
    b: file(PARTITIONED, 's.c'),
    c: file(RANGE, 'src.u'),
  });
  world.apply(plan);
  expect([windows(plan.models[2]), windows(world.due()[2])]).toEqual([[], []]);
});

test('restating a FULL parent reloads its readers only in the range', async () => {
  const files = { a: file('FULL', 'src.t'), b: file(RANGE, 's.a') };
  const world = await worldWith(files);
  const restate = new Map([
    ['lakehouse.s.a', ALL_TIME],
    ['lakehouse.s.b', days(2, 3)],
  ]);
  const plan = planRelease({ ...(await world.plan(files)).request, restate });
  expect(windows(plan.models[1])).toEqual([days(2, 3)]);
});

test('daily runs with a lookback do not make state grow', async () => {
  const world = await worldWith({ a: file(LOOKBACK, 'src.t'), b: file(RANGE, 's.a') });
  for (let day = 6; day < 100; day++) run(world, { day });
  for (const { revisions } of world.state.tables.values()) expect(revisions.own.length).toBeLessThan(7);
});

const RELOADED = [RANGE, LOOKBACK, KEYED, PARTITIONED, 'FULL'];
const settings = fc.record({
  start: fc.integer({ min: 1, max: 4 }),
  more: fc.constantFrom('', '', ", cron '@weekly'", ", end '2026-03-05'"),
});
const node = fc.record({
  kind: fc.constantFrom(...RELOADED, 'VIEW', 'EMBEDDED', ADDING, FORWARD, SCD),
  parents: fc.array(fc.nat(5), { minLength: 1, maxLength: 2 }),
  settings,
});
const step = fc.record({
  command: fc.constantFrom('plan', 'run', 'run', 'run one', 'force one'),
  environment: fc.constantFrom('prod', 'prod', 'dev'),
  target: fc.nat(5),
  settings,
  wait: fc.nat(4),
  range: fc.constantFrom(ALL_TIME, ALL_TIME, days(2, 6), days(6, 9)),
  killAfter: fc.option(fc.nat(3), { freq: 2 }),
});

test('after any plans, runs and kills, no child counts as complete a day that a parent loaded later', async () => {
  const scenario = [fc.array(node, { minLength: 2, maxLength: 5 }), fc.array(step, { maxLength: 8 })];
  await fc.assert(
    fc.asyncProperty(...scenario, async (nodes, steps) => {
      const current = nodes.map((each) => each.settings);
      const parentsOf = (index) => (index === 0 ? [] : nodes[index].parents.map((parent) => parent % index));
      const holdsRows = (index) => !['VIEW', 'EMBEDDED'].includes(nodes[index].kind);
      const sourcesOf = (index) =>
        parentsOf(index).flatMap((parent) => (holdsRows(parent) ? parent : sourcesOf(parent)));
      const keyOf = (index) => `lakehouse.s.m${index}`;
      const files = () =>
        Object.fromEntries(
          nodes.map(({ kind }, index) => {
            const from = parentsOf(index).map((parent) => `s.m${parent}`);
            return [`m${index}`, file(kind, from.join(', ') || 'src.t', current[index])];
          }),
        );

      // When each day of each table was last written, kept apart from the planner's own records.
      const world = simulatedState();
      const written = new Map();
      let [moment, day] = [0, 5];
      const write = (table, { key }, { covers }) => {
        const { kind } = nodes[Number(key.at(-1))];
        moment += 1;
        for (const each of daysIn(covers)) {
          const cell = `${tableKey(table)} ${each}`;
          if ([ADDING, FORWARD, SCD].includes(kind)) expect(written.has(cell), `${cell} twice`).toBe(false);
          written.set(cell, moment);
        }
      };
      const plan = async (options) => {
        const planned = await world.plan(files(), { ...options, day });
        for (const { placement, definition, loads } of planned.models)
          for (const load of loads) write(placement.table, definition.model, load);
        world.apply(planned);
      };
      const runUntil = (killAfter, options) => {
        const due = world.due({ ...options, day }).filter(({ sharing }) => !sharing);
        const loads = due.flatMap(({ table, model, loads }) =>
          loads.map((load) => [table.name, model, load]),
        );
        for (const [table, model, load] of loads.slice(0, killAfter ?? Infinity)) {
          write(table, model, load);
          world.load(table, load);
        }
      };

      await plan({});
      for (const { command, environment, target, settings, wait, range, killAfter } of steps) {
        const one = [keyOf(target % nodes.length)];
        const isOnce = [ADDING, FORWARD, SCD].includes(nodes[target % nodes.length].kind);
        day += wait;
        if (command === 'plan') current[target % nodes.length] = settings;
        if (command === 'plan' || !world.state.environments.has(environment))
          await plan({ environment, range });
        else if (command === 'force one' && !isOnce) runUntil(killAfter, { selected: one, forced: one });
        else runUntil(killAfter, { range, selected: command === 'run' ? undefined : one });
        if (environment === 'dev' && !nodes.some(({ kind }) => [PARTITIONED, FORWARD, SCD].includes(kind)))
          runUntil(killAfter, { environment });
      }

      await plan({});
      runUntil(null, {});
      const due = world.due({ day });
      const tableOf = (index) => due.find(({ model }) => model.key === keyOf(index));
      expect(due.flatMap(({ loads }) => loads)).toEqual([]);
      for (const index of nodes.keys()) {
        if (!RELOADED.includes(nodes[index].kind)) continue;
        const { table, span, waiting } = tableOf(index);
        const complete = daysIn(table.intervals).filter(
          (each) => daysIn([span]).includes(each) && !daysIn(waiting).includes(each),
        );
        // A rebuild is no news for the days that the old table had.
        for (const parent of sourcesOf(index).filter((each) => nodes[each].kind !== ADDING)) {
          const at = (name, each) => written.get(`${tableKey(name)} ${each}`) ?? 0;
          expect(
            complete.filter((each) => at(tableOf(parent).table.name, each) > at(table.name, each)),
          ).toEqual([]);
        }
      }
    }),
    { seed: 4, numRuns: Number(process.env.LDK_PLANNER_RUNS ?? 80) },
  );
});
