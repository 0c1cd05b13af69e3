import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../src/core/errors.ts';
import { bindTables } from '../../../src/core/sql/bind-tables.ts';
import { canonicalText } from '../../../src/core/sql/print.ts';
import { outputColumns } from '../../../src/core/sql/projections.ts';
import { HARD_QUERIES } from './hard-queries.ts';
import { refusal, render, rendered, tokensOf } from './helpers.ts';

test.each([
  ['-a.b[1]::INT::text * 2', '-CAST(CAST(a.b[1] AS INT) AS varchar) * 2'],
  ['sum(a) FILTER (WHERE b) OVER w::float', 'CAST(sum(a) FILTER (WHERE b) OVER w AS real)'],
  [
    "a IN (1) AND DATE '2020-01-01'::timestamptz",
    "a IN (1) AND CAST(DATE '2020-01-01' AS timestamp(3) with time zone)",
  ],
  [
    'CASE WHEN a THEN b::bool END::double precision c',
    'CAST(CASE WHEN a THEN CAST(b AS boolean) END AS double precision) c',
  ],
  ["t AT TIME ZONE 'UTC'::string", "t AT TIME ZONE CAST('UTC' AS varchar)"],
  ['nvl(a, [1])::int[]', 'CAST(COALESCE(a, ARRAY[1]) AS array(integer))'],
  [
    'TRY_CAST(a AS STRUCT<x: NUMERIC(5), y ARRAY<TEXT>>)',
    'TRY_CAST(a AS row(x decimal(5,0), y array(varchar)))',
  ],
  [
    "INTERVAL '7 days' + INTERVAL 2 WEEKS - interval -1 hour",
    "INTERVAL '7' DAY + INTERVAL '14' DAY - INTERVAL -'1' HOUR",
  ],
  ['a == b OR a <=> b', 'a = b OR a IS NOT DISTINCT FROM b'],
  ['a IS TRUE OR NOT a IS NOT FALSE', 'a IS NOT DISTINCT FROM TRUE OR NOT a IS DISTINCT FROM FALSE'],
  [
    'x AND a + 1 > b IS NOT TRUE AND c NOT BETWEEN 1 AND 2 IS NOT TRUE',
    'x AND (a + 1 > b) IS DISTINCT FROM TRUE AND (c NOT BETWEEN 1 AND 2) IS DISTINCT FROM TRUE',
  ],
  ['UPDATE t SET a = b IS NOT TRUE', 'UPDATE t SET a = b IS DISTINCT FROM TRUE'],
  ["x AND a || b NOT ILIKE 'c' || d ESCAPE '!'", "x AND LOWER(a || b) NOT LIKE LOWER('c' || d) ESCAPE '!'"],
  ['CURRENT_DATE(), CURRENT_TIMESTAMP(6)', 'CURRENT_DATE, CURRENT_TIMESTAMP(6)'],
  [
    'SELECT a, -- why\nFROM t GROUP BY a, LIMIT 1 OFFSET 2',
    'SELECT a -- why\nFROM t GROUP BY a OFFSET 2 LIMIT 1',
  ],
  [
    'SELECT t.end, 1 AS order, größe FROM s.group t',
    'SELECT t."end", 1 AS "order", "größe" FROM s."group" t',
  ],
])('%s', (written, sent) => {
  expect(render(written)).toBe(sent);
});

test("an unaliased cast of a column keeps the column's name", () => {
  const names = (text: string) => outputColumns(rendered(text)).map(({ name }) => name);
  expect(names('SELECT t.a::int, CAST("B c" AS int), d::int::text, e::int f, -g::int, 1::int')).toEqual([
    'a',
    'b c',
    'd',
    'f',
    undefined,
    undefined,
  ]);
  expect(render('(SELECT a::int FROM t ORDER BY a)')).toContain('AS "a"');
  const sortsByInput = 'x IN (SELECT CAST(a AS varchar) FROM t ORDER BY a LIMIT 1)';
  expect(render(sortsByInput)).toBe(sortsByInput);
});

