import fc from 'fast-check';
import { expect, test } from 'vitest';
import { suggest } from '../../../src/serve/page/browser/sql/completion.ts';

const table = (path: string[], ...names: string[]) => ({
  path,
  columns: names.map((name) => ({ name, type: 'bigint' })),
});
const catalogue = {
  catalog: 'lake',
  tables: [
    table(['lake', 'gold', 'orders'], 'id', 'from', 'net "x"'),
    table(['lake', 'gold', 'a.b'], 'dotted'),
    table(['shop', 'raw', 'orders'], 'raw_id'),
  ],
};
const ORDERS = ['id', '"from"', '"net ""x"""'];

test.each([
  ['SELECT * FROM |', '', ['gold.orders', 'gold."a.b"', 'shop.raw.orders', 'lake', 'shop', 'gold']],
  ['SELECT * FROM shop.|', '', ['raw']],
  ['SELECT * FROM GOLD.or|', 'or', ['orders', '"a.b"']],
  ['SELECT * FROM lake."gold"."a.|', '"a.', ['orders', '"a.b"']],
  ['SELECT i| FROM gold.orders', 'i', [...ORDERS, 'lake', 'shop', 'gold']],
  ['SELECT r.| FROM gold.orders o JOIN shop.raw.orders AS r ON true', '', ['raw_id']],
  ['SELECT O.| FROM gold.orders o, shop.raw.orders r', '', ORDERS],
  ['SELECT "a.b".| FROM gold."a.b"', '', ['dotted']],
  ["SELECT 'a' || o.| -- FROM gold.orders o", '', []],
])('%s', (marked, replaced, labels) => {
  const cursor = marked.lastIndexOf('|');
  const text = marked.slice(0, cursor) + marked.slice(cursor + 1);
  const { from, options } = suggest(text, cursor, catalogue);
  expect([text.slice(from, cursor), options.map(({ label }) => label)]).toEqual([replaced, labels]);
});

test.each(["SELECT 'gold.", 'SELECT 1 -- gold.', 'SELECT /* a\n gold.'])(
  'nothing is offered in %j',
  (text) => {
    expect(suggest(text, text.length, catalogue)).toBeUndefined();
  },
);

test('whatever is typed, a suggestion replaces only text before the cursor, on its line', () => {
  const piece = fc.constantFrom('gold', 'orders', '.', '"', "'", ' ', '\n', '--', '/*', '*/', 'FROM', 'as');
  fc.assert(
    fc.property(fc.array(piece), fc.nat(), (pieces, at) => {
      const text = pieces.join('');
      const cursor = at % (text.length + 1);
      const { from = cursor } = suggest(text, cursor, catalogue) ?? {};
      expect(from).toBeGreaterThanOrEqual(text.slice(0, cursor).lastIndexOf('\n') + 1);
      expect(from).toBeLessThanOrEqual(cursor);
    }),
    { seed: 1, numRuns: 300 },
  );
});
