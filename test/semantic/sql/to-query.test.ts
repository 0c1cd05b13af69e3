import { describe, expect, test } from 'vitest';
import { MAX_LIMIT } from '../../../src/semantic/query.ts';
import { selectedRows, semanticSqlToQuery } from '../../../src/semantic/sql/to-query.ts';
import { libraryLayer } from './library.ts';

const reduce = (sql: string) => semanticSqlToQuery(libraryLayer(), sql);
const on = (name: string, operator: string, ...values: string[]) => ({
  member: `loans.${name}`,
  operator,
  values,
});

test('a statement with every clause', () => {
  expect(
    reduce(`/* a tool's note */ select m.Town AS \`the \`\`town\`\`\`, DATE_TRUNC('MONTH', lent_at), MEASURE(fees) total # why
      FROM \`public\`.loans l CROSS JOIN members AS m -- the declared join
      WHERE paid IS TRUE AND (late AND 5 < fee) GROUP BY 1, date_trunc(month, l.lent_at)
      HAVING total > 5 OR COUNT(DISTINCT borrowers) = 1 ORDER BY total DESC, 1, 3 LIMIT 20, 10;`),
  ).toEqual({
    query: {
      measures: ['loans.fees'],
      dimensions: ['members.town', 'loans.lent_at.month'],
      segments: ['loans.paid'],
      filters: [
        on('late', 'equals', 'true'),
        on('fee', 'gt', '5'),
        { or: [on('fees', 'gt', '5'), on('borrowers', 'equals', '1')] },
      ],
      order: [
        ['loans.fees', 'desc'],
        ['members.town', 'asc'],
      ],
      limit: 10,
      offset: 20,
      ungrouped: false,
      joinHints: [['loans', 'members']],
    },
    columns: [
      { name: 'the `town`', member: 'members.town' },
      { name: 'lent_at_month', member: 'loans.lent_at.month' },
      { name: 'total', member: 'loans.fees' },
    ],
    unbounded: false,
  });
});

test.each([
  ['SELECT title FROM loans', { dimensions: ['loans.title'], ungrouped: true }],
  ['SELECT DISTINCT "title" FROM "loans"', { dimensions: ['loans.title'], ungrouped: false }],
  [
    'SELECT m.* FROM members m',
    { dimensions: ['members.id', 'members.town'], measures: [], ungrouped: true },
  ],
  [
    'SELECT COUNT(*), SUM(fees) FROM acme.shop.loans',
    { measures: ['loans.count', 'loans.fees'], ungrouped: false },
  ],
  ['SELECT town, measure FROM weekly_fees GROUP BY town', { measures: ['weekly_fees.measure'] }],
  ['SELECT MEASURE(fees) FROM loans GROUP BY title', { dimensions: ['loans.title'] }],
  ['SELECT title FROM loans GROUP BY 1 ORDER BY MEASURE(fees)', { measures: ['loans.fees'] }],
  ['SELECT title FROM loans WHERE 1 = 0', { limit: 0, filters: [] }],
  ['SELECT title FROM loans WHERE 1 = 1 AND paid = true', { filters: [], segments: ['loans.paid'] }],
  ['SELECT title FROM loans /*!80000 LIMIT 3 */ OFFSET 4', { limit: 3, offset: 4 }],
  [
    'SELECT title FROM members m JOIN loans l ON l.__joinField = m.__joinField',
    { joinHints: [['loans', 'members']] },
  ],
])('%s', (sql, query) => {
  expect(reduce(sql).query).toMatchObject(query);
});

test.each([
  ["title <> 'a'", [on('title', 'notEquals', 'a'), on('title', 'set')]],
  ['id NOT IN (9007199254740993, -1)', [on('id', 'notIn', '9007199254740993', '-1'), on('id', 'set')]],
  ["title NOT ILIKE 'a_'", [on('title', 'notIlike', 'a_'), on('title', 'set')]],
  [String.raw`title LIKE '%\%!_\\' ESCAPE '!'`, [on('title', 'like', String.raw`%\\%\_\\`)]],
  ["DATE_TRUNC('year', due) = '2026-01-01'", [on('due.year', 'equals', '2026-01-01')]],
  ['late IS NOT TRUE', [{ or: [on('late', 'equals', 'false'), on('late', 'notSet')] }]],
  [String.raw`title IN ('it''s', 'a\'\\\n\%', "b""c")`, [on('title', 'in', "it's", "a'\\\n\\%", 'b"c')]],
  [
    "lent_at BETWEEN DATE '2026-03-01' AND '2026-03-31'",
    [on('lent_at', 'gte', '2026-03-01'), on('lent_at', 'lte', '2026-03-31')],
  ],
])('WHERE %s', (condition, filters) => {
  expect(reduce(`SELECT id FROM loans WHERE ${condition}`).query.filters).toEqual(filters);
});

