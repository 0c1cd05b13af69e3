import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { openBackend } from '../../src/serve/backend.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

const SCD = 'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns (n))';

/** A project whose state file a test can save, lose and put back. */
async function projectWithState(schema: string, files: Record<string, string>) {
  const project = await useModels(schema, files);
  const { statePath } = await loadConfig(project.root);
  const copy = (name: string) => join(project.root, `${name}.saved`);
  return {
    ...project,
    statePath,
    saveState: (name: string) => copyFileSync(statePath, copy(name)),
    putStateBack: (name: string) => copyFileSync(copy(name), statePath),
  };
}

test('a view that reads something else stops a run and a server, and a plan mends it', async () => {
  const s = uniqueName('drift');
  const project = await projectWithState(s, {
    'models/base.sql': model(`${s}.base`, 'kind FULL', 'SELECT 1 AS n, 0 AS "As ""is"""'),
    'models/top.sql': model(`${s}.top`, 'kind VIEW', `SELECT n FROM ${s}.base`),
  });
  const served = () => project.lines(`SELECT base.n, top.n FROM lakehouse.${s}.base, lakehouse.${s}.top`);
  const textOf = async (schema: string, like: string) =>
    (
      await project.rows(`SELECT table_name, view_definition FROM lakehouse.information_schema.views
        WHERE table_schema = '${schema}' AND table_name LIKE '${like}'`)
    )[0];
  await project.apply(...onDay(2));
  await project.apply('dev', ...onDay(2));

  const [physical] = await textOf(`ldk__${s}`, 'top%');
  await project.rows(`CREATE OR REPLACE VIEW lakehouse.ldk__${s}.${physical} AS SELECT 7 AS n`);
  expect(await project.fail('run', ...onDay(2))).toContain('has been redefined');
  expect((await project.apply(...onDay(2))).top.change).toBe('repaired');
  expect(await served()).toEqual(['1|1']);

  const [, text] = await textOf(`${s}__dev`, 'base');
  await project.rows(`CREATE OR REPLACE VIEW lakehouse.${s}__dev.base AS ${text} WHERE false`);
  expect(await project.fail('run', 'dev', ...onDay(2))).toContain(`${s}__dev.base is missing, or reads`);
  await project.apply('dev', ...onDay(2));
  expect(await project.lines(`SELECT n FROM lakehouse.${s}__dev.base`)).toEqual(['1']);

  project.saveState('first');
  project.write({ 'models/base.sql': model(`${s}.base`, 'kind FULL', 'SELECT 2 AS n') });
  await project.apply(...onDay(2));
  project.putStateBack('first');
  project.write({ 'models/base.sql': model(`${s}.base`, 'kind FULL', 'SELECT 1 AS n, 0 AS "As ""is"""') });
  await project.apply(...onDay(2));
  expect(await served()).toEqual(['1|1']);
  const unchanged = await project.succeed('plan', '--verbose', ...onDay(2));
  expect(unchanged.stdout).toContain('No changes');
  expect(unchanged.stderr.match(/information_schema/g)).toHaveLength(2);

  await project.rows(`CREATE OR REPLACE VIEW lakehouse.${s}.base AS SELECT 9 AS n`);
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('did not make it');
  const backend = openBackend(await loadConfig(project.root), 'prod');
  const answer = backend.run((trino) => trino.query(`SELECT n FROM ${s}.base`));
  await expect(answer.finally(backend.close)).rejects.toMatchObject({
    restCode: 'STATE_UNAVAILABLE',
    details: [`lakehouse.${s}.base is missing, or reads something else`],
  });
});

test.each(['TABLE', 'VIEW'])(
  "a %s that takes a model's name during the build is left alone",
  async (type) => {
    const s = uniqueName('taken');
    const takeName = `EXECUTE IMMEDIATE 'CREATE ${type} lakehouse.${s}.late AS SELECT 9 AS n'`;
    const project = await useModels(s, {
      'models/late.sql': model(`${s}.late`, 'kind FULL', `SELECT 1 AS n;\n${takeName}`),
    });
    await project.rows(`CREATE SCHEMA lakehouse.${s}`);
    expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('did not make it');
    expect(await project.lines(`SELECT n FROM lakehouse.${s}.late`)).toEqual(['9']);
  },
);

