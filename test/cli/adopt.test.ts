import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../../src/cli/commands/init.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { scratchProject } from '../support/scratch-project.ts';

const ERP = 'connector.name=postgresql\nconnection-password=hush\n';
const ENTRY = 'erp: { file: "trino/coordinator/etc/catalog/erp.properties" }';
const BY_HAND = {
  'config.yaml': '',
  'trino/coordinator/etc/catalog/erp.properties': ERP,
  'trino/coordinator/etc/catalog/lakehouse.properties': 'connector.name=iceberg\n',
  'trino/coordinator/etc/catalog/notes.properties': 'colour=red\n',
  'trino/coordinator/etc/config.properties': 'coordinator=true\n',
  'trino/worker/etc/catalog/erp.properties': ERP,
};

async function init(yes, options, files = {}) {
  const { root } = scratchProject({ ...BY_HAND, ...files });
  const notes = [];
  const progress = { ...silentProgress, note: (note) => notes.push(note) };
  await run({ dir: root, interactive: false, yes, progress }, { catalogs: 'none', ...options }, []);
  const { catalogs } = await loadSettings(root);
  return { catalogs, said: notes.join('\n'), text: readFileSync(join(root, 'ldk.yaml'), 'utf8') };
}

test.each([
  [true, {}],
  [false, { adopt: true }],
])("with yes: %s and %j, hand-written catalogs are adopted, but not the models'", async (yes, options) => {
  const { catalogs, said, text } = await init(yes, options);
  expect(catalogs).toMatchObject([{ catalog: { name: 'erp', writable: false }, problem: undefined }]);
  expect(text).toContain(ENTRY);
  expect(text).not.toContain('hush');
  expect(said).toContain('lakehouse.properties is not adopted');
});

test.each([
  ['nobody can be asked', false, {}],
  ['ldk.yaml exists', true, { 'ldk.yaml': '' }],
])('they are only shown when %s', async (_, yes, files) => {
  const { catalogs, said } = await init(yes, {}, files);
  expect(catalogs).toEqual([]);
  expect(said).toContain(ENTRY);
});

test('--no-adopt leaves them alone', async () => {
  expect(await init(true, { adopt: false })).toMatchObject({ catalogs: [], said: '' });
});
