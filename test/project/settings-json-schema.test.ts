import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../src/cli/commands/init.ts';
import { writeSettingsSchema } from '../../src/project/settings/json-schema.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { folderWith } from './folder.ts';

const accepts = (schemaPath, text) =>
  new Ajv({ strict: false }).validate(JSON.parse(readFileSync(schemaPath, 'utf8')), parse(text));

test('the starter names a schema that is there, and that accepts it', async () => {
  const root = folderWith({});
  await run({ dir: root }, {}, []);
  const settings = readFileSync(join(root, 'ldk.yaml'), 'utf8');
  const [, path] = /^# yaml-language-server: \$schema=(.+)/.exec(settings);
  expect(accepts(join(root, path), settings)).toBe(true);
});

test.each([
  ['', true],
  ['trino:', true],
  [`trino: { memory: 2Gi, workers: "{{ env_var('WORKERS', '1') }}" }`, true],
  ['check: { skip: heap }', true],
  ['runtime: podman', false],
  ['catalogs: { crm: { type: postgres, user: me } }', true],
  ['catalogs: { crm: { type: postgress } }', false],
  ['catalogs: { crm: { type: postgresql, host: h, database: d, user: me, writable: true } }', true],
  ['catalogs: { crm: { type: postgresql, hots: h } }', false],
  ['catalogs: { crm: { type: mysql, host: h, user: me, account: a } }', false],
  ['catalogs: { crm: { type: delta, metastore: "thrift://h", abfss: { access_key: k } } }', true],
  ['catalogs: { crm: { type: delta, metastore: "thrift://h", abfss: { acces_key: k } } }', false],
  ['catalogs: { crm: { type: tpch, writable: true } }', false],
  ['catalogs: { crm: { file: a.properties, properties: { a.b: 1 } } }', true],
  ['catalogs: { crm: { file: a.properties, host: h } }', false],
  ['trino: { wokers: 1 }', false],
  ['trino: { port: 80 }', false],
])('the schema and ldk agree on %j', async (text, isValid) => {
  const root = folderWith({ 'ldk.yaml': text });
  writeSettingsSchema(join(root, 'schema.json'));
  const loads = await loadSettings(root).then(
    () => true,
    () => false,
  );
  expect([accepts(join(root, 'schema.json'), text), loads]).toEqual([isValid, isValid]);
});
