import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../../src/core/errors.ts';
import { placeAt } from '../../../src/core/sql/fragment.ts';
import { MAX_SQL_LENGTH, tokenize } from '../../../src/core/sql/lexer.ts';
import { canonicalText, toSql } from '../../../src/core/sql/print.ts';
import { splitStatements } from '../../../src/core/sql/statements.ts';
import { refusal, template, tokensOf } from './helpers.ts';

describe('tokenize', () => {
  test.each([
    ["'it''s -- no'", 'string'],
    ["U&'\\0041'", 'string'],
    ['$$ a; b $$', 'string'],
    ['"a ""b"""', 'quoted'],
    ['1_000.5e-3', 'number'],
    ['größe', 'word'],
    ['@end_dt', 'macro'],
    ['a_@{x}_b', 'pattern'],
    ["@'a @{x}'", 'pattern'],
    ['<=>', 'symbol'],
    ["JINJA_QUERY_BEGIN; {{ it's }}; JINJA_END", 'jinja'],
  ])('%s is one %s', (text, kind) => {
    expect(tokensOf(text)).toMatchObject([{ text, kind }]);
  });

  test('counts lines and columns from the place of the template', () => {
    const tokens = tokenize({ text: "a 'x\r\ny' /*\n*/ b", place: { file: 'f', line: 5, column: 9 } });
    expect(tokens.map(({ place }) => `${place.line}:${place.column}`)).toEqual(['5:9', '5:11', '7:4']);
  });

  test.each(["'a''", '"a', '/* a', 'JINJA_QUERY_BEGIN; a'])(
    'points at the start of an unclosed %s',
    (text) => {
      const error = refusal(() => tokensOf(`SELECT\n${text}`));
      expect(error.message).toContain('never closed');
      expect(error.place?.line).toBe(2);
    },
  );

  test('reads a very long string, and refuses more than the limit', () => {
    expect(tokensOf(`'${"a''".repeat(300_000)}'`)).toHaveLength(1);
    expect(refusal(() => tokensOf(' '.repeat(MAX_SQL_LENGTH + 1))).message).toContain('5,000,000');
  });

  test('loses no character of any text', () => {
    const piece = fc.constantFrom(...`a x 1 . ' " - / * @ { } $ : = < > é 😀`.split(' '), ' ', '\n');
    const property = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const text = `z ${pieces.join('')}`;
      try {
        const tokens = tokensOf(text);
        expect(tokens.map(({ before, text, after }) => before + text + after).join('')).toBe(text);
        expect(canonicalText(tokensOf(toSql(tokens).text))).toBe(canonicalText(tokens));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('splitStatements', () => {
  const split = (text: string) => splitStatements(template(text)).map((statement) => statement.text);

  test('splits only at semicolons outside strings, comments, brackets and Jinja', () => {
    expect(split("a ';' /* ; */;; f(b;) -- note\n; JINJA_STATEMENT_BEGIN; c; d; JINJA_END; -- end")).toEqual([
      "a ';' /* ; */",
      'f(b;) -- note',
      'JINJA_STATEMENT_BEGIN; c; d; JINJA_END',
    ]);
  });

  test('keeps the body of a routine whole', () => {
    const routine = `CREATE FUNCTION a.b.f(n int) RETURNS int BEGIN
      CASE n WHEN 1 THEN RETURN 1; END CASE; WHILE n > 0 DO SET n = n - 1; END WHILE; RETURN 0; END`;
    expect(split(`${routine}; SELECT begin FROM t; SELECT 2`)).toEqual([
      routine,
      'SELECT begin FROM t',
      'SELECT 2',
    ]);
  });

  test('a statement starts at its first token', () => {
    expect(splitStatements(template('a;\n-- why\n  b'))[1]?.place).toEqual({
      file: 'm.sql',
      line: 3,
      column: 3,
    });
  });

  test.each([
    ['a (\nb; c', 'This ( is never closed.', 1],
    ['a\n)', 'This ) closes nothing.', 2],
    ['(\n[ )', 'This [ is never closed.', 2],
    ['('.repeat(201), 'Brackets and CASE expressions are nested more than 200 deep.', 1],
  ])('refuses unpaired or very deep brackets (%#)', (text, message, line) => {
    expect(refusal(() => split(text))).toMatchObject({ message, place: { line } });
  });
});

describe('printing', () => {
  test('keeps inner layout and drops what would break an enclosing statement', () => {
    expect(toSql(tokensOf('\uFEFF-- a\nSELECT\u00A01 -- b\r\n, 2; -- c')).text).toBe('SELECT 1 -- b\r\n, 2');
  });

  test('maps positions back to the file', () => {
    const printed = toSql(tokenize(template("\n\nSELECT '😀',\n  oops", 10)));
    expect(placeAt(printed, 2, 3)).toEqual({ file: 'm.sql', line: 13, column: 3 });
  });

  test('canonical text ignores layout, comments and the case of words, and nothing else', () => {
    const canonical = (text: string) => canonicalText(tokensOf(text));
    expect(canonical('SELECT A+1 /* x */\r\nFROM t;')).toBe(canonical('select a + 1 from T'));
    expect(canonical("'A'")).not.toBe(canonical("'a'"));
    expect(canonical('a b')).not.toBe(canonical('ab'));
  });
});
