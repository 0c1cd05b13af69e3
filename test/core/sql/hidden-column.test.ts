import { expect, test } from 'vitest';
import { refusal, render } from './helpers.ts';

test.each([
  "@EACH(['a', 'b'], item -> count_if(\nitem = @item) AS n_@{item})",
  "@EACH(['a'], item -> CASE\nITEM WHEN @Item THEN 1 END)",
  `@EACH(['a'], item -> @item IN (lower(\n"item")))`,
  "@EACH(['a'], item -> @{item} = t.\nitem)",
  "@EACH(['a'], item -> count_if(\nitem = item))",
  "@EACH([a], item -> count_if(\nitem = @'@{item}'))",
  "@EACH([a], item -> count_if(\nitem = @'@item'))",
  '@EACH([true], item -> (NOT\nitem) = @item)',
  '@EACH([(1, 2)], (x, item) -> x +\nitem * @item)',
  "@EACH(['a'], item -> @EACH([1], n -> @IF(n > 0,\nitem LIKE @item || '%')))",
  "@FILTER(['a'], item ->\nitem <> @item)",
  "@DEF(is_a, item ->\nitem = @item); SELECT @is_a('a')",
  "JINJA_QUERY_BEGIN; SELECT @EACH(['a'], item ->\nitem = @item); JINJA_END;",
])('refuses the hidden column in %j, with its line', (text) => {
  expect(refusal(() => render(text))).toMatchObject({
    message: expect.stringContaining('hides any column'),
    place: { line: 2 },
  });
});

test.each([
  ["@EACH(['a'], x -> count_if(item = @x) AS n_@{x})", "count_if(item = 'a') AS n_a"],
  ["@EACH(['a'], x -> count_if(item = x) AS @x)", "count_if(item = 'a') AS a"],
  ['@EACH([a], c -> l.c = r.c AND l.c = r.@c)', 'l.a = r.a AND l.a = r.a'],
  ["@EACH([a], c -> (@'@{c}', c))", "('a', a)"],
  ['@EACH([a], c -> c > c * k)', 'a > a * k'],
  ['@EACH([2], n -> @IF(n > 1, @n + @EVAL(n * 2)))', '2 + 4'],
  ['@EACH([a], c -> sum(c) / max(@c))', 'sum(a) / max(a)'],
  ['@EACH([a], day -> day(@day))', 'day(a)'],
])('expands %s', (text, expected) => expect(render(text)).toBe(expected));
