import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tableKey } from '../../src/core/sql/names.ts';
import { holdsAllValues } from '../../src/engine/columns.ts';
import { tablesOf } from '../../src/engine/plan/placement.ts';
import { simulatedState } from './simulation.ts';

const BASE = {
  a: ['kind FULL', 'SELECT 1 AS id'],
  b: ['kind FULL', 'SELECT id FROM s.a'],
  c: ['kind FULL', 'SELECT * FROM s.a'],
};

test.each([
  ['layout and comments', ['KIND full', 'select /* why */\n\n  1 as ID\n'], '- keep, - keep, - keep'],
  ['an owner', ["kind FULL, owner 'sales'", BASE.a[1]], 'metadata keep, - keep, - keep'],
  ['an audit', ['kind FULL, audits (not_null(columns := id))', BASE.a[1]], 'metadata keep, - keep, - keep'],
  [
    'a new column',
    ['kind FULL', 'SELECT 1 AS id, 2 AS more'],
    'non-breaking create, - keep, indirect create',
  ],
  ['another value', ['kind FULL', 'SELECT 2 AS id'], 'breaking create, indirect create, indirect create'],
  ['another kind', ['kind VIEW', BASE.a[1]], 'breaking create, indirect create, indirect create'],
])('editing %s', async (_name, a, expected) => {
  const world = simulatedState();
  world.apply(await world.plan(BASE));
  const { models } = await world.plan({ ...BASE, a });
  expect(
    models.map(({ change, placement }) => `${change.category ?? '-'} ${placement.action}`).join(', '),
  ).toBe(expected);
});

test('a model that others still read cannot be removed', async () => {
  const world = simulatedState();
  world.apply(await world.plan(BASE));
  await expect(world.plan({ b: BASE.b })).rejects.toThrow(
    'lakehouse.s.b reads lakehouse.s.a, which this plan would remove',
  );
});

test('an edit to a branch that the sample moment does not take still rebuilds', async () => {
  const branching = (value) => ({
    a: [
      'kind INCREMENTAL_BY_TIME_RANGE (time_column d)',
      `SELECT @start_date AS d, @IF(@start_ds = '2026-03-01', ${value}, 0) AS n`,
    ],
  });
  const world = simulatedState();
  world.apply(await world.plan(branching(1)));
  expect((await world.plan(branching(2))).models[0].placement.action).toBe('create');
});

const KINDS = [
  'FULL',
  'VIEW',
  'EMBEDDED',
  'INCREMENTAL_BY_TIME_RANGE (time_column d)',
  'SCD_TYPE_2_BY_COLUMN (unique_key d, columns (n))',
];

const graph = fc.array(fc.record({ kind: fc.constantFrom(...KINDS), parent: fc.nat(5) }), {
  minLength: 2,
  maxLength: 5,
});
const edit = fc.record({
  target: fc.nat(5),
  value: fc.nat(2),
  wide: fc.boolean(),
  environment: fc.constantFrom('prod', 'dev'),
});

test('over any graph and edits: plans settle, serve no stale rows, keep history and leave prod alone', async () => {
  await fc.assert(
    fc.asyncProperty(graph, fc.array(edit, { minLength: 1, maxLength: 6 }), async (nodes, edits) => {
      const world = simulatedState();
      const texts = nodes.map(() => ({ value: 0, wide: false }));
      const parentOf = (index) => (index === 0 ? undefined : nodes[index].parent % index);
      const isScd = (index) => nodes[index].kind.startsWith('SCD');
      // What column n is made from. A table must only ever be served for one such meaning.
      const meaning = (index) =>
        index === undefined ? '' : `${meaning(parentOf(index))}+${texts[index].value}`;
      const meanings = new Map();
      const files = () =>
        Object.fromEntries(
          nodes.map(({ kind }, index) => {
            const from = index === 0 ? 'src.t' : `s.m${parentOf(index)}`;
            const query = `SELECT d, n + ${texts[index].value} AS n${texts[index].wide ? ', 1 AS more' : ''} FROM ${from}`;
            return [`m${index}`, [`kind ${kind}, start '2026-03-01'`, query]];
          }),
        );
      world.apply(await world.plan(files()));
      const historyTables = () =>
        nodes.map(
          (_, index) =>
            isScd(index) && world.state.environments.get('prod').release[`lakehouse.s.m${index}`].table,
        );
      const history = historyTables();

      for (const [step, { target, value, wide, environment }] of edits.entries()) {
        texts[target % nodes.length] = { value, wide };
        const prods = new Set(tablesOf(world.state.environments.get('prod').release));
        const plan = await world.plan(files(), { environment, day: 5 + step });
        for (const { definition, placement, loads } of plan.models.filter(
          ({ placement }) => placement.table,
        )) {
          const [index, key] = [Number(definition.model.name.table.slice(1)), tableKey(placement.table)];
          if (environment === 'dev' && prods.has(key))
            expect([placement.action, loads]).toEqual(['keep', []]);
          if (!isScd(index)) expect(meanings.get(key) ?? meaning(index)).toBe(meaning(index));
          meanings.set(key, meaning(index));
        }
        world.apply(plan);
        expect(historyTables()).toEqual(history);
        const again = await world.plan(files(), { environment, day: 5 + step });
        for (const { change, placement, loads } of again.models) {
          expect([change.category, placement.action, loads]).toEqual([undefined, 'keep', []]);
        }
      }
    }),
    { seed: 3, numRuns: Number(process.env.LDK_PLANNER_RUNS ?? 80) },
  );
});

test.each([
  ['integer', 'bigint', true],
  ['bigint', 'double', false],
  ['bigint', 'decimal(20,1)', true],
  ['decimal(10,2)', 'decimal(12,3)', true],
  ['decimal(10,2)', 'decimal(10,3)', false],
  ['timestamp(6)', 'date', false],
  ['varchar', 'bigint', false],
])('%s fits in %s: %s', (from, to, fits) => {
  expect(holdsAllValues(from, to)).toBe(fits);
});
