import { expect, test } from 'vitest';
import { tokenize } from '../../../src/core/sql/lexer.ts';
import { mayWrite } from '../../../src/core/sql/read-only.ts';

const writes = (text) => mayWrite(tokenize({ text, place: { file: 'f', line: 1, column: 1 } }));

test.each([
  "select 'DROP TABLE t'",
  '/* DELETE */ (SELECT 1) UNION (VALUES 2); TABLE t;',
  'WITH t AS (SELECT 1) SELECT * FROM t',
  'SHOW CREATE TABLE t; DESCRIBE t; USE a.b; SET SESSION x = 1; RESET SESSION x; SET ROLE admin IN hive',
  'EXPLAIN DELETE FROM t; EXPLAIN (TYPE IO) INSERT INTO t VALUES 1; EXPLAIN ANALYZE VERBOSE SELECT 1',
  "WITH SESSION query_max_run_time = '1h' SELECT 1",
  'PREPARE p FROM DELETE FROM t',
  'START TRANSACTION; SELECT 1; commit work',
  "EXECUTE IMMEDIATE 'SELECT ''DROP'', ?' USING 1",
  'START TRANSACTION; SET TIME ZONE LOCAL; DESCRIBE OUTPUT p; DEALLOCATE PREPARE p; ROLLBACK',
  'SELECT * FROM TABLE(exclude_columns(TABLE(SELECT * FROM TABLE(sequence(1, 3))), DESCRIPTOR(a)))',
  "SELECT * FROM TABLE(lake.system.table_changes('s', 't', 1, 2))",
  "SELECT 'TABLE(pg.system.query(1))' -- TABLE(pg.system.query(1))",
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
  "WITH SESSION a = 1 SELECT * FROM TABLE(pg.system.query('x'))",
  'START TRANSACTION; DELETE FROM t; COMMIT',
  "SELECT * FROM TABLE(pg.system.query('DELETE FROM t RETURNING 1'))",
  `WITH a AS (SELECT 1 WHERE EXISTS (SELECT 1 FROM table /**/ ("ms".system."procedure"('p')))) TABLE a`,
  "SELECT * FROM TABLE(exclude_columns(TABLE(SELECT * FROM TABLE(query('x'))), DESCRIPTOR(a)))",
  "SELECT * FROM TABLE(pg.system.sequence('x'))",
  "EXPLAIN SELECT * FROM TABLE(pg.system.query('x'))",
  "SHOW STATS FOR (SELECT * FROM TABLE(pg.system.query('x')))",
  "PREPARE p FROM SELECT * FROM TABLE(pg.system.query('x'))",
  "EXECUTE IMMEDIATE 'SELECT * FROM TABLE(pg.system.query(''x''))'",
  "EXECUTE IMMEDIATE U&'SELECT 1'",
  "EXECUTE IMMEDIATE 'SELECT '''",
  'EXPLAIN ANALYZE EXECUTE p',
  'WITH a AS (SELECT 1) INSERT INTO t TABLE a',
  'SELECT 1 FROM',
])('%s may write', (text) => expect(writes(text)).toBe(true));
