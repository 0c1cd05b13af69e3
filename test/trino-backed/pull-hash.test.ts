import { expect, test } from 'vitest';
import { shapeOf } from '../../src/core/sql/types.ts';
import { hashed } from '../../src/workflows/pull/hash.ts';
import { sharedRows, sharedTrino } from '../support/shared-cluster.ts';

function hash(value: string, type: string, { others = [] as string[], isFolded = false, salt = 'a' } = {}) {
  return hashed(`CAST(${value} AS ${type})`, shapeOf(type), {
    salt,
    types: [type, ...others].map(shapeOf),
    isFolded,
  });
}

test('a hash has the type of its column, differs from the value and by salt, and keeps NULL', async () => {
  const values = {
    tinyint: '-128',
    smallint: '300',
    integer: '2147483647',
    bigint: '9223372036854775807',
    real: '1.5',
    double: 'nan()',
    'decimal(38,0)': `'${'9'.repeat(38)}'`,
    'decimal(6,2)': '9999.99',
    'varchar(5)': "'Zoë'",
    'char(4)': "'ab'",
    varchar: "'0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'",
    varbinary: "X'00'",
    uuid: "'0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'",
    date: "'2026-01-01'",
    'timestamp(3)': "'2026-01-01 10:00:00'",
    'timestamp(6) with time zone': "'2026-01-01 10:00:00 UTC'",
  };
  const items = Object.entries(values).flatMap(([type, value]) => [
    hash(value, type),
    hash(value, type, { salt: 'b' }),
    `CAST(${value} AS ${type})`,
    hash('NULL', type),
  ]);
  const { columns, rows } = await sharedTrino().query(`SELECT ${items.join(', ')}`);
  for (const [index, type] of Object.keys(values).entries()) {
    const cells = rows[0].slice(4 * index, 4 * index + 4);
    expect([columns[4 * index].type, new Set(cells).size, cells[3]]).toEqual([type, 4, null]);
  }
});

test('ids stay distinct, and values that join still do', async () => {
  const narrow = { others: ['smallint', 'bigint', 'varchar', 'decimal(9,2)'] };
  const folded = { isFolded: true };
  const [row] =
    await sharedRows(`SELECT count(DISTINCT ${hash('n', 'smallint')}), count(DISTINCT ${hash('n', 'decimal(4,0)')}),
  bool_and(${hash('n', 'smallint', narrow)} = ${hash('n', 'bigint', narrow)}),
  bool_and(CAST(${hash('n', 'varchar', narrow)} AS smallint) = ${hash('n', 'decimal(9,2)', narrow)}),
  ${hash("' Ann '", 'varchar', folded)} = upper(${hash("'ann'", 'varchar', folded)}),
  CAST(${hash("'007'", 'varchar', folded)} AS integer) = ${hash('7', 'integer', folded)},
  ${hash("'2026-01-01'", 'date')} = date(${hash("'2026-01-01 10:00:00'", 'timestamp(3)')})
FROM UNNEST(sequence(0, 1999)) t (n)`);
  expect(row).toEqual([2000n, 2000n, true, true, true, true, true]);
});
