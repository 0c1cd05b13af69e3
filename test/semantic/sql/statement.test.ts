import { describe, expect, test, vi } from 'vitest';
import { compileQuery } from '../../../src/semantic/compile.ts';
import { MAX_LIMIT } from '../../../src/semantic/query.ts';
import { answerSql } from '../../../src/semantic/sql/statement.ts';
import { compiled } from './compiled.ts';
import { libraryLayer } from './library.ts';

// test/trino-backed/semantic-sql.test.ts has the answers.

vi.mock('../../../src/semantic/compile.ts', { spy: true });

/** The semantic query that the statement asks, which is what a rollup can serve. */
function queryOf(sql: string) {
  compiled(sql);
  return vi.mocked(compileQuery).mock.lastCall[1];
}

const on = (name: string, operator: string, ...values: string[]) => ({
  member: `loans.${name}`,
  operator,
  ...(values.length > 0 && { values }),
});

test('a statement with every clause', () => {
  const sql = `/* a tool's note */ select m.Town AS \`the \`\`town\`\`\`, DATE_TRUNC('MONTH', lent_at), MEASURE(fees) total # why
      FROM \`public\`.loans l CROSS JOIN members AS m -- the declared join
      WHERE paid IS TRUE AND (late AND 5 < fee) GROUP BY 1, date_trunc(month, l.lent_at)
      HAVING total > 5 OR COUNT(DISTINCT borrowers) = 1 ORDER BY total DESC, 1, 3 LIMIT 20, 10;`;
  expect(queryOf(sql)).toMatchObject({
    measures: ['loans.fees', 'loans.borrowers'],
    dimensions: ['members.town', 'loans.lent_at.month'],
    segments: ['loans.paid'],
    filters: [on('late', 'equals', 'true'), on('fee', 'gt', '5')],
    ungrouped: false,
    joinHints: [['loans', 'members']],
  });
  expect(compiled(sql)).toMatchObject({
    names: ['the `town`', 'lent_at_month', 'total'],
    sql: expect.stringContaining('ORDER BY 3 DESC, 1 ASC, 2 ASC\nOFFSET 20\nLIMIT 10'),
  });
});

test.each([
  ['SELECT title FROM loans', { dimensions: expect.arrayContaining(['loans.title']), ungrouped: true }],
  ['SELECT DISTINCT "title" FROM "loans"', { dimensions: ['loans.title'], ungrouped: false }],
  [
    'SELECT m.* FROM members m',
    { dimensions: expect.arrayContaining(['members.id', 'members.town']), measures: [], ungrouped: true },
  ],
  [
    'SELECT COUNT(*), SUM(fees) FROM acme.shop.loans',
    { measures: ['loans.count', 'loans.fees'], ungrouped: false },
  ],
  ['SELECT town, measure FROM weekly_fees GROUP BY town', { measures: ['weekly_fees.measure'] }],
  ['SELECT MEASURE(fees) FROM loans GROUP BY title', { dimensions: ['loans.title'] }],
  ['SELECT title FROM loans GROUP BY 1 ORDER BY MEASURE(fees)', { measures: ['loans.fees'] }],
  [
    'SELECT t, SUM(f) FROM (SELECT title t, fees f FROM loans WHERE paid) x GROUP BY t',
    { dimensions: ['loans.title'], measures: ['loans.fees'], segments: ['loans.paid'] },
  ],
  [
    "SELECT MEASURE(fees) FROM loans WHERE due >= TIMESTAMP('2026-01-01') GROUP BY CAST(MAKEDATE(YEAR(due), 1) AS datetime)",
    { dimensions: ['loans.due.year'], filters: [on('due', 'gte', '2026-01-01')] },
  ],
  [
    "SELECT MEASURE(fees) FROM loans GROUP BY STR_TO_DATE(DATE_FORMAT(lent_at, '%Y-%m-%d %H'), '%Y-%m-%d %H')",
    { dimensions: ['loans.lent_at.hour'] },
  ],
  ['SELECT title FROM loans WHERE 1 = 1 AND paid = true', { filters: [], segments: ['loans.paid'] }],
  ['SELECT title FROM loans /*!80000 WHERE paid */', { segments: ['loans.paid'] }],
  [
    'SELECT title FROM members m JOIN loans l ON l.__joinField = m.__joinField',
    { joinHints: [['loans', 'members']] },
  ],
])('%s', (sql, query) => {
  expect(queryOf(sql)).toMatchObject(query);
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
  const found = queryOf(`SELECT id FROM loans WHERE ${condition}`).filters;
  expect(found.flatMap((filter) => filter.and ?? filter)).toEqual(filters);
});

