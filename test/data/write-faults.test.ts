import { expect, test } from 'vitest';
import { exactly } from '../../src/data/scd/relation.ts';
import { writeRows } from '../../src/data/write/write-rows.ts';
import { QueryError } from '../../src/trino/query-error.ts';

test.each([
  ['CONSTRAINT_VIOLATION', 'NULL value not allowed for NOT NULL column: id', /^The data has no column id,/],
  ['JDBC_ERROR', 'ERROR: null value in column "id" of relation "t"', /^The data has no column id,/],
  ['CONSTRAINT_VIOLATION', 'NULL value not allowed for NOT NULL column: day', /^NULL value/],
  ['COLUMN_NOT_FOUND', 'No column id', /^No column/],
])('a write without the NOT NULL column id, failing with %s: %s', async (errorName, message, expected) => {
  const trino = {
    query: () => Promise.reject(new QueryError(message, { errorName, queryId: 'q', fix: '' })),
  };
  const columns = ['id', 'day'].map((name) => ({ name, type: 'bigint', isNullable: false }));
  const target = { name: { catalog: 'c', schema: 's', table: 't' }, columns };
  const write = { mode: 'append', select: 'SELECT 1', columns: columns.slice(1), key: [] };
  await expect(writeRows(trino, target, write)).rejects.toThrow(expected);
});

test('text that a number type would spell otherwise is not said to overflow it', () => {
  expect(exactly({ name: 'n', type: 'varchar(3)' }, 'decimal(3,2)')).toMatch(
    /^IF\(CAST\(CAST\("n" AS decimal\(3,2\)\) AS varchar\) IS DISTINCT FROM "n", .*would turn into/,
  );
  expect(exactly({ name: 'n', type: 'double' }, 'decimal(3,2)')).toContain('cannot hold exactly');
});
