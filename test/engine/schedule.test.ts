import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ALL_TIME, subtract, union } from '../../src/engine/plan/intervals.ts';
import { scheduleLoads } from '../../src/engine/plan/schedule.ts';
import { clockAt, march, readModels } from './simulation.ts';

const DAILY = 'kind INCREMENTAL_BY_TIME_RANGE (time_column d)';
const days = (start, end) => ({ start: march(start), end: march(end) });

async function loadsOf(header, loaded, clock) {
  const [model] = (await readModels({ m: [header, 'SELECT 1 AS d, 1 AS updated_at'] })).models;
  return scheduleLoads([model], () => ({ model, loaded, limit: ALL_TIME.end }), clock)[0].loads.map(
    ({ window, covers }) => ({ window, covers }),
  );
}

test.each([
  ['today is not loaded', `${DAILY}, start '2026-03-01'`, [], [days(1, 10)]],
  ['with no start, one period is', DAILY, [], [days(9, 10)]],
  ['with no start, missed days are still loaded', DAILY, [days(4, 5)], [days(5, 10)]],
  ['a date as the end includes that day', `${DAILY}, start '2026-03-01', end '2026-03-03'`, [], [days(1, 4)]],
  ['a weekly cron waits for its tick', `${DAILY}, start '2026-03-01', cron '@weekly'`, [], [days(1, 8)]],
  ['each gap is a batch', `${DAILY}, start '2026-03-01'`, [days(3, 8)], [days(1, 3), days(8, 10)]],
  [
    'lookback stops at the start',
    "kind INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 5), start '2026-03-07'",
    [days(7, 9)],
    [days(7, 10)],
  ],
  [
    'lookback alone makes nothing due',
    "kind INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 5), start '2026-03-07'",
    [days(7, 10)],
    [],
  ],
  [
    'later keys are written again after a gap',
    "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key d), start '2026-03-01'",
    [days(3, 10)],
    [days(1, 10)],
  ],
  [
    'an SCD model never goes back',
    "kind SCD_TYPE_2 (unique_key d), start '2026-03-01'",
    [days(3, 9)],
    [days(9, 10)],
  ],
])('%s', async (_name, header, loaded, windows) => {
  expect((await loadsOf(header, loaded, clockAt(march(10, 6)))).map(({ window }) => window)).toEqual(windows);
});

test('a partial interval is loaded but not recorded', async () => {
  const loads = await loadsOf(`${DAILY}, start '2026-03-09', allow_partials true`, [], {
    ...clockAt(march(10, 6)),
    ignoreCron: true,
  });
  expect(loads).toEqual([{ window: { start: march(9), end: march(10, 6) }, covers: [days(9, 10)] }]);
});

test('a FULL model is due once for each tick', async () => {
  expect(await loadsOf('kind FULL', [days(5, 6)], clockAt(march(10, 6)))).toEqual([
    { covers: [days(6, 10)] },
  ]);
  expect(await loadsOf('kind FULL', [days(5, 10)], clockAt(march(10, 23)))).toEqual([]);
});

test('any series of runs covers each day once, and a child never gets ahead of its parent', async () => {
  const start = "start '2026-03-01'";
  const { models } = await readModels({
    a: [`${DAILY}, ${start}`, 'SELECT 1 AS d'],
    b: ['kind VIEW', 'SELECT d FROM s.a'],
    c: [`${DAILY}, ${start}`, 'SELECT d FROM s.b'],
  });
  const run = fc.record({
    hours: fc.nat(120),
    parentHeld: fc.boolean(),
    from: fc.integer({ min: 1, max: 9 }),
  });
  fc.assert(
    fc.property(
      fc.array(run, { maxLength: 8 }),
      fc.option(fc.integer({ min: 1, max: 4 }), { nil: undefined }),
      (runs, batchSize) => {
        const loaded = models.map(() => []);
        let now = march(2);
        for (const { hours, parentHeld, from } of [...runs, { hours: 0, parentHeld: false, from: 1 }]) {
          now += hours * 3_600_000;
          const targets = models.map((model, index) => ({
            model: index === 1 ? model : { ...model, kind: { ...model.kind, batchSize } },
            loaded: union(loaded[index]),
            limit: index === 0 && parentHeld ? ALL_TIME.start : ALL_TIME.end,
          }));
          const scheduled = scheduleLoads(targets, (target) => target, {
            ...clockAt(now),
            range: { ...ALL_TIME, start: march(from) },
          });
          for (const index of [0, 2])
            loaded[index].push(...scheduled[index].loads.map(({ window }) => window));
          expect(subtract(loaded[2], loaded[0])).toEqual([]);
        }
        const whole = { start: march(1), end: now - (now % 86_400_000) };
        for (const windows of [loaded[0], loaded[2]]) {
          expect(union(windows)).toEqual([whole]);
          expect(windows.reduce((sum, { start, end }) => sum + end - start, 0)).toBe(whole.end - whole.start);
        }
      },
    ),
    { seed: 11, numRuns: 200 },
  );
});

test('lookback does not reach before --start', async () => {
  const header = "kind INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 3), start '2026-03-01'";
  const clock = { ...clockAt(march(10)), range: { ...ALL_TIME, start: march(7) } };
  expect((await loadsOf(header, [days(1, 8)], clock)).map(({ window }) => window)).toEqual([days(7, 10)]);
});

test.each([
  ['other days load', DAILY, [days(1, 3), days(4, 6)]],
  [
    'lookback does not cross it',
    'kind INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 2)',
    [days(1, 3), days(4, 6)],
  ],
  ['an SCD model, which never goes back, stops before it', 'kind SCD_TYPE_2 (unique_key d)', [days(1, 3)]],
  ['a FULL model loads, and stays due for it', 'kind FULL', [days(1, 3), days(4, 6)]],
])('a day that a signal holds back: %s', async (_name, kind, covered) => {
  const header = `${kind}, start '2026-03-01'`;
  const { models } = await readModels({
    m: [header, 'SELECT 1 AS d, 1 AS updated_at'],
    reader: [header, 'SELECT d, updated_at FROM s.m'],
  });
  const [own, reader] = scheduleLoads(
    models,
    (model) => ({ model, loaded: [], limit: ALL_TIME.end, unready: model === models[0] ? [days(3, 4)] : [] }),
    clockAt(march(6, 6)),
  );
  for (const { loads } of [own, reader]) expect(loads.flatMap(({ covers }) => covers)).toEqual(covered);
  const rest = subtract([days(1, 6)], covered);
  expect([own.unready, own.waiting, reader.unready, reader.waiting]).toEqual([rest, [], [], rest]);
});

test('a new FULL model with nothing ready is not evaluated, nor is its reader', async () => {
  const { models } = await readModels({
    m: ['kind FULL', 'SELECT 1 AS d'],
    reader: ['kind FULL', 'SELECT d FROM s.m'],
  });
  const scheduled = scheduleLoads(
    models,
    (model) => ({
      model,
      loaded: [],
      limit: ALL_TIME.end,
      redo: 'all',
      unready: model === models[0] ? [days(5, 6)] : [],
    }),
    clockAt(march(6, 6)),
  );
  expect(scheduled.map(({ loads }) => loads)).toEqual([[], []]);
});
