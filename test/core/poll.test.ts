import { expect, test } from 'vitest';
import { poll } from '../../src/core/poll.ts';

function counter() {
  let readings = 0;
  return async () => ++readings;
}

test('does not wait if the first reading will do', async () => {
  expect(await poll(counter(), { everyMs: 3_600_000, timeoutMs: 3_600_000 })).toBe(1);
});

test('reads until the condition holds, and no more', async () => {
  const read = counter();
  expect(await poll(read, { until: (n) => n === 3, everyMs: () => 1, timeoutMs: 20_000 })).toBe(3);
  expect(await read()).toBe(4);
});

test('gives the last reading when the time is up', async () => {
  const [read, start] = [counter(), Date.now()];
  const last = await poll(read, { until: () => false, everyMs: 1, timeoutMs: 30 });
  expect(Date.now() - start).toBeGreaterThan(30);
  expect(await read()).toBe(last + 1);
});

test('ends in mid-wait on a signal, and on a reading that fails', async () => {
  const forever = { everyMs: 3_600_000, timeoutMs: 3_600_000 };
  await expect(poll(async () => false, { ...forever, signal: AbortSignal.timeout(5) })).rejects.toThrow(
    /abort/,
  );
  await expect(poll(() => Promise.reject(new Error('gone')), forever)).rejects.toThrow('gone');
});