describe('what has no right answer is refused', () => {
  const BY_TITLE = '(SELECT title, late, MEASURE(borrowers) n, MEASURE(fees) f FROM loans GROUP BY 1, 2) x';

  test.each([
    `SELECT SUM(n) FROM ${BY_TITLE}`,
    `SELECT title, SUM(COALESCE(n, 0) * 2) FROM ${BY_TITLE} GROUP BY title`,
    `SELECT SUM(n) FROM ${BY_TITLE} GROUP BY UPPER(title), late`,
    `SELECT SUM(n) FROM ${BY_TITLE}, (SELECT 1 UNION SELECT 2) y GROUP BY title, late`,
    `WITH w AS (SELECT n AS m FROM ${BY_TITLE} UNION ALL SELECT 1) SELECT SUM(m) FROM w`,
    `SELECT SUM(n) FROM (SELECT x.* FROM ${BY_TITLE}, (SELECT 1 UNION SELECT 2) y) z GROUP BY title, late`,
    'SELECT SUM(MEASURE(borrowers)) OVER () FROM loans GROUP BY title',
    'SELECT SUM(borrowers) FROM (SELECT borrowers FROM loans LIMIT 9) x',
    // A member counts once for each title that they borrowed.
    'SELECT SUM(n) FROM (SELECT MEASURE(members.count) n FROM loans, members GROUP BY title) x',
  ])('%s', (sql) => {
    expect(() => compiled(sql)).toThrow('does not add up');
  });

  test('an average of averages, but no regrouping that holds', () => {
    const [loans] = libraryLayer().models;
    const measures = loans.measures.map((each) => (each.name === 'fees' ? { ...each, kind: 'avg' } : each));
    const layer = { models: [{ ...loans, measures, joins: [] }], metrics: [] };
    expect(() => compiled(`SELECT AVG(f) FROM ${BY_TITLE}`, layer)).toThrow('regroups loans.fees');
    expect(compiled(`SELECT SUM(f) a, MAX(n) b, SUM(IF(n > 1, f, 0)) c FROM ${BY_TITLE}`).names).toHaveLength(
      3,
    );
  });

  test('a rolling window over an expression of time, though a preview of its table is not', () => {
    const [loans] = libraryLayer().models;
    const window = {
      trailing: { amount: 7, unit: 'day' },
      leading: { amount: 0, unit: 'day' },
      offset: 'end',
    };
    const measures = loans.measures.map((each) => ({ ...each, formula: [{ ...each.formula[0], window }] }));
    const layer = { models: [{ ...loans, measures, joins: [] }], metrics: [] };
    for (const clause of ['GROUP BY MONTH(due)', 'WHERE YEAR(due) = 2026 GROUP BY due'])
      expect(() => compiled(`SELECT MEASURE(fees) FROM loans ${clause}`, layer)).toThrow(
        'cannot follow an expression',
      );
    expect(() =>
      compiled('SELECT SUM(f) FROM (SELECT MEASURE(fees) f FROM loans GROUP BY due) x', layer),
    ).toThrow('does not add up');
    expect(compiled('SELECT id, fees FROM loans', layer).sql).toContain('NULL AS c2');
  });

  test.each([
    ['SELECT title, MEASURE(fees) FROM loans', 'loans.title is not in GROUP BY'],
    ['SELECT title FROM loans GROUP BY 1 ORDER BY due', 'loans.due is not in GROUP BY'],
    [`SELECT late, SUM(f) FROM ${BY_TITLE}`, 'late is not in GROUP BY'],
    ['SELECT DISTINCT MEASURE(fees) FROM loans GROUP BY title ORDER BY title', 'no DISTINCT over rows'],
    ["SELECT DATE_TRUNC('day', lent_at) AS lent_at FROM loans GROUP BY lent_at", 'the alias or the column'],
    ['SELECT MEASURE(fees) FROM loans GROUP BY 1', 'computed over many rows'],
    ['SELECT title FROM loans ORDER BY 2', 'no column number 2'],
    ['SELECT SUM(borrowers) FROM loans', 'its type is count_distinct'],
    ['SELECT SUM(n) FROM (SELECT borrowers n FROM loans) x', 'its type is count_distinct'],
    ['SELECT SUM(DISTINCT fees) FROM loans', 'its type is sum'],
    ['SELECT SUM(IF(late, fees, 0)) FROM loans', 'one measure and nothing else'],
    [`SELECT MEASURE(f) FROM ${BY_TITLE}`, 'cannot be computed over these rows'],
    ['SELECT id FROM loans, members', 'could be loans.id or members.id'],
    ['SELECT secret FROM loans', 'no column secret'],
    ['SELECT x.secret FROM (SELECT * FROM loans) x', 'no column x.secret'],
    ['SELECT members.town FROM loans', 'members is not in FROM'],
    ['SELECT id FROM dev.loans', 'no database dev'],
    ['SELECT * FROM (SELECT 1) x, tpch.tiny.nation', 'no table nation'],
    ['SELECT (SELECT 1 FROM system.runtime.queries)', 'no table queries'],
    ["SELECT * FROM TABLE(system.query('x'))", 'no table functions'],
    ['SELECT * FROM information_schema.tables', "Only MySQL's clients"],
    ['SELECT fail(title) FROM loans', 'no function FAIL'],
    ['SELECT a.id FROM loans a, loans b', 'twice'],
    ['SELECT SUM(fees) FROM loans JOIN members ON loans.id = members.id', 'only declared joins'],
    [`SELECT SUM(fees) FROM loans l JOIN ${BY_TITLE} ON l.title = x.title`, 'could repeat the rows'],
    ['SELECT SUM(fees) FROM (SELECT 1) x, loans', 'needs a FROM of models'],
    ['SELECT 1 FROM (SELECT 1) x, loans, members', 'cannot follow a subquery'],
    [
      'SELECT 1 FROM loans l JOIN (SELECT __joinField FROM members) m ON l.__joinField = m.__joinField',
      'only join two',
    ],
    [
      'SELECT (SELECT SUM(fees) FROM loans WHERE member_id = m.id) FROM members m',
      'cannot refer to the outer',
    ],
    ['SELECT SUM(fees), COUNT(*) FROM members m LEFT JOIN loans ON member_id = m.id', 'would miss each row'],
    [
      'SELECT SUM(fees), COUNT(town) FROM members m LEFT JOIN loans ON member_id = m.id',
      'would miss each row',
    ],
    ['SELECT town, fees FROM members m LEFT JOIN loans ON member_id = m.id', 'would miss each row'],
    [
      "SELECT SUM(fees) FROM loans LEFT JOIN (SELECT id FROM members WHERE town = 'Bath') m ON member_id = m.id",
      'could repeat the rows',
    ],
    ['SELECT town FROM loans RIGHT JOIN members', 'no RIGHT JOIN'],
    ['SELECT title FROM loans GROUP BY 1 WITH ROLLUP', 'no WITH ROLLUP'],
    ['SELECT id FROM loans FOR UPDATE', "near 'FOR UPDATE' on line 1"],
    ['SELECT id FROM loans; SELECT 1', 'more than one statement'],
    ["SELECT DATE_TRUNC('decade', lent_at) FROM loans", 'no period called decade'],
  ])('%s', (sql, reason) => {
    expect(() => compiled(sql)).toThrow(reason);
  });

  test.each([
    ['late OR MEASURE(fees) > 1', 'computed over many rows'],
    ['title = 7', 'Text is compared with a number'],
    ['title = "due"', 'could be text or a column'],
    ["lent_at > 'yesterday'", 'not a date or a time'],
    ['due + 1 > 0', 'used as a number'],
    ["title || 'a' = 'b'", 'means OR to MySQL'],
    ['LEFT(title)', 'wrong arguments'],
    ["title = 'open", 'never closed'],
  ])('WHERE %s', (condition, reason) => {
    expect(() => compiled(`SELECT id FROM loans WHERE ${condition}`)).toThrow(reason);
  });

  test('a LEFT JOIN from a model whose rows a mask could hide', () => {
    const [loans, members] = libraryLayer().models;
    const policies = [{ name: 'desk', meta: {}, place: loans.place, masked: ['id'], filters: [] }];
    const layer = { models: [{ ...loans, policies }, members], metrics: [], viewer: 'desk' };
    const sql = 'SELECT MEASURE(m.count) FROM loans LEFT JOIN members m ON member_id = m.id';
    expect(() => compiled(sql, layer)).toThrow('its grain is masked');
  });

  test('with the nearest name', () => {
    expect(() => compiled('SELECT titel FROM loans')).toThrow(
      expect.objectContaining({
        fault: 'unknown-column',
        fix: expect.stringContaining('Did you mean title?'),
      }),
    );
  });

  const doubling = (step: string) =>
    `EXISTS (WITH w AS (SELECT id FROM loans) ${`SELECT * FROM (WITH w AS (${step}) `.repeat(30)} SELECT * FROM w ${') x'.repeat(30)})`;

  test.each([
    ['brackets', `${'('.repeat(10_000)}late`, 'nests deeper than 100'],
    ['NOT', `${'NOT '.repeat(10_000)}late`, 'nests deeper than 100'],
    ['operators', `${'id + '.repeat(10_000)}id`, 'more than 200 deep'],
    ['tokens', `${'late OR '.repeat(30_000)}late`, 'longer than 50,000 tokens'],
    ['length', `title = '${'a'.repeat(1_000_000)}'`, 'longer than 1,000,000 characters'],
    ['the SQL for Trino', `${'NULLIF('.repeat(40)}id${', 1)'.repeat(40)}`, 'more than 1,000,000 characters'],
    ['tables', doubling('SELECT a.id FROM w a JOIN w b ON 1'), 'more than 500 tables'],
  ])('past the limit on %s', (_, condition, reason) => {
    expect(() => compiled(`SELECT id FROM loans WHERE ${condition}`)).toThrow(reason);
  });
});

test('a result is never cut short in silence', async () => {
  const rowsOf = async (limit: string, length: number) => {
    const query = async () => ({
      columns: [{ name: 'c1', type: 'varchar' }],
      rows: Array(length).fill(['a']),
    });
    return (await answerSql({ withSession: () => ({ query }) }, compiled(`SELECT title FROM loans ${limit}`)))
      .rows;
  };
  expect(compiled('SELECT title FROM loans').sql).toContain(`LIMIT ${MAX_LIMIT}`);
  expect(await rowsOf('', MAX_LIMIT - 1)).toHaveLength(MAX_LIMIT - 1);
  expect(await rowsOf(`LIMIT ${MAX_LIMIT}`, MAX_LIMIT)).toHaveLength(MAX_LIMIT);
  await expect(rowsOf('', MAX_LIMIT)).rejects.toThrow('50,000 rows or more');
  await expect(rowsOf('LIMIT 1000001', MAX_LIMIT)).rejects.toThrow('50,000 rows or more');
});
