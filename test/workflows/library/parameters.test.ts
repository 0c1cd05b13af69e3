import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tokensOf } from '../../../src/core/sql/lexer.ts';
import { unquote } from '../../../src/core/sql/tokens.ts';
import { bindParameters } from '../../../src/workflows/library/parameters.ts';

test('any text stays one string, and a ? in a string, a name or a comment is no mark', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'\'"?;-/*\\$\nxé') }), (text) => {
      const tokens = tokensOf(bindParameters(`SELECT '?' AS "?", /* ? */ x?; -- ?`, [text]));
      expect(tokens.map(unquote)).toEqual(['SELECT', '?', 'AS', '?', ',', 'x', text]);
    }),
    { seed: 1 },
  );
});

test('a negative number after a minus starts no comment', () => {
  expect(bindParameters('SELECT 1-?', [-2])).toBe('SELECT 1- -2 ');
});

test("a row pattern's quantifier is no mark", () => {
  const query = (value) => `SELECT * FROM t MATCH_RECOGNIZE (PATTERN (a (b c?)?) DEFINE a AS x > ${value})`;
  expect(bindParameters(query('?'), [1])).toBe(query(' 1 '));
});

test.each([
  ['SELECT ?', [], 'has 1 question mark, and was given 0 values'],
  ['SELECT ?', [undefined], 'undefined cannot be'],
  ['SELECT ?', [new Date('never')], 'Invalid Date cannot be'],
  ['SELECT 1; SELECT 2', [], 'was given 2'],
])('refuses %s with %j', (sql, parameters, message) => {
  expect(() => bindParameters(sql, parameters)).toThrow(message);
});
