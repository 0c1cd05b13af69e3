import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, expect, test } from 'vitest';
import { pack } from '../../../src/engine/load/packed-column.ts';
import { withJournal } from '../../../src/engine/load/write/journal.ts';
import { RowsDigest } from '../../../src/engine/load/write/rows-digest.ts';
import { setVariable } from '../../support/scratch-project.ts';
import { declare, folderWith } from './files.ts';

const table = { catalog: 'c', schema: 's', table: 't' };
const append = { rowsDigest: 'abc', queryId: 'q' };
const interrupted = (cluster = 'one', name = table) =>
  withJournal(cluster, (journal) => journal.interrupted(name));

beforeEach(() => setVariable('XDG_DATA_HOME', folderWith()));

test('a command is running until its very end, and one that succeeds leaves nothing', async () => {
  const load = async (journal) => {
    const intent = { tag: journal.newTag(table), append };
    await journal.record(intent);
    journal.finish(intent);
  };
  let exit = () => {};
  await withJournal('one', load, (removeNotes) => (exit = removeNotes));
  const folder = join(process.env.XDG_DATA_HOME, 'ldk', 'loads');
  expect(readdirSync(folder)).not.toEqual([]);
  expect(await interrupted()).toEqual([]);
  exit();
  expect(readdirSync(folder)).toEqual([]);
});

test('what a failed command recorded is found for its table on its cluster only', async () => {
  const failed = withJournal('one', async (journal) => {
    await journal.record({ tag: journal.newTag(table), append });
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
  const digest = new RowsDigest(declare({ a: 'varchar', b: 'varchar' }));
  const batches = parts.map((cells) => ({ columns: [pack(cells), pack(cells)], rows: cells.length }));
  for (const batch of batches) digest.add(batch);
  return digest.value();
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
