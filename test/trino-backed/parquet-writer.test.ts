import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parquetWriter } from '../../src/engine/load/parquet/parquet-writer.ts';
import { installPyiceberg } from '../support/pyiceberg.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const READ = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
def shown(column):
    return column.cast(pa.string()) if pa.types.is_temporal(column.type) else column
for path in sys.argv[1:]:
    print(json.dumps([[str(c.type), *map(repr, shown(c).to_pylist())] for c in pq.read_table(path).columns]))
`;

async function write(query: string) {
  const path = join(scratchProject().root, 'rows [1].parquet');
  const { columns, rows } = await sharedTrino().query(query);
  const writer = parquetWriter(path, columns);
  await writer.add(rows);
  await writer.finish();
  return path;
}

/** Each expression, and the type and the value that pyarrow reads. */
const KEPT = [
  ["TINYINT '-128'", 'int8', '-128'],
  ["SMALLINT '7'", 'int16', '7'],
  ['9007199254740993', 'int64', '9007199254740993'],
  ["REAL '1.5'", 'float', '1.5'],
  ['-0e0', 'double', '-0.0'],
  ['nan()', 'double', 'nan'],
  ['-infinity()', 'double', '-inf'],
  ['0.1e0 + 0.2e0', 'double', '0.30000000000000004'],
  [`DECIMAL '${'9'.repeat(28)}.0000000001'`, 'decimal128(38, 10)', `Decimal('${'9'.repeat(28)}.0000000001')`],
  [`'Zoë' || chr(0) || '"'`, 'string', `'Zoë\\x00"'`],
  ["CAST('a' AS char(3))", 'string', "'a  '"],
  ["X'00ff5c'", 'binary', "b'\\x00\\xff\\\\'"],
  ['NULL', 'string', 'None'],
  [`JSON '{"a": 1.5}'`, 'extension<arrow.json>', `'{"a":1.5}'`],
  [
    "UUID '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'",
    'extension<arrow.uuid>',
    "UUID('0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60')",
  ],
  ["DATE '1500-03-01'", 'date32[day]', "'1500-03-01'"],
  ["DATE '12000-01-01'", 'date32[day]', "'12000-01-01'"],
  ["TIME '23:59:59.123456789'", 'time64[ns]', "'23:59:59.123456789'"],
  ["TIMESTAMP '1969-12-31 23:59:59.999'", 'timestamp[ms]', "'1969-12-31 23:59:59.999'"],
  ["TIMESTAMP '2026-01-01 00:00:00.123456789'", 'timestamp[ns]', "'2026-01-01 00:00:00.123456789'"],
  [
    "TIMESTAMP '2026-07-01 12:00:00.000001 Europe/Paris'",
    'timestamp[us, tz=UTC]',
    "'2026-07-01 10:00:00.000001Z'",
  ],
  ["TIMESTAMP '2026-07-01 12:00:00 -05:30'", 'timestamp[us, tz=UTC]', "'2026-07-01 17:30:00.000000Z'"],
  ["ARRAY[ARRAY[X'01', NULL], NULL]", 'list<element: list<element: binary>>', "[[b'\\x01', None], None]"],
  [
    'MAP(ARRAY[1.10], ARRAY[ARRAY[2]])',
    /^map<decimal128\(3, 2\), list<element: int32>/,
    "[(Decimal('1.10'), [2])]",
  ],
  [
    `CAST(ROW(1, NULL) AS ROW("A b" bigint, "1" ROW(x date)))`,
    'struct<a b: int64, 1: struct<x: date32[day]>>',
    "{'a b': 1, '1': None}",
  ],
  ["ROW(1, '')", 'struct<field0: int32, field1: string>', "{'field0': 1, 'field1': ''}"],
] as const;

test('pyarrow reads each type and value as Trino gave it, and the rows in their order', async () => {
  const select = `SELECT ${KEPT.map(([expression]) => `IF(n = 1, ${expression})`).join(', ')} FROM (VALUES 1, 2) t (n)`;
  const paths = await Promise.all([
    write(`${select} ORDER BY n`),
    write(`${select} WHERE false`),
    write('SELECT n FROM UNNEST(sequence(1, 9000)) t (n) ORDER BY n DESC'),
  ]);
  const python = join(await installPyiceberg(), 'python');
  const { stdout } = await execa(python, ['-c', READ, ...paths], { lines: true });
  const [full, empty, ordered] = stdout.map((line) => JSON.parse(line));
  const typeOf = (type) => (typeof type === 'string' ? type : expect.stringMatching(type));
  expect(full).toEqual(KEPT.map(([, type, value]) => [typeOf(type), value, 'None']));
  expect(empty).toEqual(KEPT.map(([, type]) => [typeOf(type)]));
  expect(ordered).toEqual([['int64', ...Array.from({ length: 9000 }, (_, index) => `${9000 - index}`)]]);
});

test.each([
  ["ARRAY[INTERVAL '1' DAY] AS x", 'Column x has the type interval day to second, which Parquet cannot keep'],
  ["TIMESTAMP '2026-01-01 00:00:00.1234567 UTC'", 'timestamp(7) with time zone, which'],
  ['MAP(ARRAY[ARRAY[1]], ARRAY[1])', 'map(array(integer), integer), which'],
  ["TIMESTAMP '2026-10-25 02:30:00 Europe/Paris'", 'cannot place at one instant'],
  ["TIMESTAMP '3000-01-01 00:00:00.123456789'", 'outside the range'],
  ['1 AS a, 2 AS "A"', 'Two columns are named "a"'],
])('%s is refused', async (items, message) => {
  await expect(write(`SELECT ${items}`)).rejects.toThrow(message);
});
