import { expect, onTestFinished, test, vi } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

test('up --watch applies each save, and a broken one leaves the last good data', async () => {
  const schema = uniqueName('watch');
  const audits =
    'audits (not_null(columns := id), accepted_range(column := id, max_v := 100, blocking := false))';
  const fruit = (query) => ({ 'models/fruit.sql': model(`${schema}.fruit`, `kind FULL, ${audits}`, query) });
  const project = await useModels(schema, fruit("SELECT 1 AS id, 'apple' AS name"));
  const served = () => project.lines(`SELECT * FROM lakehouse.${schema}.fruit`);

  const watcher = project.spawn('up', '--watch', '--verbose');
  onTestFinished(() => void watcher.kill('SIGKILL'));
  let output = '';
  for (const stream of [watcher.stdout, watcher.stderr]) stream.on('data', (text) => (output += text));
  const afterSaving = async (files) => {
    output = '';
    project.write(files);
    await vi.waitFor(() => expect(output).toContain('Watching for saves'), { timeout: 90_000 });
    return output;
  };
  expect(await afterSaving({})).toContain('1 model is up to date');

  const edited = await afterSaving({ ...fruit("SELECT 500 AS id, 'pear' AS name"), 'notes.md': 'unread' });
  expect(edited).toContain('── models/fruit.sql\n');
  expect(edited).toMatch(/500 .* pear/);
  expect(edited).toMatch(/! .*audit accepted_range/);
  expect(edited).not.toContain('system.runtime.nodes');
  expect(edited.match(/information_schema.tables/g)).toHaveLength(1);

  expect(await afterSaving(fruit('SELECT missing AS id'))).toMatch(/missing[\s\S]*models\/fruit.sql:5/);
  const blocked = await afterSaving(fruit("SELECT CAST(NULL AS integer) AS id, 'rotten' AS name"));
  expect(blocked).toMatch(/not_null[\s\S]*rotten[\s\S]*last good data/);
  // The round before it failed, perhaps for a reason in the cluster.
  expect(blocked).toContain('system.runtime.nodes');
  expect(await served()).toEqual(['500|pear']);

  // Between saves it holds no lock.
  await project.succeed('rollback', '--yes');
  expect(await served()).toEqual(['1|apple']);
  watcher.kill('SIGINT');
  expect((await watcher).exitCode).toBe(130);
});
