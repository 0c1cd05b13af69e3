import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fraction } from '../../../src/core/fraction.ts';
import { expectedRange, offsetFrom } from '../../../src/engine/quality/dq/anomaly.ts';

function isAnomaly(series: readonly (number | bigint)[]) {
  const values = series.map((value) => fraction(BigInt(value)));
  const { low, high } = expectedRange(values.slice(0, -1));
  const offset = offsetFrom(values.at(-2), values.at(-1));
  return offset < low || offset > high;
}

const HUGE = 2n ** 62n;

test.each([
  ['a constant that stays', [5, 5, 5, 5, 5, 5, 5, 5], false],
  ['a constant that moves', [5, 5, 5, 5, 5, 5, 5, 6], true],
  ['steady growth', [100, 198, 301, 400, 502, 599, 700, 801], false],
  ['growth that stops', [100, 198, 301, 400, 502, 599, 700, 700], true],
  ['the last digit of a huge constant', [...Array(7).fill(HUGE), HUGE + 1n], true],
])('%s', (_name, series, expected) => {
  expect(isAnomaly(series)).toBe(expected);
});

test.each([8, 31, 61])('noise of %i values seldom raises an alarm, and a jump always does', (length) => {
  const die = fc.noBias(fc.integer({ min: -50, max: 50 }));
  const noise = fc.tuple(die, die, die).map(([a, b, c]) => a + b + c);
  const samples = fc.sample(fc.array(noise, { minLength: length, maxLength: length }), {
    seed: 20,
    numRuns: 200,
  });
  const totals = samples.map((steps) =>
    steps.map((_, end) => steps.slice(0, end + 1).reduce((sum, step) => sum + step + 500, 0)),
  );
  for (const all of [samples, totals]) {
    expect(all.filter(isAnomaly).length).toBeLessThanOrEqual(4);
    expect(all.every((series) => isAnomaly(series.with(-1, series.at(-1) - 1000)))).toBe(true);
  }
});
