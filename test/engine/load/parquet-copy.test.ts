import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBatches } from '../../../src/engine/load/batches.ts';
import { KEEP_SIGNED_ZEROS } from '../../../src/engine/load/duckdb.ts';
import { inferredFields } from '../../../src/engine/load/fields.ts';
import { withInput } from '../../../src/engine/load/input.ts';
import { parquetWriter } from '../../../src/engine/load/parquet/parquet-writer.ts';
import { copyParquet } from '../../../src/engine/load/staging/parquet-copy.ts';
import { RowsDigest } from '../../../src/engine/load/write/rows-digest.ts';
import { folderWith, PARQUET_EDGES, readInput, writeParquet } from './files.ts';

async function withParquet(query, use) {
  const file = join(folderWith(), 'x.parquet');
  await writeParquet(file, query, [KEEP_SIGNED_ZEROS]);
  await withInput({ file }, undefined, async (source) =>
    use(source, (await inferredFields(source, {})).fields),
  );
}

test('copied rows have the digest that they have when read', () =>
  withParquet(`SELECT edges.* FROM (${PARQUET_EDGES}) edges, range(500)`, async (source, fields) => {
    const [read, copied] = [new RowsDigest(fields), new RowsDigest(fields)];
    for await (const batch of readBatches(source, fields)) read.add(batch);
    expect(await copyParquet(source, fields, folderWith(), (batch) => copied.add(batch))).toBe(3000);
    expect(copied.value()).toBe(read.value());
  }));

test.each([
  ['REAL', -149, 128, Math.fround],
  ['DOUBLE', -1074, 1024, Number],
])('every power of two that a %s holds is read as it is, at any depth', async (type, from, to, store) => {
  const file = join(folderWith(), 'x.parquet');
  await writeParquet(
    file,
    `SELECT pow(2, range)::${type} AS item, [{'a': [-item], 'b': MAP {item: item}}, NULL] AS nested FROM range(${from}, ${to})`,
  );
  const read = (await readInput({ file })).rows.map(([item, nested]) => {
    const [[[negative], map], last] = JSON.parse(nested);
    return [...[item, -negative, ...Object.entries(map).flat()].map(store), last];
  });
  expect(read).toEqual(
    Array.from({ length: to - from }, (_, n) => [...Array(4).fill(2 ** (from + n)), null]),
  );
});

test('a result that is written as Parquet keeps the sign of each zero', async () => {
  const file = join(folderWith(), 'x.parquet');
  const writer = parquetWriter(file, [{ name: 'x', type: 'double' }]);
  await writer.add(Array.from({ length: 3000 }, (_, n) => [n % 2 ? -0 : 0]));
  await writer.finish();
  expect((await readInput({ file })).rows).toEqual(
    Array.from({ length: 3000 }, (_, n) => [n % 2 ? '-0.0' : '0.0']),
  );
});

test.each([
  ["DATE '10000-01-01'"],
  ["DATE '0001-01-01' - 1"],
  ["TIMESTAMP 'infinity'"],
  ["TIMESTAMP_NS '2026-01-01 00:00:00.000000001'"],
  ["TIMESTAMPTZ '9999-12-31 23:00:00-01'"],
  ['repeat(chr(39), 460000)'],
  ['chr(31)'],
  ['[1]'],
  ['uuid()', { type: 'varchar' }],
  ['1', { requiredBecause: 'it is the key' }],
  ['1.25', { type: 'decimal(3,1)', checkedAs: 'decimal(3,1)' }],
  ['70000', { checkedAs: 'smallint' }],
])('%s is left to be read', (value, changes = {}) =>
  withParquet(`SELECT unnest([NULL, ${value}]) AS v`, async (source, [field]) => {
    const folder = folderWith();
    expect(await copyParquet(source, [{ ...field, ...changes }], folder)).toBeUndefined();
    expect(readdirSync(folder)).toEqual([]);
  }),
);