describe('what no query means exactly is refused', () => {
  test.each([
    ['SELECT title, MEASURE(fees) FROM loans', 'loans.title is not in GROUP BY'],
    ['SELECT title FROM loans GROUP BY 1 ORDER BY due', 'loans.due is not in GROUP BY'],
    ['SELECT DISTINCT MEASURE(fees) FROM loans GROUP BY title', 'no DISTINCT over rows'],
    ["SELECT DATE_TRUNC('day', lent_at) AS lent_at FROM loans GROUP BY lent_at", 'the alias or the column'],
    ['SELECT MEASURE(fees) FROM loans GROUP BY 1', 'cannot hold the measure'],
    ['SELECT title FROM loans ORDER BY 2', 'no column number 2'],
    ['SELECT fees FROM loans', 'no value for a single row'],
    ['SELECT SUM(borrowers) FROM loans', 'its type is count_distinct'],
    ['SELECT SUM(DISTINCT fees) FROM loans', 'its type is sum'],
    ['SELECT SUM(fee) FROM loans', 'loans.fee is a dimension'],
    ['SELECT COUNT(*) FROM loans, members', "which model's rows"],
    ['SELECT town FROM loans, members', 'for every row of loans'],
    ['SELECT paid FROM loans', 'only filters'],
    ['SELECT id FROM loans, members', 'could be loans.id or members.id'],
    ['SELECT secret FROM loans', 'no column secret'],
    ['SELECT members.town FROM loans', 'members is not in FROM'],
    ['SELECT id FROM dev.loans', 'no database dev'],
    ['SELECT a.id FROM loans a, loans b', 'twice'],
    ['SELECT town FROM loans JOIN members ON member_id = members.id', 'no join condition of its own'],
    ['SELECT town FROM loans RIGHT JOIN members', 'no joins with RIGHT'],
    ['SELECT MEASURE(fees) / 2 FROM loans', 'no operator /'],
    ['SELECT UPPER(title) FROM loans', 'no function UPPER'],
    ['SELECT CASE WHEN late THEN 1 END FROM loans', 'no CASE'],
    ['SELECT SUM(fees) OVER () FROM loans', 'no window functions'],
    ['SELECT * FROM (SELECT id FROM loans) x', 'no subqueries'],
    ['SELECT id FROM loans UNION SELECT id FROM members', 'no UNION'],
    ['SELECT title FROM loans GROUP BY 1 WITH ROLLUP', 'no WITH ROLLUP'],
    ['SELECT id FROM loans FOR UPDATE', "near 'FOR UPDATE' on line 1"],
    ['SELECT id FROM loans; SELECT 1', 'more than one statement'],
    ["SELECT DATE_TRUNC('decade', lent_at) FROM loans", 'no period called decade'],
    ["SELECT title FROM loans GROUP BY 1 HAVING MEASURE(fees) > 1 OR title = 'a'", 'HAVING cannot test'],
    ['SELECT MEASURE(fees) FROM loans WHERE FALSE', 'never true'],
  ])('%s', (sql, reason) => {
    expect(() => reduce(sql)).toThrow(reason);
  });

  test.each([
    ['late OR MEASURE(fees) > 1', 'WHERE cannot test the measure'],
    ['NOT paid', 'can only be required'],
    ['paid = false', 'can only be required'],
    ['paid OR late', 'can only be required'],
    ["title NOT IN ('a', NULL)", 'never true or false'],
    ['title = 7', 'cannot be compared with the number 7'],
    ['title = "due"', 'could be text or a column'],
    ['lent_at > due', 'only with a value'],
    ["lent_at > 'yesterday'", 'cannot be compared with the text yesterday'],
    ["id LIKE '1%'", 'text on both sides'],
    ['fee', 'not true or false'],
    ['id > 1--1', 'no operator -'],
    ["title = 'open", 'never closed'],
  ])('WHERE %s', (condition, reason) => {
    expect(() => reduce(`SELECT id FROM loans WHERE ${condition}`)).toThrow(reason);
  });

  test('with the nearest name', () => {
    expect(() => reduce('SELECT titel FROM loans')).toThrow(
      expect.objectContaining({
        fault: 'unknown-column',
        fix: expect.stringContaining('Did you mean title?'),
      }),
    );
  });

  test.each([
    ['brackets', `${'('.repeat(10_000)}late`, 'nests deeper than 50'],
    ['NOT', `${'NOT '.repeat(10_000)}late`, 'nests deeper than 50'],
    ['tokens', `${'late OR '.repeat(30_000)}late`, 'longer than 50,000 tokens'],
    ['conditions', `${'late OR '.repeat(600)}late`, 'more than 500'],
    ['length', `title = '${'a'.repeat(1_000_000)}'`, 'longer than 1,000,000 characters'],
  ])('past the limit on %s', (_, condition, reason) => {
    expect(() => reduce(`SELECT id FROM loans WHERE ${condition}`)).toThrow(reason);
  });
});

describe('the rows of a statement', () => {
  const columns = ['loans.title', 'loans.due', 'loans.fees'].map((member) => ({
    name: member,
    type: 't',
  }));

  test('are those of the query, under its own names and in its own order', () => {
    const reduced = reduce('SELECT SUM(fees) a, title, fees b FROM loans GROUP BY title, due');
    const result = selectedRows(reduced, { columns, rows: [['Emma', '2026-03-01', '1.50']] });
    expect(result.columns.map(({ name }) => name)).toEqual(['a', 'title', 'b']);
    expect(result.rows).toEqual([['1.50', 'Emma', '1.50']]);
  });

  test('are never cut short in silence', () => {
    const rowsOf = (limit: string, length: number) =>
      selectedRows(reduce(`SELECT title FROM loans ${limit}`), { columns, rows: Array(length).fill(['a']) })
        .rows;
    expect(reduce('SELECT title FROM loans').query.limit).toBe(MAX_LIMIT);
    expect(rowsOf('', MAX_LIMIT - 1)).toHaveLength(MAX_LIMIT - 1);
    expect(rowsOf(`LIMIT ${MAX_LIMIT}`, MAX_LIMIT)).toHaveLength(MAX_LIMIT);
    expect(() => rowsOf('', MAX_LIMIT)).toThrow('50,000 rows or more');
    expect(() => rowsOf('LIMIT 1000001', MAX_LIMIT)).toThrow('50,000 rows or more');
  });
});
