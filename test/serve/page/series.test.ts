import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/core/time.ts';
import { barsOf, linesOf, periodText } from '../../../src/serve/page/browser/metrics/series.ts';
import { shortLabels } from '../../../src/serve/page/browser/metrics/short-labels.ts';
import { grainLengths } from '../../../src/serve/page/grain-lengths.ts';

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
    DAY_MS,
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

test.each([
  [
    'month',
    ['2026-01-01', '2026-02-01', '2026-03-01', '2026-05-01', '2026-07-01', '2026-08-01'],
    ['2026-05-01'],
  ],
  ['m.at.half', ['2025-01-01', '2025-07-01', '2026-07-01'], ['2026-07-01']],
  ['week', ['2026-03-02', '2026-03-16', '2026-03-23'], ['2026-03-02']],
])('a line of the grain %s joins only periods that follow each other', (grain, periods, alone) => {
  const at = { name: 'at', granularities: [{ name: 'half', unit: 'month', length: 6 }] };
  const lengths = grainLengths({ models: [{ name: 'm', dimensions: [at] }], metrics: [] });
  const { series } = linesOf(
    periods.map((period) => ({ period, value: '1' })),
    'm',
    lengths[grain],
  );
  expect(series[0].marks.filter(({ isAlone }) => isAlone).map(({ label }) => label)).toEqual(alone);
});

test('labels that differ still differ once they are shortened', () => {
  const label = fc
    .array(fc.constantFrom('a'.repeat(20), 'b', '😀'), { maxLength: 6 })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.uniqueArray(label, { maxLength: 24 }), (labels) => {
      expect(new Set(shortLabels(labels)).size).toBe(labels.length);
    }),
    { seed: 1, numRuns: 300 },
  );
  const shops = ['east', 'west'].map(
    (side) => `the flagship shop of the northern region, ${side} wing, ground floor`,
  );
  expect(shortLabels(shops)).toEqual(['the flagship sho…n, east wi…', 'the flagship sho…n, west wi…']);
});
