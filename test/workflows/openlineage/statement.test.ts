import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tableKey } from '../../../src/core/sql/names.ts';
import { readStatement } from '../../../src/workflows/openlineage/statement.ts';

const SESSION = { catalog: 'c', schema: 's', prepared: new Map() };

function flow(text: string, session = SESSION) {
  const { inputs, outputs } = readStatement(text, session);
  const written = outputs.map(({ table, change }) => [change, tableKey(table)].filter(Boolean).join(' '));
  return `${inputs.map(tableKey).join(', ')} > ${written.join(', ')}`.replaceAll('c.s.', '').trim();
}

test.each([
  ['SELECT * FROM a JOIN x.B USING (k), "Y".x.a WHERE k IN (SELECT k FROM A)', 'a, c.x.b, y.x.a >'],
  ['WITH a AS (SELECT * FROM a) (TABLE a) UNION (TABLE b)', 'a, b >'],
  ['(SELECT 1 FROM a)', 'a >'],
  ['ANALYZE a', 'a >'],
  ['INSERT INTO t (k) WITH w AS (SELECT 1 FROM a) SELECT * FROM w, t', 'a, t > t'],
  ['INSERT INTO t VALUES 1', '> t'],
  ['UPDATE t SET k = (SELECT max(k) FROM a)', 'a > t'],
  ['DELETE FROM t WHERE k IN (TABLE a)', 'a > t'],
  ['MERGE INTO t x USING a y ON x.k = y.k WHEN MATCHED AND y.k IN (SELECT k FROM b) THEN DELETE', 'a, b > t'],
  ['MERGE INTO t USING (SELECT * FROM a) y ON true WHEN NOT MATCHED THEN INSERT VALUES (1)', 'a > t'],
  ["CREATE TABLE IF NOT EXISTS t WITH (format = 'ORC') AS TABLE a WITH NO DATA", 'a > CREATE t'],
  ['CREATE TABLE t (k int, LIKE a)', 'a > CREATE t'],
  ["CREATE OR REPLACE TABLE t COMMENT 'x' AS SELECT * FROM a", 'a > OVERWRITE t'],
  ['CREATE VIEW t SECURITY INVOKER AS SELECT * FROM a', 'a > CREATE t'],
  ['CREATE OR REPLACE MATERIALIZED VIEW t AS SELECT * FROM a', 'a > OVERWRITE t'],
  ['REFRESH MATERIALIZED VIEW t', '> t'],
  ['TRUNCATE TABLE t', '> TRUNCATE t'],
  ['DROP VIEW IF EXISTS t', '> DROP t'],
  ['ALTER TABLE IF EXISTS y.x.a RENAME TO t', 'y.x.a > RENAME y.x.t'],
  ['ALTER TABLE y.x.a RENAME TO z.t', 'y.x.a > RENAME y.z.t'],
  ['ALTER VIEW x.a RENAME TO t', 'c.x.a > RENAME t'],
  ['ALTER TABLE t RENAME COLUMN a TO b', '> ALTER t'],
  ['ALTER TABLE t EXECUTE optimize', '> t'],
  ["COMMENT ON COLUMN s.t.k IS 'x'", '> ALTER t'],
  ['EXPLAIN ANALYZE VERBOSE INSERT INTO t TABLE a', 'a > t'],
  ["EXECUTE IMMEDIATE 'DELETE FROM t WHERE k = ? OR k = ''x''' USING 1", '> t'],
  [
    "CALL y.system.register_table(table_name => 'T', schema_name => 'x', table_location => 'p')",
    '> CREATE y.x.t',
  ],
  ["CALL system.rollback_to_snapshot('s', 't', 1)", '> t'],
  [
    `CALL y.system."execute"('DROP TABLE x.t; ALTER TABLE x.a RENAME TO t; COMMENT ON TABLE x.t IS ''c''')`,
    'y.x.a > RENAME y.x.t',
  ],
])('%s', (text, expected) => {
  expect(flow(text)).toBe(expected);
});

test.each([
  'SELECT extract(DAY FROM now()) FROM UNNEST(ARRAY[1])',
  'EXPLAIN INSERT INTO t TABLE a',
  'EXPLAIN (TYPE VALIDATE) SELECT * FROM a',
  'DESCRIBE a',
  'SHOW STATS FOR (SELECT * FROM a)',
  'SHOW TABLES FROM s',
  'GRANT SELECT ON a TO u',
  'CREATE SCHEMA x',
  'PREPARE p FROM DELETE FROM t',
  'EXECUTE unknown',
  "CALL system.runtime.kill_query('a', 'b')",
  'SELECT * FROM information_schema.tables, system.runtime.nodes, "a$snapshots"',
  "SELECT 'unclosed FROM a",
  '',
])('no table is read or written by %j', (text) => {
  expect(flow(text)).toBe('>');
});

test('follows USE and PREPARE', () => {
  const session = ['PREPARE p FROM DELETE FROM t', 'USE y.x', 'USE z'].reduce(
    (before, text) => readStatement(text, before).after(before),
    SESSION,
  );
  expect(flow('EXECUTE P USING 1', session)).toBe('> y.z.t');
});

test('keeps the shape of a statement, and none of its values or comments', () => {
  const textOf = (text: string) => readStatement(text, SESSION).text;
  expect(textOf("/* pw */ INSERT INTO t\nVALUES (4111, 'Ada', X'ff') -- pw")).toBe(
    "INSERT INTO t VALUES (?, '?', '?')",
  );
  expect(textOf("SELECT k FROM t WHERE p = 'pw' LIMIT 5")).toBe("SELECT k FROM t WHERE p = '?' LIMIT 5");
  expect(textOf(`SELECT ${'k, '.repeat(10_000)}k FROM t`).length).toBeLessThan(20_010);
});

test('no sequence of words makes it fail', () => {
  const words =
    `SELECT FROM INSERT INTO MERGE USING ALTER TABLE RENAME TO CALL system.execute EXECUTE IMMEDIATE
    EXPLAIN ANALYZE USE PREPARE COMMENT ON COLUMN WITH AS LIKE ( ) , . => a 'x' '(' 1`.split(/\s+/);
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...words), { maxLength: 10 }), (chosen) => {
      const { inputs, outputs, after } = readStatement(chosen.join(' '), SESSION);
      expect([...inputs, ...outputs.map(({ table }) => table)].map(({ table }) => table)).not.toContain('');
      expect(after(SESSION).catalog).toBeDefined();
    }),
    { seed: 1, numRuns: 2000 },
  );
});
