import fc from 'fast-check';
import { LosslessNumber } from 'lossless-json';
import { expect, it } from 'vitest';
import { tokenize } from '../../src/core/sql/lexer.ts';
import { unquote } from '../../src/core/sql/tokens.ts';
import { readOnlyStatement } from '../../src/serve/rest/read-only.ts';

it.each([
  'SELECT 1',
  'WITH a AS (SELECT 1) SELECT * FROM a',
  '((VALUES 1)) UNION ALL (TABLE s.t)',
  `SELECT 'DROP TABLE t; TABLE(system.query(1))' AS "delete"`,
  'SELECT * FROM TABLE(sequence(start => 1, stop => 3))',
  'SELECT * FROM TABLE(exclude_columns(input => TABLE(s.t), columns => DESCRIPTOR(a)))',
  'SELECT * FROM TABLE(exclude_columns(TABLE(SELECT (1) a, 2 b), DESCRIPTOR(a)))',
])('sends %s as it is', (sql) => {
  expect(readOnlyStatement(`-- note\n${sql};\n`, [])).toMatchObject({ text: sql });
});

it.each([
  'INSERT INTO s.t SELECT 1',
  '/* SELECT */ delete FROM s.t',
  '-- SELECT\rDROP TABLE s.t',
  'CREATE TABLE s.t AS SELECT 1',
  'EXPLAIN ANALYZE INSERT INTO s.t VALUES 1',
  "EXECUTE IMMEDIATE 'DROP TABLE s.t'",
  'PREPARE p FROM DELETE FROM s.t',
  "CALL system.runtime.kill_query('x')",
  'ALTER TABLE s.t EXECUTE optimize',
  "SET SESSION query_max_run_time = '1d'",
  'SELECT 1; DROP TABLE s.t',
  "SELECT * FROM TABLE(crm.system.query(query => 'DELETE FROM t RETURNING 1'))",
  `SELECT * FROM table /* */ ( "crm" . "system" . "procedure" ('p'))`,
  "SELECT (SELECT 1 FROM TABLE(query('x')))",
  "SELECT * FROM TABLE(crm.system.sequence('x'))",
  "SELECT * FROM TABLE(exclude_columns(TABLE(SELECT * FROM TABLE(system.query('x'))), DESCRIPTOR(a)))",
  "SELECT 1 AS JINJA_QUERY_BEGIN FROM TABLE(system.query('x')) JINJA_END",
])('refuses %s', (sql) => {
  expect(() => readOnlyStatement(sql, [])).toThrow('The server is read-only');
});

it('keeps any text parameter one value, apart from the query', () => {
  const text = fc.string({ unit: fc.constantFrom("'", '"', '\\', '?', ';', '--', '/*', '\n', '$$', 'a') });
  fc.assert(
    fc.property(text, (value) => {
      const statement = readOnlyStatement("SELECT ?, '?'", [value]);
      const tokens = tokenize({ text: statement, place: { file: 'sql', line: 1, column: 1 } });
      expect(tokens.map(unquote)).toEqual(['EXECUTE', 'IMMEDIATE', "SELECT ?, '?'", 'USING', value]);
    }),
    { seed: 1 },
  );
});

it('keeps the digits of numbers', () => {
  const numbers = ['-1.10', '9007199254740993', '9223372036854775808'].map(
    (each) => new LosslessNumber(each),
  );
  expect(readOnlyStatement('VALUES ?', [...numbers, true, null])).toMatch(
    / USING -1.10, 9007199254740993, DECIMAL '9223372036854775808', true, null$/,
  );
});
