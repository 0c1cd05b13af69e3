import { expect, test } from 'vitest';
import { refusal, render, rendered, template } from './helpers.ts';

const block = (body: string) => `JINJA_QUERY_BEGIN;\n${body};\nJINJA_END;`;

test.each([
  ["{{ var('REGION') }} {{ var('no', 2) }} {{ var('no', default=[1, 2]) | join('+') }}", 'eu 2 1+2'],
  ["'{{ var('no') }} {{ var('on') }}' {{ 1.0 }} IN {{ ('a', 'b') }}", "'None True' 1.0 IN ('a', 'b')"],
  [
    "{{ this_model }} {{ gateway() }} '{{ end_dt }}'",
    `"lake"."shop"."visits" local '2026-03-01 23:59:59.999999+00:00'`,
  ],
  ['{{ start_epoch }} {{ end_hour + 1 }} @size', '1772323200.0 24 3'],
  [
    "{% for t in var('tags') %}{{ t }}::text{% if not loop.last %},{% endif %}{% endfor %}",
    'CAST(a AS varchar),CAST(b AS varchar)',
  ],
  ['{% macro twice(x) %}{{ x }} * 2{% endmacro %}{{ twice(4) }}', '4 * 2'],
  ["{% if x is defined %}a{% endif %}{{ x | default('b') }}", 'b'],
  ['{% if true %}a{% endif %}\nb', 'a\nb'],
  ['{% set s %}ab{% endset %}{{ s | length }}', '2'],
  ["t < TIMESTAMP '{{ end_ts }}'", "t < TIMESTAMP '2026-03-02 00:00:00'"],
])('%s', (body, sent) => {
  expect(render(block(body))).toBe(sent);
});

test("blueprint values and an audit's arguments can be read", () => {
  const bindings = { column: template('price'), shop: template("'north'") };
  expect(render(block("{{ column }} {{ blueprint_var('shop') }}"), { bindings })).toBe('price north');
});

test('output keeps the line of the template that wrote it', () => {
  const body =
    'SELECT\n{# a\nb #}\n{%- for n in [1,\n2] %}\n  c{{ n }},\n{% endfor -%}\n\n{% if false %}\nx\n{% endif %}z';
  const words = rendered(block(body)).filter(({ kind }) => kind === 'word');
  expect(words.map(({ text, place }) => `${text}:${place.line}`)).toEqual([
    'SELECT:2',
    'c1:7',
    'c2:7',
    'z:12',
  ]);
});

test('an undefined name is an error on its line', () => {
  expect(refusal(() => render(block('SELECT region\n{% if region %}a{% endif %}')))).toMatchObject({
    message: 'The Jinja name region is not defined.',
    place: { line: 3 },
  });
});

test.each([
  ['{{ start_dt.year }}', 'nothing is named year'],
  ["{{ var('reg' ~ 'ion') }}", 'without spelling out'],
  ['{% if %}', 'Jinja block failed'],
  ['SELECT {{ "\'" }}', 'never closed'],
  ['{% for i in range(10 ** 9) %}{% endfor %}', 'range is too long'],
  [
    '{% set r = range(9999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}',
    'more than 1,000,000 steps',
  ],
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'Jinja block failed'],
])('refuses %s', (body, message) => {
  expect(refusal(() => render(block(body))).message).toContain(message);
});

test('Jinja outside a block is explained', () => {
  expect(refusal(() => render("SELECT {{ var('a') }}")).fix).toContain('JINJA_QUERY_BEGIN');
});
