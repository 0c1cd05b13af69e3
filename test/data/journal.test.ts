import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, expect, test } from 'vitest';
import { pack } from '../../src/data/packed-column.ts';
import { withJournal } from '../../src/data/write/journal.ts';
import { RowTrace } from '../../src/data/write/row-trace.ts';
import { setVariable } from '../support/scratch-project.ts';
import { declare, folderWith } from './files.ts';

const table = { catalog: 'c', schema: 's', table: 't' };
const append = { rowsDigest: 'abc', counts: { ends: [0, 1] } };
const interrupted = (cluster = 'one', name = table) =>
  withJournal(cluster, (journal) => journal.interrupted(name));

beforeEach(() => setVariable('XDG_DATA_HOME', folderWith()));

test('a running command is not taken for an interrupted one, and one that succeeds leaves nothing', async () => {
  await withJournal('one', async (journal) => {
    await journal.record(table, append);
    expect(await interrupted()).toEqual([]);
  });
  expect(await interrupted()).toEqual([]);
});

test('what a failed command recorded is found for its table on its cluster only', async () => {
  const failed = withJournal('one', async (journal) => {
    await journal.forget(await journal.record(table));
    await journal.record(table, append);
    throw new Error('lost');
  });
  await expect(failed).rejects.toThrow('lost');
  expect(await interrupted()).toMatchObject([{ append }]);
  expect(await interrupted('two')).toEqual([]);
  expect(await interrupted('one', { ...table, table: 'u' })).toEqual([]);
});

test('a data folder that cannot be written is refused before any work', async () => {
  setVariable('XDG_DATA_HOME', join(folderWith({ file: '' }), 'file'));
  const load = withJournal('one', () => Promise.reject(new Error('started')));
  await expect(load).rejects.toMatchObject({ fix: expect.stringContaining('XDG_DATA_HOME') });
});

async function digestOf(...parts) {
  const trace = new RowTrace(declare({ a: 'varchar', b: 'varchar' }));
  const batches = parts.map((cells) => ({ columns: [pack(cells), pack(cells)], rows: cells.length }));
  for await (const _ of trace.watch(batches));
  return trace.digest();
}

test('the digest of rows depends on their cells, and not on where batches end', async () => {
  const cells = fc.array(fc.constantFrom(null, '', '~', '|', 'a', 'a|', '|a', '¡', '¢', '\n'), {
    minLength: 1,
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(cells, cells, async (head, tail) => {
      expect(await digestOf(head, tail)).toBe(await digestOf([...head, ...tail]));
    }),
    { seed: 1 },
  );
  const lookalikes = [[null], ['~'], [''], ['a|b'], ['a', 'b'], ['a|', 'b'], ['a', '|b'], ['a\nb']];
  expect(new Set(await Promise.all(lookalikes.map((each) => digestOf(each)))).size).toBe(lookalikes.length);
});

test('the first row and the last are looked for by the cells that equal themselves', async () => {
  const trace = new RowTrace(declare({ id: 'bigint', x: 'double', text: 'varchar', list: 'array(date)' }));
  const batch = (isLast, ...rows) => ({
    columns: rows[0].map((_, index) => pack(rows.map((row) => row[index]))),
    rows: rows.length,
    isLast,
  });
  const middle = ['2', '2', 'b', '[]'];
  async function* batches() {
    yield batch(false, ['1', 'NaN', "it's", '[null]'], middle);
    yield batch(true, middle, [null, null, 'x'.repeat(5000), null]);
  }
  for await (const _ of trace.watch(batches()));
  expect(trace.endConditions()).toEqual([
    `("id" = CAST('1' AS bigint) AND "text" = CAST('it''s' AS varchar))`,
    '(true)',
  ]);
});
