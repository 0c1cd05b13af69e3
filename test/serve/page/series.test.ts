import { expect, test } from 'vitest';
import { barsOf, linesOf, periodText } from '../../../src/serve/page/browser/metrics/series.ts';

test('a chart has the largest groups, says what it leaves out, and keeps exact values', () => {
  const readings = Array.from({ length: 30 }, (_, index) => ({
    period: '2026-03-02',
    group: index === 0 ? null : `g${index}`,
    value: String(2n ** 60n - BigInt(index) * 2n ** 50n + 1n),
  }));
  const earlier = { period: '2026-03-01 06:00:00', group: null, value: '1.10' };
  const lines = linesOf(
    [...readings, earlier, { ...earlier, period: null }, { ...earlier, value: null }],
    'm',
  );
  expect(lines.note).toBe('The chart has the 8 largest of 30 groups.');
  expect(lines.series[0]).toMatchObject({
    name: 'NULL',
    marks: [
      { x: Date.UTC(2026, 2, 1, 6), exact: '1.10' },
      { x: Date.UTC(2026, 2, 2), exact: '1152921504606846977' },
    ],
  });
  expect(barsOf(readings, 'm').note).toBe('The chart has the 24 largest of 30 groups.');
  expect(barsOf([{ group: 'a', value: 'NaN' }], 'm').series).toEqual([]);
});

test.each([
  ['2026-03-01', '2026-03-01'],
  ['2026-03-01 00:00:00.000000', '2026-03-01'],
  ['2026-03-01 10:00:00.000 UTC', '2026-03-01 10:00:00'],
])('the period %s reads as %s', (period, text) => expect(periodText(period)).toBe(text));
