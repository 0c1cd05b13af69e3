import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare, parseFraction, plainNumber } from '../../../src/core/fraction.ts';
import { shapeOf } from '../../../src/core/sql/types.ts';
import { compareRows } from '../../../src/engine/quality/unit/compare-rows.ts';
import { fromValue } from '../../../src/engine/quality/unit/datum.ts';
import { canonicalScalar } from '../../../src/engine/quality/unit/scalars.ts';

const SEEDED = { seed: 7 };

test('decimal texts compare as the numbers that they spell', () => {
  const wide = fc.bigInt(-(10n ** 38n), 10n ** 38n);
  fc.assert(
    fc.property(wide, fc.bigInt(-2n, 2n), fc.nat(38), (digits, step, scale) => {
      const [a, b] = [
        parseFraction(plainNumber(`${digits}e-${scale}`)),
        parseFraction(`${digits + step}e-${scale}`),
      ];
      expect(a && b && compare(b, a)).toBe(Math.sign(Number(step)));
    }),
    SEEDED,
  );
});

test('rows match in any order, and every copy of a row counts', () => {
  const columns = [
    { name: 'key', type: 'varchar' },
    { name: 'ratio', type: 'double' },
  ];
  const row = fc.tuple(fc.constantFrom('a', 'b', 'NULL', null), fc.option(fc.double()));
  const toRows = (cells: unknown[][]) =>
    cells.map((values) => new Map(columns.map(({ name }, index) => [name, fromValue(values[index])])));
  fc.assert(
    fc.property(fc.array(row, { minLength: 1 }), (cells) => {
      expect(compareRows(columns, toRows(cells), toRows(cells.toReversed()))).toMatchObject({
        missing: [],
        unexpected: [],
      });
      const { missing, unexpected } = compareRows(columns, toRows(cells), toRows([...cells, ...cells]));
      expect([missing.length, unexpected.length]).toEqual([0, cells.length]);
    }),
    SEEDED,
  );
});

test.each([
  ['timestamp', '2026-03-01T00:00:00.000', '2026-03-01'],
  ['timestamp', '2026-03-10 10:20', '2026-03-10 10:20:00'],
  ['timestamp', '2026-03-01 01:00:00.120000+05:30', '2026-02-28 19:30:00.12'],
  ['timestamp', '2026-07-01 12:00:00 America/New_York', '2026-07-01 16:00:00'],
  ['timestamp', '2026-10-25 02:30:00 Europe/Paris', '2026-10-25 00:30:00'],
  ['timestamp', '2026-10-25 03:00:00 Europe/Paris', '2026-10-25 02:00:00'],
  ['timestamp', '2026-03-08 02:30:00 America/New_York', '2026-03-08 07:30:00'],
  ['timestamp', '2026-03-08 02:30:00 Nowhere/Town', '2026-03-08 02:30:00 Nowhere/Town'],
  ['date', '2026-02-30', '2026-02-30'],
  ['time', '10:20:30.500', '10:20:30.5'],
  ['decimal(5,2)', '+1.50', '1.5'],
  ['varchar', '1.50', '1.50'],
])('as a %s, %s is %s', (type, text, canonical) => {
  expect(canonicalScalar(text, shapeOf(type))).toBe(canonical);
});
