import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mapAtOnce } from '../../src/core/at-once.ts';

test('gives results in order, with no more than the limit under way', async () => {
  let [active, most] = [0, 0];
  const results = await mapAtOnce([9, 1, 5, 0], 2, async (ms) => {
    most = Math.max(most, ++active);
    await sleep(ms);
    active -= 1;
    return ms;
  });
  expect([results, most]).toEqual([[9, 1, 5, 0], 2]);
});

test('after a failure it starts nothing, leaves nothing running, and throws what a loop would', async () => {
  const [started, ended] = [[], []];
  const mapped = mapAtOnce([...'abcdef'], 3, async (item) => {
    started.push(item);
    if (item !== 'c') await sleep(5);
    ended.push(item);
    if (item !== 'a') throw new Error(item);
  });
  await expect(mapped).rejects.toThrow('b');
  expect([started.join(''), ended.join('')]).toEqual(['abc', 'cab']);
});
