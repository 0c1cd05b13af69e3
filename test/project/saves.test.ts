import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { watchSaves } from '../../src/project/files/saves.ts';
import { scratchProject } from '../support/scratch-project.ts';

test('gives the files that ldk reads, once for a burst, however they were saved', async () => {
  const project = scratchProject({ 'models/a.sql': '1', 'models/b.sql': '1', 'seeds/old.CSV': '1' });
  const stop = new AbortController();
  const saves = await watchSaves(project.root, stop.signal);
  onTestFinished(saves.close);
  const nextUntil = async (last) => {
    const files = await saves.next();
    return files.includes(last) ? files : [...new Set([...files, ...(await nextUntil(last))])].sort();
  };

  project.write({ '.ldk/x.yml': '', '.state/local.db': '', 'models/.a.sql.swp': '', 'out.log': '' });
  project.write({ 'node_modules/p/x.yml': '', 'models/a.sql': '2', 'models/b.sql~': '2', '.env': 'A=1' });
  renameSync(join(project.root, 'models/b.sql~'), join(project.root, 'models/b.sql'));
  project.remove('seeds/old.CSV');
  expect(await nextUntil('seeds/old.CSV')).toEqual(['.env', 'models/a.sql', 'models/b.sql', 'seeds/old.CSV']);

  project.write({ 'models/new/deep/c.sql': '1' });
  expect(await saves.next()).toEqual(['models/new/deep/c.sql']);

  const fixtures = ['csv', 'parquet', 'sql', 'tsv', 'xlsx'].map((ending) => `fixtures/c/s/t.${ending}`);
  project.write(Object.fromEntries(fixtures.map((file) => [file, '1'])));
  expect(await nextUntil('fixtures/c/s/t.xlsx')).toEqual(fixtures);

  const waiting = saves.next();
  stop.abort();
  await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
});
