import { readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDuckDb } from '../../../src/engine/load/duckdb.ts';
import { withScratchFolder } from '../../../src/engine/load/scratch-folder.ts';
import { setVariable } from '../../support/scratch-project.ts';
import { failure, folderWith, readInput, writeParquet } from './files.ts';

async function copyWithDuckDb(path) {
  const { connection, close } = await openDuckDb();
  await connection.run(`COPY (SELECT 1) TO '${path}' (FORMAT parquet, USE_TMP_FILE false)`).finally(close);
}

test.each([(path) => writeFile(path, 'x'), copyWithDuckDb])(
  'a full temporary folder is named',
  async (write) => {
    setVariable('TMPDIR', folderWith());
    expect(await failure(withScratchFolder(() => write('/dev/full')))).toMatchObject({
      message: `There is no room to write in ${process.env.TMPDIR}.`,
      fix: expect.stringContaining('TMPDIR'),
    });
  },
);

test('so is one that is not there', async () => {
  setVariable('TMPDIR', join(folderWith(), 'gone'));
  await expect(withScratchFolder(async () => {})).rejects.toThrow(
    `ldk cannot write in ${process.env.TMPDIR}.`,
  );
});

test.each([
  ['LZO', '\x06'],
  ['LZ4', '\x0a'],
])("a Parquet file's unsupported codec is named: %s", async (codec, byte) => {
  const file = join(folderWith(), 'a.parquet');
  await writeParquet(file, 'SELECT 1 AS cell');
  // In the footer, the codec follows the column's path.
  writeFileSync(file, readFileSync(file, 'latin1').replace('cell\x15\x02', `cell\x15${byte}`), 'latin1');
  await expect(readInput({ file })).rejects.toThrow(`the codec ${codec},`);
});
