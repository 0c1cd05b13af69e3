import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  addUnits,
  clip,
  floorTo,
  splitEvery,
  subtract,
  union,
  widen,
} from '../../src/engine/plan/intervals.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const interval = fc.record({ start: fc.nat(30), end: fc.nat(30) });
const intervals = fc.array(interval, { maxLength: 5 });
const points = (list) =>
  Array.from({ length: 31 }, (_, point) => point).filter((point) =>
    list.some(({ start, end }) => start <= point && point < end),
  );
const unit = fc.constantFrom('year', 'month', 'day', 'hour', 'half_hour', 'quarter_hour', 'five_minute');
const time = fc.integer({ min: Date.UTC(1960, 0), max: Date.UTC(2100, 0) });

test('union, subtract and clip agree with sets of points, and give the tidy form', () => {
  fc.assert(
    fc.property(intervals, intervals, interval, (a, b, range) => {
      const cases = [
        [union(a), points(a)],
        [subtract(a, b), points(a).filter((point) => !points(b).includes(point))],
        [clip(a, range), points(a).filter((point) => points([range]).includes(point))],
      ];
      for (const [result, expected] of cases) {
        expect(points(result)).toEqual(expected);
        expect(
          result.every(
            ({ start, end }, index) => start < end && end < (result[index + 1]?.start ?? Infinity),
          ),
        ).toBe(true);
      }
    }),
    SEEDED,
  );
});

test('a time lies in exactly the unit that starts at its floor', () => {
  fc.assert(
    fc.property(time, unit, (at, size) => {
      const start = floorTo(at, size);
      expect(start <= at && at < addUnits(start, 1, size)).toBe(true);
      expect(widen({ start: at, end: at + 1 }, size)).toEqual({ start, end: addUnits(start, 1, size) });
    }),
    SEEDED,
  );
});

test('months have their own lengths', () => {
  const pieces = splitEvery({ start: Date.UTC(2023, 11), end: Date.UTC(2024, 2) }, 2, 'month');
  expect(pieces.map(({ start, end }) => (end - start) / 86_400_000)).toEqual([62, 29]);
});
