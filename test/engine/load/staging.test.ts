import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDuckDb, parquetTable } from '../../../src/engine/load/duckdb.ts';
import { ColumnPacker, pack, unpack } from '../../../src/engine/load/packed-column.ts';
import { sendOverlapped } from '../../../src/engine/load/staging/overlap.ts';
import { writeParquetParts } from '../../../src/engine/load/staging/parquet-parts.ts';
import { declare, folderWith, readInput, writeParquet } from './files.ts';

test('a packed column gives its cells back, wherever one of them holds a mark', () => {
  const odd = fc.option(fc.string({ unit: fc.constantFrom(...'|~¡¢a'), maxLength: 2 }));
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(0, 254, 255, 256), odd), { minLength: 1, maxLength: 4 }),
      (runs) => {
        const cells = runs.flatMap(([plain, cell]) => [...Array(plain).fill(cell === '' ? null : ''), cell]);
        const packer = new ColumnPacker();
        for (const cell of cells) packer.add(cell);
        expect(unpack(packer.finish())).toEqual(cells);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('the Parquet files hold every cell as it was', async () => {
  const cases = [
    [''],
    [null],
    ['~', null, ''],
    ['a|b', '¡', '¢'],
    ["\0'\\\n😀", '~~'],
    ['a'],
    ['b'],
    ['c'],
    ['last'],
  ];
  async function* batches() {
    for (const cells of cases) yield { columns: [pack(cells), pack(cells)], isLast: cells === cases.at(-1) };
  }
  const folder = folderWith();
  await writeParquetParts(batches(), folder, declare({ a: 'varchar', b: 'varchar' }));
  expect(readdirSync(folder)).toHaveLength(5);
  const duckDb = await openDuckDb();
  const parts = readdirSync(folder).map((file) => `FROM ${parquetTable(join(folder, file))}`);
  const found = await duckDb.connection.runAndReadAll(parts.join(' UNION ALL '));
  duckDb.close();
  expect(found.getRows()).toEqual(cases.flat().map((cell) => [cell, cell]));
});

test('a Parquet file gives every cell as it was, whatever marks it holds', async () => {
  const cells = ['', null, '\x1f', '\x1e', 'a\x1e', '\uFEFFa', '["\0😀\\'];
  const literal = (cell) =>
    cell === null ? 'NULL' : `decode(unhex('${Buffer.from(cell).toString('hex')}'))`;
  const rows = cells.flatMap((one) => cells.map((other) => [one, other]));
  const file = join(folderWith(), 'x.parquet');
  await writeParquet(file, `VALUES ${rows.map((row) => `(${row.map(literal)})`)}`);
  expect((await readInput({ file })).rows).toEqual(rows);
});

test('the next item is made while one is sent, and a fault waits for what is under way', async () => {
  const events = [];
  async function* items() {
    for (const item of [1, 2]) yield events.push(`made ${item}`) && item;
    throw new Error('bad row');
  }
  const send = (item) => sleep(5).then(() => events.push(`sent ${item}`));
  await expect(sendOverlapped(items(), send)).rejects.toThrow('bad row');
  expect(events).toEqual(['made 1', 'made 2', 'sent 1', 'sent 2']);
  await expect(sendOverlapped(items(), () => Promise.reject(new Error('refused')))).rejects.toThrow(
    'refused',
  );
});
