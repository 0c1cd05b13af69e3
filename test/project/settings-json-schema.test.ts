import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { run } from '../../src/cli/commands/init.ts';
import { loadSettings } from '../../src/project/settings.ts';
import { settingsJsonSchema } from '../../src/project/settings-json-schema.ts';
import { folderWith } from './folder.ts';

const accepts = (schema, text) =>
  z.fromJSONSchema(JSON.parse(JSON.stringify(schema))).safeParse(parse(text)).success;

test('the starter names a schema that is there, and that accepts it', async () => {
  const root = folderWith({});
  await run({ dir: root }, {}, []);
  const settings = readFileSync(join(root, 'ldk.yaml'), 'utf8');
  const [, path] = /^# yaml-language-server: \$schema=(.+)/.exec(settings);
  expect(accepts(JSON.parse(readFileSync(join(root, path), 'utf8')), settings)).toBe(true);
});

test.each([
  ['', true],
  ['trino:', true],
  [`trino: { memory: 2Gi, workers: "{{ env_var('WORKERS', '1') }}" }`, true],
  ['check: { skip: heap }', true],
  ['runtime: podman', false],
  ['catalogs: { crm: { type: postgres, user: me } }', true],
  ['catalogs: { crm: { type: postgress } }', false],
  ['trino: { wokers: 1 }', false],
  ['trino: { port: 80 }', false],
])('the schema and ldk agree on %j', async (text, isValid) => {
  const loads = await loadSettings(folderWith({ 'ldk.yaml': text })).then(
    () => true,
    () => false,
  );
  expect([accepts(settingsJsonSchema(), text), loads]).toEqual([isValid, isValid]);
});
