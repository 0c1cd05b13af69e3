import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../src/core/errors.ts';
import { tokensOf } from '../../../src/core/sql/lexer.ts';
import { descendants, namePartsOf } from '../../../src/core/sql/syntax.ts';
import { parseStatement } from '../../../src/core/sql/syntax-parser.ts';
import type { Filter } from '../../../src/semantic/query.ts';
import { rowsWhere } from '../../../src/semantic/sql/plan/filters.ts';
import { Cursor } from '../../../src/semantic/sql/read/cursor.ts';
import { quoteText, tokenize } from '../../../src/semantic/sql/read/lexer.ts';
import { readExpression } from '../../../src/semantic/sql/read/parser.ts';
import { compiled } from './compiled.ts';

const settings = { seed: 3307, numRuns: 400 };

type Loan = Record<string, number | boolean | null>;
type Truth = boolean | null;

/** A condition, and what SQL's logic of three values makes of it. */
interface Condition {
  readonly words: readonly string[];
  readonly of: (loan: Loan) => Truth;
}

const LOANS: Loan[] = [0, 1, 2, null].flatMap((id) =>
  [0, 1, 2, null].flatMap((fee) => [true, false, null].map((late) => ({ id, fee, late }))),
);
const TESTS: Record<string, (a: number, b: number) => boolean> = {
  '=': (a, b) => a === b,
  '<>': (a, b) => a !== b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const column = fc.constantFrom('id', 'fee');
const value = fc.integer({ min: 0, max: 2 });
const maybeNot = fc.constantFrom([], ['NOT']);
const onNumber = (name: string, words: unknown[], holds: (cell: number) => boolean): Condition => ({
  words: words.map(String),
  of: (loan) => (loan[name] === null ? null : holds(Number(loan[name]))),
});
const simple = fc.oneof(
  fc
    .tuple(column, fc.constantFrom(...Object.entries(TESTS)), value, fc.boolean())
    .map(([name, [sign, holds], n, flip]) =>
      flip
        ? onNumber(name, [n, sign, name], (cell) => holds(n, cell))
        : onNumber(name, [name, sign, n], (cell) => holds(cell, n)),
    ),
  fc
    .tuple(column, maybeNot, value, value)
    .map(([name, not, a, b]) =>
      onNumber(
        name,
        [name, ...not, 'IN', '(', a, ',', b, ')'],
        (cell) => [a, b].includes(cell) === !not.length,
      ),
    ),
  fc
    .tuple(column, maybeNot, value, value)
    .map(([name, not, a, b]) =>
      onNumber(
        name,
        [name, ...not, 'BETWEEN', a, 'AND', b],
        (cell) => (cell >= a && cell <= b) === !not.length,
      ),
    ),
  fc.tuple(maybeNot, fc.constantFrom(true, false, null)).map(
    ([not, what]): Condition => ({
      words: ['late', 'IS', ...not, String(what)],
      of: (loan) => (loan.late === what) === !not.length,
    }),
  ),
  fc.constantFrom<Condition>(
    { words: ['late'], of: (loan) => loan.late as Truth },
    { words: ['1', '=', '0'], of: () => false },
    { words: ['TRUE'], of: () => true },
  ),
);
const { condition } = fc.letrec<{ condition: Condition }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 4 },
    simple,
    tie('condition').map(
      ({ words, of }): Condition => ({
        words: ['NOT', ...words],
        of: (loan) => (of(loan) === null ? null : !of(loan)),
      }),
    ),
    fc.tuple(tie('condition'), fc.boolean(), tie('condition')).map(
      ([a, isOr, b]): Condition => ({
        words: ['(', ...a.words, isOr ? 'OR' : 'AND', ...b.words, ')'],
        of(loan) {
          const sides = [a.of(loan), b.of(loan)];
          return sides.includes(isOr) ? isOr : sides.includes(null) ? null : !isOr;
        },
      }),
    ),
  ),
}));

