import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boundedJson, MAX_OUTPUT, pageOf } from '../../../src/serve/mcp/output.ts';

test('following nextOffset gives every item once, in answers that fit', () => {
  fc.assert(
    fc.property(
      fc.array(fc.nat(30_000), { maxLength: 30 }),
      fc.integer({ min: 1, max: 9 }),
      (sizes, limit) => {
        const all = sizes.map((size, index) => ({ index, text: 'x'.repeat(size) }));
        const seen = [];
        for (let offset = 0; offset !== undefined; ) {
          const { items, nextOffset } = JSON.parse(boundedJson(pageOf(all, { limit, offset })));
          expect(items.length).toBeLessThanOrEqual(limit);
          seen.push(...items);
          offset = nextOffset;
        }
        expect(seen).toEqual(all);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test('what is too large is cut where it says so, and no number is ever rounded or cut', () => {
  const numbers = [7n, 9007199254740993n, -9007199254740993n, '12345678901234567890123456789012.345678'];
  const wide = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`key${index}`, index]));
  const text = boundedJson({ numbers, long: 'x'.repeat(1e6), many: Array(1e5).fill(1), wide });
  expect(text.length).toBeLessThanOrEqual(MAX_OUTPUT);
  const read = JSON.parse(text);
  expect(read.numbers).toEqual([7, '9007199254740993', '-9007199254740993', numbers[3]]);
  for (const end of [read.long, read.many.at(-1), read.wide['…']]) expect(end).toMatch(/\(cut: \d+ more/);
});
