import { expect, test } from 'vitest';
import { inEnvironment } from '../../../src/core/command-text.ts';
import { editTimes } from '../../../src/engine/prepare/edits.ts';
import { NO_DRAFTS } from '../../../src/semantic/read/draft.ts';
import { findDevEdits } from '../../../src/workflows/up/dev-edits.ts';
import { simulatedState } from '../../engine/simulation.ts';

/** Each digit is the value that one model selects. */
const files = (values: string) =>
  Object.fromEntries([...values].map((value, index) => [`m${index}`, ['kind FULL', `SELECT ${value} AS n`]]));

test.each([
  ['an edit planned in dev', 'prod 11, dev 21', '21', ['m0']],
  ['that edit, taken further', 'prod 11, dev 21', '31', ['m0']],
  ['that edit, after another plan of prod', 'prod 11, dev 21, prod 12', '22', ['m0']],
  ['that edit, taken further after other plans of prod', 'prod 11, dev 21, prod 12, prod 13', '33', ['m0']],
  ['a new model, taken further after another plan of prod', 'prod 1, dev 11, prod 2', '23', ['m1']],
  ['an edit that prod has had, and edited since', 'prod 11, dev 21, prod 21, prod 31', '41', undefined],
  ['a removal', 'prod 11, dev 1', '1', ['m1']],
  ['a project that has no prod yet', 'dev 1', '1', ['m0']],
  ['an edit never planned in dev', 'prod 11, dev 21', '12', undefined],
  ['an edit after dev was promoted', 'prod 11, dev 21, prod 21', '31', undefined],
  ['an edit after dev fell behind', 'prod 11, dev 11, prod 21', '31', undefined],
  ['an undo after dev fell behind', 'prod 11, dev 11, prod 21', '11', undefined],
])('%s', async (_name, plans, now, expected) => {
  const world = simulatedState();
  const { environments } = world.state;
  const planOf = async (values, environment) => ({
    ...(await world.plan(files(values), { environment })),
    semantic: { applied: { drafts: NO_DRAFTS } },
  });
  for (const [updatedAt, each] of plans.split(', ').entries()) {
    const [environment, values] = each.split(' ');
    const plan = await planOf(values, environment);
    const editedAt = editTimes(plan, environments.get(environment), updatedAt + 1);
    world.apply(plan);
    environments.set(environment, { ...environments.get(environment), editedAt, updatedAt: updatedAt + 1 });
  }
  expect(findDevEdits(await planOf(now, 'prod'))?.names).toEqual(
    expected?.map((name) => `lakehouse.s.${name}`),
  );
});

test('advice in dev names no command that would change prod', () => {
  const advice = inEnvironment('`ldk up`, `ldk up --runtime native`, `ldk plan`', 'dev');
  expect(advice).toBe('`ldk up --no-models`, `ldk up --no-models --runtime native`, `ldk plan dev`');
  expect(inEnvironment(advice, 'dev')).toBe(advice);
});
