import { expect, onTestFinished, test } from 'vitest';
import { tokenize } from '../../src/core/sql/lexer.ts';
import { toSql } from '../../src/core/sql/print.ts';
import { describeQuery } from '../../src/core/trino/describe.ts';
import { failure } from '../engine/load/files.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';

const fromFile = (text) => toSql(tokenize({ text, place: { file: 'm.sql', line: 10, column: 1 } }));

test('values of every type arrive exact', async () => {
  const cases = [
    ['9007199254740993', 9007199254740993n],
    ["BIGINT '-9223372036854775808'", -9223372036854775808n],
    ["BIGINT '1'", 1n],
    ["TINYINT '1'", 1],
    ['0.30000000000000004e0', 0.30000000000000004],
    ["REAL '1.1'", 1.1],
    ['ARRAY[nan(), -infinity()]', ['NaN', '-Infinity']],
    ["DECIMAL '12345678901234567890.10'", '12345678901234567890.10'],
    ["'é😀\n' || chr(0)", 'é😀\n\0'],
    ["CAST('a' AS char(2))", 'a '],
    ["X'00ff'", 'AP8='],
    [`JSON '[12345678901234567890]'`, '[12345678901234567890]'],
    ["DATE '0001-01-01'", '0001-01-01'],
    ["TIME '23:59:59.999999'", '23:59:59.999999'],
    ["TIMESTAMP '2026-01-31 23:59:59.999999999999'", '2026-01-31 23:59:59.999999999999'],
    ["TIMESTAMP '2026-01-31 10:00:00.000001 +05:30'", '2026-01-31 10:00:00.000001 +05:30'],
    ["INTERVAL '3' DAY", '3 00:00:00.000'],
    ["INTERVAL '14' MONTH", '1-2'],
    ["IPADDRESS '::1'", '::1'],
    ["UUID '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'", '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'],
    [
      'MAP(ARRAY[9007199254740993], ARRAY[ARRAY[9007199254740995, NULL]])',
      { '9007199254740993': [9007199254740995n, null] },
    ],
    ['CAST(ROW(1, ROW(true)) AS ROW("a b" bigint, c ROW(boolean)))', { 'a b': 1n, c: { field0: true } }],
    ['NULL', null],
    ['current_timezone()', 'UTC'],
  ];
  const { rows } = await sharedTrino().query(`SELECT ${cases.map(([expression]) => expression).join(', ')}`);
  expect(rows).toEqual([cases.map(([, value]) => value)]);
});

test('a session follows what its statements set, and a derived one does not change it', async () => {
  const trino = sharedTrino().withSession({ properties: { query_max_run_time: '7 m' } });
  const state = async (session) =>
    (await session.query('SELECT current_catalog, current_schema')).rows[0].concat(
      (await session.query("SHOW SESSION LIKE 'query_max_run_time'")).rows[0][1],
    );
  await trino.query('USE tpch.tiny');
  const derived = trino.withSession({});
  await derived.query('USE sf1');
  await derived.query("SET SESSION query_max_run_time = '9m'");
  expect([await state(trino), await state(derived)]).toEqual([
    ['tpch', 'tiny', '7 m'],
    ['tpch', 'sf1', '9m'],
  ]);
  await trino.query("PREPARE p FROM SELECT 'é, a+b=' || ?");
  await trino.query('START TRANSACTION');
  expect((await trino.query("EXECUTE p USING '%'")).rows).toEqual([['é, a+b=%']]);
  await trino.query('COMMIT');
  await trino.query('DEALLOCATE PREPARE p');
  expect((await failure(trino.query("EXECUTE p USING ''"))).errorName).toBe('NOT_FOUND');
});

test('an abort, or leaving the loop, stops the statement on the server', async () => {
  const source = uniqueName('client');
  const trino = sharedTrino().withSession({ source });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const aborted = trino.withSession({ signal: stop.signal });
  const watcher = aborted.withSession({ signal: null, source: 'watcher' });
  const endings = async () =>
    (await watcher.query(`SELECT error_code FROM system.runtime.queries WHERE source = '${source}'`)).rows;
  const outcome = failure(aborted.query('SELECT max(comment) FROM tpch.sf1000.lineitem'));
  await expect.poll(endings, { timeout: 30_000 }).toEqual([[null]]);
  stop.abort();
  expect((await outcome).name).toBe('AbortError');
  for await (const _ of trino.stream('SELECT * FROM tpch.sf1000.lineitem')) break;
  await expect.poll(endings, { timeout: 10_000 }).toEqual([['USER_CANCELED'], ['USER_CANCELED']]);
});

test('describeQuery gives names and types without reading rows, at any length', async () => {
  const trino = sharedTrino();
  const long = `'${Array.from({ length: 100_000 }, (_, n) => n * 7).join()}'`;
  const query = `SELECT 1.50 AS "A b", 1 / (orderkey - orderkey), length(${long}) AS n FROM tpch.sf1000.orders ORDER BY 2`;
  expect(await describeQuery(trino, fromFile(query))).toEqual([
    { name: 'A b', type: 'decimal(3,2)' },
    { name: '', type: 'bigint' },
    { name: 'n', type: 'bigint' },
  ]);
  const withFunction = 'WITH FUNCTION f(x bigint) RETURNS bigint RETURN x SELECT f(1) AS a';
  expect(await describeQuery(trino, fromFile(withFunction))).toEqual([{ name: 'a', type: 'bigint' }]);
});

test.each([
  ["SELECT 1,\n  '😀', nope", 'COLUMN_NOT_FOUND', /^Column 'nope'/, { line: 11, column: 9 }],
  ['SELECT 1\nFROM\n  tpch.tiny.nope', 'TABLE_NOT_FOUND', /^Table /, { line: 12, column: 3 }],
  ['SELECT 1\nFROM', 'SYNTAX_ERROR', /^mismatched input '<EOF>'/, { line: 11, column: 1 }],
])('an error in %j is placed in the file', async (text, errorName, message, place) => {
  const error = await failure(describeQuery(sharedTrino(), fromFile(text)));
  expect(error).toMatchObject({
    errorName,
    message: expect.stringMatching(message),
    place: { file: 'm.sql', ...place },
  });
});