test.each([
  ['SELECT a FROM t QUALIFY rank() OVER () = 1', 'QUALIFY'],
  ['SELECT a FROM t WHERE b QUALIFY (r = 1)', 'QUALIFY'],
  ['SELECT DISTINCT ON (a) a FROM t', 'DISTINCT ON'],
  ['SELECT `a` FROM t', 'backticks'],
  ["SELECT a ~ 'b'", '~'],
])('refuses %s by name', (written, feature) => {
  expect(refusal(() => render(written))).toMatchObject({
    message: expect.stringContaining(feature),
    fix: expect.stringContaining('dialect duckdb'),
  });
});

test('a long chain of casts meets the nesting limit', () => {
  expect(refusal(() => render(`a${'::int'.repeat(10_000)}`)).message).toContain('200 deep');
});

test('the clock is frozen in unit tests only', () => {
  const text = 'current_date, now()::date, s.now(), now';
  expect(render(text, { stage: 'testing' })).toBe(
    "DATE '2026-03-02', CAST(CAST(TIMESTAMP '2026-03-02 04:05:06.120 UTC' AS TIMESTAMP(3) WITH TIME ZONE) AS date), s.now(), now",
  );
  expect(render(text)).toBe('current_date, CAST(now() AS date), s.now(), now');
});

test.each(HARD_QUERIES)('valid Trino is sent as it is written (%#)', (query) => {
  expect(render(query)).toBe(query.replace(/ --.*$/, ''));
});

test('valid Trino is unchanged even when its names are the words of other dialects', () => {
  const name = fc.constantFrom(
    ...'a text string len nvl ilike rlike qualify interval day weeks limit offset fetch first window now replace exclude epoch "end"'.split(
      ' ',
    ),
  );
  const shape = (pattern: string, ...parts: fc.Arbitrary<string>[]) =>
    fc.tuple(...parts).map((texts) => pattern.replace(/#(\d)/g, (_, index) => texts[index] ?? ''));
  const { query } = fc.letrec<{ value: string; condition: string; query: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      name,
      fc.constantFrom(
        '1',
        "'a::b ILIKE'",
        "INTERVAL '1' DAY",
        "TIMESTAMP '2026-03-01 23:59:59.999999'",
        'CURRENT_DATE',
      ),
      shape('#0.#1', name, name),
      shape('#0[#1]', name, tie('value')),
      shape('ARRAY[#0, #1][1]', tie('value'), tie('value')),
      shape('#0 - 7', tie('value')),
      shape('#0 * replace(#1, #1)', tie('value'), tie('value')),
      shape('CAST(#0 AS ROW(#1 INT, b DOUBLE PRECISION))', tie('value'), name),
      shape('CASE WHEN #0 THEN #1 END', tie('condition'), tie('value')),
    ),
    condition: fc.oneof(
      shape('#0 <= #1', tie('value'), tie('value')),
      shape('#0 BETWEEN #1 AND #1', tie('value'), tie('value')),
      shape('#0 IS NOT DISTINCT FROM #1', tie('value'), tie('value')),
    ),
    query: shape(
      'WITH #0 (x) AS (SELECT 1) SELECT #1 #2, #3 AS #4 FROM #0 #5 (x), s.t #6 WHERE #7 ORDER BY #8, #1 OFFSET 1 LIMIT 2',
      ...[name, tie('value'), name, tie('value'), name, name, name, tie('condition'), name],
    ),
  }));
  fc.assert(
    fc.property(query, (text) => {
      expect(render(text)).toBe(text);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

test('any text either renders with no macro left, or is a user error', () => {
  const piece = fc.constantFrom(
    ...`SELECT FROM WITH AS CASE END TABLE JOIN BETWEEN AND IS CAST INTERVAL ILIKE a s.t int 1 'x' , . * < - :: -> (a) (a,b) [1] () @size @end_dt @IF @EACH @EVAL @DEF (1,x->x) @{region} ;`.split(
      ' ',
    ),
  );
  const property = fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
    try {
      const tokens = rendered(pieces.join(' '));
      expect(canonicalText(tokens)).not.toContain('@');
      tokensOf(bindTables(tokens, 'c', (table) => ({ table })).text);
      outputColumns(tokens);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