test('an older state loads nothing twice, and a lost one hides no history', async () => {
  const s = uniqueName('lost');
  const project = await projectWithState(s, {
    'models/versions.sql': model(`${s}.versions`, SCD, `SELECT id, n FROM sources.${s}.t`),
    'models/sums.sql': model(
      `${s}.sums`,
      'kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched (WHEN MATCHED THEN UPDATE SET n = target.n + source.n))',
      `SELECT id, n FROM sources.${s}.t`,
    ),
  });
  const rows = (name: string) => project.lines(`SELECT n FROM lakehouse.${s}.${name}`);
  await project.source('t', 'id, n', '(1, 1)');
  await project.apply(...onDay(2));
  project.saveState('older');
  await project.source('t', 'id, n', '(1, 2)');
  await project.succeed('run', ...onDay(3));
  project.putStateBack('older');
  expect((await project.succeed('run', ...onDay(3))).stdout).toContain('Nothing to run');
  expect([await rows('sums'), await rows('versions')]).toEqual([['3'], ['1', '2']]);

  project.saveState('latest');
  writeFileSync(project.statePath, 'garbage');
  expect(await project.fail('plan', '--auto-apply')).toContain('The state is damaged');
  rmSync(project.statePath);
  const refusal = new RegExp(
    `${s}.versions: its history is in .*snapshot restore.*--allow-destructive-model`,
    's',
  );
  expect(await project.fail('plan', 'dev', '--auto-apply')).toMatch(refusal);
  // The warehouse knows what the table holds, whatever the files now say.
  project.write({ 'models/versions.sql': model(`${s}.versions`, 'kind FULL', 'SELECT 5 AS n') });
  expect(await project.fail('plan', '--auto-apply')).toMatch(refusal);
  expect(await rows('versions')).toEqual(['1', '2']);

  await project.apply('--allow-destructive-model', `${s}.versions`, ...onDay(3));
  expect(await rows('versions')).toEqual(['5']);
  project.putStateBack('latest');
  project.write({ 'models/versions.sql': model(`${s}.versions`, SCD, `SELECT id, n FROM sources.${s}.t`) });
  await project.apply('--allow-destructive-model', `${s}.versions`, ...onDay(3));
  expect([await rows('sums'), await rows('versions')]).toEqual([['3'], ['1', '2']]);
});

test("a deleted fixture loses its table, unless that holds someone's rows", async () => {
  const s = uniqueName('gone');
  const path = (name: string) => `fixtures/sources/${s}/${name}`;
  const project = await projectWithState(s, {
    [path('a.csv')]: 'n\n1\n',
    [path('b.sql')]: `SELECT n FROM ${s}.a`,
    [path('added.csv')]: 'n\n1\n',
    [path('replaced.csv')]: 'n\n1\n',
    'mine.csv': 'n\n5\n',
    'models/reader.sql': model(`${s}.reader`, 'kind FULL', `SELECT n FROM sources.${s}.a`),
  });
  const tables = () => project.lines(`SHOW TABLES FROM sources.${s}`);
  await project.succeed('up', '--no-models');
  project.write({ [path('a.csv')]: 'n\n2\n' });
  await project.succeed('up', ...onDay(2));
  await project.rows(`INSERT INTO sources.${s}.added VALUES 2`);
  await project.succeed('ingest', 'mine.csv', `sources.${s}.replaced`, '--mode', 'replace', '--yes');

  project.remove(path('a.csv'));
  expect(await project.fail('plan', '--explain')).toContain(`sources.${s}.a, whose fixture has been deleted`);
  expect(await project.fail('up', ...onDay(2))).toMatch(/does not exist.*b\.sql/s);

  project.remove('fixtures');
  expect(await project.fail('up', ...onDay(2))).toMatch(/added has no fixture.*does not exist.*reader\.sql/s);
  expect(await tables()).toEqual(['added', 'replaced']);
});
