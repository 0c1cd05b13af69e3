import { expect, test } from 'vitest';
import { tokensOf } from '../../../src/core/sql/lexer.ts';
import { conditionsOf, keyText } from '../../../src/core/sql/lineage/conditions.ts';
import { queryOf } from '../../../src/core/sql/select-scope.ts';

const COLUMNS = { a: ['id', 'x', 'y'], b: ['id', 'a_id', 'y'], c: ['id', 'a_id'] };
const tables = {
  catalog: 'k',
  schema: 's',
  columnsOf: ({ table }) => COLUMNS[table]?.map((name) => ({ name })),
};
const plain = (text) => text.replaceAll(/"|k\.s\./g, '');

/** The queries are m0, m1 and so on. */
function read(...queries: string[]) {
  const { joins, filters, unresolved } = conditionsOf(
    queries.map((query, index) => [`k.s.m${index}`, queryOf(tokensOf(query))] as const),
    tables,
  );
  return {
    joins: joins.map((join) => plain(join.map(keyText).sort().join(' = '))).sort(),
    filters: filters.map(({ table, sql }) => plain(`${table} ${sql}`)),
    unresolved,
  };
}

test.each([
  [['SELECT 1 FROM a JOIN b ON b.a_id = a.id'], ['a (id) = b (a_id)']],
  [['SELECT 1 FROM a, b WHERE (a.id = b.a_id AND b.y = a.y)'], ['a (id, y) = b (a_id, y)']],
  [['SELECT 1 FROM a JOIN b USING (id, y)'], ['a (id, y) = b (id, y)']],
  [
    ['SELECT 1 FROM a JOIN b ON a.x = b.id OR a.y IS NOT DISTINCT FROM b.id'],
    ['a (x) = b (id)', 'a (y) = b (id)'],
  ],
  [['SELECT 1 FROM a, b p, b q WHERE a.x = p.id AND a.y = q.id'], ['a (x) = b (id)', 'a (y) = b (id)']],
  [['SELECT 1 FROM a child JOIN a parent ON child.x = parent.id'], ['a (id) = a (x)']],
  [['SELECT 1 FROM a WHERE id IN (SELECT a_id FROM b)'], ['a (id) = b (a_id)']],
  [['SELECT 1 FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a_id = a.id)'], ['a (id) = b (a_id)']],
  [
    [
      'SELECT CAST(a_id AS bigint) AS n FROM b',
      'SELECT * FROM m0',
      'WITH w (k) AS (SELECT n + 1 FROM m1) SELECT 1 FROM w JOIN a ON k = id',
    ],
    ['a (id) = b (((CAST(a_id AS bigint)) + 1))'],
  ],
  [
    [
      'SELECT a_id FROM b UNION ALL SELECT a_id FROM c',
      'SELECT 1 FROM (SELECT max(a_id) n FROM m0) JOIN a ON n = id',
    ],
    ['a (id) = b (a_id)', 'a (id) = c (a_id)'],
  ],
  [['SELECT 1 FROM a JOIN (SELECT count(id) n FROM b) ON n = id AND x = random(n)'], []],
  [['SELECT 1 FROM a JOIN b ON a.id < b.id'], []],
])('the joins of %j', (queries, joins) => {
  expect(read(...queries).joins).toEqual(joins);
});

test('a filter is a term that needs one table, and a query that does not parse is named', () => {
  expect(
    read(
      'SELECT x AS z, y FROM a',
      "SELECT 1 FROM m0 m, b WHERE z IN (1, 2) AND b.y = 'v' AND z < b.id",
      'SELECT FROM FROM',
    ),
  ).toEqual({
    joins: [],
    filters: ['a (x IN (1, 2))', "b (y = 'v')"],
    unresolved: ['k.s.m2'],
  });
});
