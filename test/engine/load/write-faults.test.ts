import { expect, test } from 'vitest';
import { QueryError } from '../../../src/core/trino/query-error.ts';
import { writeRows } from '../../../src/engine/load/write/write-rows.ts';

test.each([
  ['CONSTRAINT_VIOLATION', 'NULL value not allowed for NOT NULL column: id', /^The data has no column id,/],
  ['JDBC_ERROR', 'ERROR: null value in column "id" of relation "t"', /^The data has no column id,/],
  ['CONSTRAINT_VIOLATION', 'NULL value not allowed for NOT NULL column: day', /^NULL value/],
  ['COLUMN_NOT_FOUND', 'No column id', /^No column/],
])('a write without the NOT NULL column id, failing with %s: %s', async (errorName, message, expected) => {
  const trino = {
    withSession: () => trino,
    query: () => Promise.reject(new QueryError(message, { errorName, queryId: 'q', fix: '' })),
  };
  const columns = ['id', 'day'].map((name) => ({ name, type: 'bigint', isNullable: false }));
  const journal = { newTag: () => 'tag', forget: () => {} };
  const target = { name: { catalog: 'c', schema: 's', table: 't' }, columns, journal };
  const write = { mode: 'append', select: 'SELECT 1', columns: columns.slice(1), key: [] };
  await expect(writeRows(trino, target, write)).rejects.toThrow(expected);
});
