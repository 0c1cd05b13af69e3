import { expect, test } from 'vitest';
import { simulatedState } from './simulation.ts';

const DAILY = "kind INCREMENTAL_BY_TIME_RANGE (time_column d), start '2026-03-01'";
const HISTORY = 'kind SCD_TYPE_2_BY_COLUMN (unique_key d, columns (n))';
const SOURCE = 'SELECT d, n FROM raw.events WHERE d BETWEEN @start_date AND @end_date';

const summary = ({ models, removed }) => [
  ...models.map(
    ({ definition, change, placement, loads }) =>
      `${definition.model.name.table} ${change.category ?? '-'} ${placement.action} ${loads.length}`,
  ),
  ...removed.map(({ before }) => `${before.model.name.table} removed`),
];

async function applied(models) {
  const world = simulatedState();
  world.apply(await world.plan(models));
  return world;
}

const chain = (a, b) => ({
  [a]: [DAILY, SOURCE],
  [b]: [DAILY, `SELECT ${a}.d, s.${a}.n FROM s.${a} WHERE d BETWEEN @start_date AND @end_date`],
  z: [HISTORY, `SELECT d, n FROM lakehouse.s.${b} AS x`],
});

test('a model and its reader can be renamed at once, and nothing is loaded then or later', async () => {
  const world = await applied(chain('a', 'b'));
  const plan = await world.plan(chain('c', 'e'));
  expect(summary(plan)).toEqual(['c renamed keep 0', 'e renamed keep 0', 'z metadata keep 0']);
  world.apply(plan);
  expect(world.due().flatMap(({ loads }) => loads)).toEqual([]);
});

test('a reader that is edited too is rebuilt', async () => {
  const world = await applied({ a: [DAILY, SOURCE], b: ['kind FULL', 'SELECT n FROM s.a'] });
  const plan = await world.plan({ c: [DAILY, SOURCE], b: ['kind FULL', 'SELECT n FROM s.c WHERE n > 1'] });
  expect(summary(plan)).toEqual(['c renamed keep 0', 'b breaking create 1']);
});

test('a reader that still has the old name is refused', async () => {
  const b = ['kind FULL', 'SELECT n FROM s.a'];
  const world = await applied({ a: [DAILY, SOURCE], b });
  await expect(world.plan({ c: [DAILY, SOURCE], b })).rejects.toThrow('s.b reads lakehouse.s.a');
});

test.each([
  ['a new column', HISTORY, 'SELECT d, n, m FROM raw.events', 'lakehouse.s.a'],
  ['other rows', HISTORY, 'SELECT d, n FROM raw.events WHERE n > 1', undefined],
  ['other values', HISTORY, 'SELECT d, m AS n FROM raw.events', undefined],
  ['another key', HISTORY.replace('key d', 'key n'), 'SELECT d, n FROM raw.events', undefined],
])('a history under a new name, with %s', async (_edit, header, query, old) => {
  const world = await applied({ a: [HISTORY, 'SELECT d, n FROM raw.events'] });
  expect((await world.plan({ b: [header, query] })).renames.get('lakehouse.s.b')).toBe(old);
});

test('many histories over one source, renamed and given a column, each find their own', async () => {
  const numbers = Array.from({ length: 40 }, (_, index) => index);
  const all = (prefix, more) =>
    Object.fromEntries(
      numbers.map((n) => [prefix + n, [HISTORY, `SELECT d, n${more} FROM raw.events WHERE n > ${n}`]]),
    );
  const world = await applied(all('a', ''));
  const { renames } = await world.plan(all('b', ', 1 AS m'));
  expect(renames).toEqual(new Map(numbers.map((n) => [`lakehouse.s.b${n}`, `lakehouse.s.a${n}`])));
});

test('a rename in dev reaches prod, whatever was edited after it', async () => {
  const world = await applied({ a: [HISTORY, 'SELECT d, n FROM raw.events'] });
  const edited = { c: [HISTORY, 'SELECT d, n FROM raw.events WHERE n > 1'] };
  for (const name of ['b', 'c'])
    world.apply(
      await world.plan({ [name]: [HISTORY, 'SELECT d, n FROM raw.events'] }, { environment: 'dev' }),
    );
  world.apply(await world.plan(edited, { environment: 'dev' }));
  expect(summary(await world.plan(edited))).toEqual(['c breaking extend 0']);
});

test('of two equal histories, neither is taken for the new model', async () => {
  const model = [HISTORY, 'SELECT d, n FROM raw.events'];
  const world = await applied({ a: model, b: model });
  expect((await world.plan({ c: model })).renames.size).toBe(0);
});

test('a history goes to the model that has its very query, and to neither of two that have', async () => {
  const model = [HISTORY, 'SELECT d, n FROM raw.events'];
  const world = await applied({ a: model });
  const { renames } = await world.plan({ b: [HISTORY, 'SELECT d, n, m FROM raw.events'], c: model });
  expect([...renames.keys()]).toEqual(['lakehouse.s.c']);
  expect((await world.plan({ b: model, c: model })).renames.size).toBe(0);
  world.apply(await world.plan({ c: model }, { environment: 'dev' }));
  expect([...(await world.plan({ b: model, c: model })).renames.keys()]).toEqual(['lakehouse.s.c']);
});

test('two models never share the table that was built under both names', async () => {
  const world = await applied({ a: [DAILY, SOURCE] });
  const [[, build]] = world.state.builds;
  const renamed = await world.plan({ b: [DAILY, SOURCE] });
  world.apply(renamed);
  // As a real plan records a table that it keeps.
  world.state.builds.set(renamed.models[0].inputs, build);
  world.apply(await world.plan({ z: ['kind FULL', 'SELECT 1 AS n'] }));
  const plan = await world.plan({ a: [DAILY, SOURCE], b: [DAILY, SOURCE] });
  expect(summary(plan)).toEqual(['a added keep 0', 'b added create 1', 'z removed']);
});

test('a new model with the old name gets a table of its own', async () => {
  const world = await applied({ a: [DAILY, SOURCE] });
  world.apply(await world.plan({ b: [DAILY, SOURCE] }));
  const plan = await world.plan({ a: [DAILY, SOURCE], b: [DAILY, SOURCE] });
  expect(summary(plan)).toEqual(['a added create 1', 'b - keep 0']);
});
