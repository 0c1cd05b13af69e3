import { expect, test } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { defaultConfig, uniqueName } from '../support/shared-cluster.ts';

test('views follow the settings from the next plan on, and none is left behind', async () => {
  const s = uniqueName('naming');
  const config = defaultConfig();
  const settings = (text) => ({ 'config.yaml': `${config}${text}\n` });
  const giving = (n) => ({ 'models/m.sql': model(`${s}.m`, 'kind VIEW', `SELECT ${n} AS n`) });
  const project = await useModels(s, { ...giving(1), ...settings('environment_suffix_target: table') });
  const views = () =>
    project.lines(
      ['lakehouse', 'sources']
        .map(
          (catalog) => `SELECT table_catalog, table_name FROM ${catalog}.information_schema.views
            WHERE contains(ARRAY['${s}', '${s}__dev'], table_schema)`,
        )
        .join(' UNION ALL '),
    );
  await project.apply();
  project.write(giving(2));
  await project.apply('dev');
  expect(await views()).toEqual(['lakehouse|m', 'lakehouse|m__dev']);

  project.write(settings('environment_catalog_mapping: { pro: sources }'));
  expect((await project.succeed('plan', '--auto-apply')).stdout).toContain(`moves to sources.${s}.m`);
  expect(await views()).toEqual(['lakehouse|m__dev', 'sources|m']);
  await project.succeed('rollback', '--yes');
  expect(await project.lines(`SELECT n FROM sources.${s}.m`)).toEqual(['1']);

  // Dev has not been planned since the change, so its view is still where it was.
  await project.succeed('janitor', '--environment', 'dev', '--yes');
  expect(await views()).toEqual(['sources|m']);
  expect(await project.lines(`SHOW SCHEMAS FROM lakehouse LIKE '${s}'`)).toEqual([s]);
});

test('removing a mapping leaves nothing in its catalog', async () => {
  const s = uniqueName('unmapped');
  const config = defaultConfig();
  const project = await useModels(s, {
    'config.yaml': `${config}environment_catalog_mapping: { dev: sources }`,
    'models/m.sql': model(`${s}.m`, 'kind VIEW', 'SELECT 1 AS n'),
  });
  await project.apply('dev');
  project.write({ 'config.yaml': config });
  await project.apply('dev');
  expect(await project.lines(`SHOW SCHEMAS FROM sources LIKE '${s}__dev'`)).toEqual([]);
  expect(await project.lines(`SELECT n FROM lakehouse.${s}__dev.m`)).toEqual(['1']);
});

test('a view with no place of its own is refused before anything is built', async () => {
  const s = uniqueName('placeless');
  const config = defaultConfig();
  const project = await useModels(s, {
    'config.yaml': `${config}environment_suffix_target: catalog`,
    'models/a.sql': model(`${s}.m`, 'kind VIEW', 'SELECT 1 AS n'),
    'models/b.sql': model(`sources.${s}.m`, 'kind VIEW', 'SELECT 2 AS n'),
  });
  expect(await project.fail('plan', 'dev', '--explain')).toContain('__dev, which Trino does not have');
  project.write({ 'config.yaml': `${config}environment_catalog_mapping: { prod: sources }` });
  expect(await project.fail('plan', '--explain')).toContain(`sources.${s}.m would be the view of`);
});
