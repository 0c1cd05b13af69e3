import { expect, test } from 'vitest';
import { columnStarts } from '../../../src/core/sql/column-references.ts';
import { tokensOf } from '../../../src/core/sql/lexer.ts';

// Each # marks a column.
test.each([
  '#a',
  '#"A b".c.d',
  'EXTRACT(year FROM #ts) + #year',
  "#ts + INTERVAL '1' day + INTERVAL '1-2' year TO month * #day",
  "#ts AT TIME ZONE 'UTC' > timestamp '2026-01-01' AND #timestamp",
  'transform(#x, X -> x + #y) || ARRAY[#x]',
  'reduce(#xs, #s, (s, "v") -> s + v.a + cardinality(filter(#v2, w -> w > s)), t -> t + #s)',
  'CAST(#a AS ROW(a date, b ARRAY(timestamp(3) with time zone))).a',
  'f(#info.id).id[#id]',
  "TRIM(both 'x' FROM #both) || normalize(#a, nfc)",
  "json_value(#doc, 'lax $.a' RETURNING date ERROR ON EMPTY)",
  "#a.b <%> lower(#c) <%> CAST(date '2026-01-01' AS varchar)",
])('the columns of %s', (marked) => {
  const tokens = tokensOf(marked.replaceAll('#', ''));
  const starts = columnStarts(tokens);
  const found = tokens.map(({ before, text }, index) => `${before}${starts.has(index) ? '#' : ''}${text}`);
  expect(found.join('')).toBe(marked);
});