/** The query's own logic, which has two values. */
function passes(filter: Filter, loan: Loan): boolean {
  if ('and' in filter) return filter.and.every((each) => passes(each, loan));
  if ('or' in filter) return filter.or.some((each) => passes(each, loan));
  const { member, operator, values = [] } = filter;
  const cell = loan[member];
  if (cell === null) return operator.startsWith('not');
  if (operator === 'set' || operator === 'notSet') return operator === 'set';
  const sign = ({ lt: '<', lte: '<=', gt: '>', gte: '>=' } as Record<string, string>)[operator];
  if (sign) return TESTS[sign]?.(Number(cell), Number(values[0])) === true;
  return values.includes(String(cell)) !== operator.startsWith('not');
}

test('the filters keep just the rows that WHERE keeps, however it is laid out', () => {
  const gap = fc.constantFrom(' ', '\r\n', "/* ' */", ' -- " \n', ' # `\n');
  fc.assert(
    fc.property(condition, gap, fc.boolean(), ({ words, of }, space, lower) => {
      const sql = words.join(space);
      const resolve = ({ text }) => ({
        member: text.toLowerCase(),
        type: /late/i.test(text) ? 'boolean' : 'bigint',
      });
      const selection = rowsWhere(
        readExpression(new Cursor(lower ? sql.toLowerCase() : sql.toUpperCase())),
        true,
        { resolve },
      );
      const kept = LOANS.filter((loan) =>
        typeof selection === 'boolean' ? selection : passes(selection, loan),
      );
      expect(kept).toEqual(LOANS.filter((loan) => of(loan) === true));
    }),
    settings,
  );
});

test('quoted text is one token, with the same value', () => {
  const text = fc.string({ unit: fc.constantFrom(...`'"\`\\%_n0\0\n;-/*#?é😀 `) });
  fc.assert(
    fc.property(text, (value) => {
      expect(tokenize(quoteText(value))).toMatchObject([{ kind: 'string', value }]);
    }),
    settings,
  );
});

test('a damaged statement is compiled or refused, and never meets a bug', () => {
  const words =
    `WITH w AS ( SELECT * FROM loans ) SELECT DISTINCT m . town , CASE WHEN 1 THEN CAST ( 2 AS CHAR ) END , DATE_TRUNC ( 'day' , lent_at ) , COUNT ( * ) , MEASURE ( fees ) AS f
    FROM w loans JOIN members m ON m . __joinField = loans . __joinField WHERE paid AND NOT title LIKE 'a%' OR
    due + INTERVAL 1 DAY IN ( SELECT MAX ( due ) FROM w ) OR fee / 2 BETWEEN - 1 AND 2 GROUP BY 1 , 3 HAVING f IS NOT NULL ORDER BY f DESC LIMIT 5 OFFSET 1 ;`.split(
      /\s+/,
    );
  expect(compiled(words.join(' ')).names).toHaveLength(5);
  const noise = fc.oneof(
    fc.constantFrom(...words, '', '/*!', '*/', '@@x', '?', '`', 'constructor'),
    fc.string(),
  );
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(words.length - 1), fc.nat(12), noise), { maxLength: 3 }),
      (edits) => {
        const sql = edits
          .reduce((edited, [at, length, word]) => edited.toSpliced(at, length, word), words)
          .join(' ');
        try {
          expect(compiled(sql).names).not.toEqual([]);
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
        }
      },
    ),
    { ...settings, numRuns: 1000 },
  );
});

test("whatever its text and names hold, a statement reads only its model's table", () => {
  const marks = fc.constantFrom(...`'"\`\\%$()-*/;\n`, '"#loans.id"', ' FROM other.t ', '/*', '--');
  fc.assert(
    fc.property(fc.string({ unit: marks, minLength: 1 }), (text) => {
      const [value, name] = [quoteText(text), `\`${text.replaceAll('`', '``')}\``];
      const { sql } =
        compiled(`WITH ${name} AS (SELECT TRIM(${value} FROM title) ${name}, MEASURE(fees) f FROM loans
        WHERE DATE_FORMAT(due, ${value}) LIKE ${value} GROUP BY 1)
        SELECT GROUP_CONCAT(${name} SEPARATOR ${value}), ${value} FROM ${name}`);
      const nodes = descendants(parseStatement(tokensOf(sql)).tree);
      expect(nodes.filter(({ type }) => type === 'tableName').map(namePartsOf)).toEqual([
        ['lakehouse', 'library', 'loans'],
      ]);
    }),
    { ...settings, numRuns: 25 },
  );
});
