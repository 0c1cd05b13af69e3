import { expect, test } from 'vitest';
import { tokenize } from '../../src/sql/lexer.ts';
import { mayWrite } from '../../src/sql/read-only.ts';

const writes = (text) => mayWrite(tokenize({ text, place: { file: 'f', line: 1, column: 1 } }));

test.each([
  "select 'DROP TABLE t'",
  '/* DELETE */ (SELECT 1) UNION (VALUES 2); TABLE t;',
  'WITH t AS (SELECT 1) SELECT * FROM t',
  'SHOW CREATE TABLE t; DESCRIBE t; USE a.b; SET SESSION x = 1; RESET SESSION x; SET ROLE admin IN hive',
  'EXPLAIN DELETE FROM t; EXPLAIN (TYPE IO) INSERT INTO t VALUES 1; EXPLAIN ANALYZE VERBOSE SELECT 1',
  'PREPARE p FROM DELETE FROM t',
])('%s only reads', (text) => expect(writes(text)).toBe(false));

test.each([
  '-- SELECT\ninsert into t values 1',
  'SELECT 1; DROP TABLE t',
  'CREATE TABLE t AS SELECT 1',
  'EXPLAIN ANALYZE DELETE FROM t',
  'explain /* it */ analyze verbose INSERT INTO t SELECT 1',
  'EXECUTE p',
  "EXECUTE IMMEDIATE 'DROP TABLE t'",
  "CALL system.runtime.kill_query('q', 'why')",
  'ANALYZE t',
  'GRANT SELECT ON t TO me',
  'SELECTED',
])('%s may write', (text) => expect(writes(text)).toBe(true));
