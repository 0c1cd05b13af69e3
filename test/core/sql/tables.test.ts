import { describe, expect, test } from 'vitest';
import { bindTables, type Resolver } from '../../../src/core/sql/bind-tables.ts';
import { placeAt } from '../../../src/core/sql/fragment.ts';
import { tokenize } from '../../../src/core/sql/lexer.ts';
import { tableKey } from '../../../src/core/sql/names.ts';
import { toSql } from '../../../src/core/sql/print.ts';
import { scanTables } from '../../../src/core/sql/scan-tables.ts';
import { HARD_QUERIES } from './hard-queries.ts';
import { refusal, rendered, tokensOf } from './helpers.ts';

describe('scanTables', () => {
  const scan = (text: string) => scanTables(tokensOf(text), 'c').map(({ name }) => tableKey(name));

  test.each(HARD_QUERIES)('finds the tables of hard query %#', (query, tables) => {
    expect(scanTables(tokensOf(query), 'tpch').map(({ name }) => tableKey(name))).toEqual(
      tables.split(' ').map((table) => `tpch.tiny.${table}`),
    );
  });

  test.each([
    ['INSERT INTO s.t (a, b) SELECT a, b FROM s.u', 't u'],
    ['DELETE FROM s.t WHERE a IN (SELECT a FROM s.u)', 't u'],
    ['UPDATE s.t SET a = 1, b = (SELECT 1 FROM s.u)', 't u'],
    ['MERGE INTO s.t x USING s.u ON a WHEN MATCHED THEN UPDATE SET a = 1, b = 2', 't u'],
    ['CREATE OR REPLACE TABLE s.t WITH (a = 1) AS WITH w AS (TABLE s.u) SELECT * FROM w WITH NO DATA', 't u'],
    ['CREATE TABLE IF NOT EXISTS s.t (a int, LIKE s.u)', 't u'],
    ['DROP MATERIALIZED VIEW IF EXISTS s.t', 't'],
    ['ALTER TABLE s.t EXECUTE optimize', 't'],
    ["COMMENT ON COLUMN s.t.a IS 'x'", 't'],
    ['REVOKE SELECT, INSERT ON TABLE s.t FROM reader', 't'],
    ['ANALYZE s.t', 't'],
  ])('finds the target of %s', (statement, tables) => {
    expect(scan(statement)).toEqual(tables.split(' ').map((table) => `c.s.${table}`));
  });

  test.each([
    'CREATE SCHEMA c.s',
    'REVOKE SELECT ON SCHEMA s FROM reader',
    "CALL c.system.f('s.t')",
    'a.b > 1',
  ])('%s names no table', (statement) => {
    expect(scan(statement)).toEqual([]);
  });

  test.each([
    'SELECT 1 FROM\norders',
    'WITH orders AS (SELECT 1 FROM\norders) SELECT 1',
    'SELECT 1 FROM (WITH orders AS (SELECT 1) TABLE orders),\norders',
    'SELECT 1 FROM\na.b.c.orders',
  ])('refuses a name that is neither a table nor a CTE in scope (%#)', (query) => {
    expect(refusal(() => scan(query))).toMatchObject({
      message: expect.stringContaining('orders'),
      place: { line: 2 },
    });
  });
});

describe('bindTables', () => {
  const inner = toSql(tokenize({ text: 'SELECT 1', place: { file: 'inner.sql', line: 7, column: 1 } }));
  const resolve: Resolver = ({ schema, table }) => {
    if (table === 'q') return { query: inner };
    return table === 't' ? { table: { catalog: 'c', schema: 'p', table: `${schema}_t` } } : undefined;
  };
  const bind = (text: string) => bindTables(tokensOf(text), 'c', resolve);

  test.each([
    ['SELECT t.a, s.t.b, C.S.T.* FROM s.t', 'SELECT t.a, "t".b, "t".* FROM "c"."p"."s_t" AS "t"'],
    ['SELECT 1 FROM s.t"x", s.q y (a)', 'SELECT 1 FROM "c"."p"."s_t" "x", (SELECT 1) y (a)'],
    ['SELECT s.u.a FROM s.u, s."t$files"', 'SELECT s.u.a FROM "c".s.u, "c".s."t$files"'],
    ['WITH t AS (SELECT 1 FROM s.t x) TABLE t', 'WITH t AS (SELECT 1 FROM "c"."p"."s_t" x) TABLE t'],
    ['SELECT s.t.a FROM d.e.f s', 'SELECT s.t.a FROM d.e.f s'],
    [
      'SELECT 1 FROM s.t FOR VERSION AS OF 1 + 2 TABLESAMPLE SYSTEM (1)',
      'SELECT 1 FROM "c"."p"."s_t" FOR VERSION AS OF 1 + 2 AS "t" TABLESAMPLE SYSTEM (1)',
    ],
    [
      'SELECT 1 FROM a.t JOIN b.t ON a.t.k = b.t.k',
      'SELECT 1 FROM "c"."p"."a_t" AS "c.a.t" JOIN "c"."p"."b_t" AS "c.b.t" ON "c.a.t".k = "c.b.t".k',
    ],
    ['DELETE FROM s.t WHERE t.a = 1', 'DELETE FROM "c"."p"."s_t" WHERE "c"."p"."s_t".a = 1'],
    [
      'MERGE INTO s.t x USING s.q ON x.a = q.a',
      'MERGE INTO "c"."p"."s_t" x USING (SELECT 1) AS "q" ON x.a = q.a',
    ],
  ])('%s', (written, sent) => {
    expect(bind(written).text).toBe(sent);
  });

  test('positions lead to the file of each part', () => {
    const bound = bind('SELECT 1\nFROM s.q WHERE x');
    const at = (word: string) => placeAt(bound, 2, (bound.text.split('\n')[1]?.indexOf(word) ?? 0) + 1);
    expect([at('('), at('SELECT'), at('x')]).toEqual([
      { file: 'm.sql', line: 2, column: 6 },
      { file: 'inner.sql', line: 7, column: 1 },
      { file: 'm.sql', line: 2, column: 16 },
    ]);
  });

  test.each(['DELETE FROM s.q', 'SELECT 1 FROM s.q FOR VERSION AS OF 1'])(
    'a query cannot serve in %s',
    (text) => {
      expect(refusal(() => bind(text)).message).toContain('c.s.q stands for a query');
    },
  );
});

describe('time grows in step with size', () => {
  function fastest(work: () => void) {
    return Math.min(
      ...[1, 2, 3].map(() => {
        const start = process.cpuUsage();
        work();
        return process.cpuUsage(start).user;
      }),
    );
  }

  test.each([
    ['columns', (n: number) => `SELECT ${Array.from({ length: n }, (_, i) => `s.t.c${i}::int`)} FROM s.t`],
    ['branches', (n: number) => Array(n).fill('SELECT a::int FROM s.t WHERE d < @end_dt').join(' UNION ')],
    ['CTEs', (n: number) => `WITH ${Array.from({ length: n }, (_, i) => `c${i} AS (TABLE s.t)`)} TABLE c0`],
    ['terms', (n: number) => `SELECT ${Array(n).fill('nvl(a, @size)').join(' + ')}`],
  ])('of %s', (_, query) => {
    const time = (size: number) =>
      fastest(() => bindTables(rendered(query(size)), 'c', (table) => ({ table })));
    const large = time(2000);
    // A tenth of the size takes a hundredth of the time if the work is quadratic.
    expect(large).toBeLessThan(40 * Math.max(time(200), 2000));
  });
});
