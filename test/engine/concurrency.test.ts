import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runTasks } from '../../src/engine/concurrency.ts';

test('runs independent tasks together, up to the limit, and holds back only what follows a failure', async () => {
  let active = 0;
  let most = 0;
  const ended = [];
  const task = (key, after = []) => ({
    key,
    after,
    async run() {
      most = Math.max(most, ++active);
      await tick();
      active -= 1;
      if (key === 'bad') throw new Error(key);
      ended.push(key);
    },
  });
  const tasks = [
    task('last', ['a', 'c', 'a source']),
    task('bad'),
    task('held', ['bad']),
    task('a'),
    task('b'),
    task('c', ['b']),
  ];
  const { failures, notRun } = await runTasks(tasks, 2, () => false);
  expect({ most, ended, notRun }).toEqual({ most: 2, ended: ['a', 'b', 'c', 'last'], notRun: ['held'] });
  expect(failures.map(({ key }) => key)).toEqual(['bad']);
  expect((await runTasks(tasks, 1, () => true)).notRun).toHaveLength(5);
});
