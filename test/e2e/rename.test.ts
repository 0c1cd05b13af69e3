import { expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

test('a renamed model keeps its table and its history through a run and a rollback', async () => {
  const s = uniqueName('renames');
  const project = await useModels(s, {
    'models/prices.sql': model(
      `${s}.prices`,
      "kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns (price)), start '2026-03-01'",
      `SELECT id, price FROM sources.${s}.feed`,
    ),
    'models/counts.sql': model(`${s}.counts`, 'kind FULL', `SELECT count(prices.id) AS n FROM ${s}.prices`),
  });
  await project.source('feed', 'id, price', '(1, 10)');
  await project.apply(...onDay(2));
  await project.source('feed', 'id, price', '(1, 20)');
  await project.succeed('run', ...onDay(3));

  const { stdout } = await project.succeed('rename', 'prices', 'tariffs', '--yes');
  expect(stdout).toContain('models/prices.sql → models/tariffs.sql');
  for (const environment of THOROUGH ? ['dev', 'prod'] : ['prod']) {
    expect(await project.apply(environment, ...onDay(3))).toMatchObject({
      tariffs: { change: 'renamed', action: 'no rebuild' },
      counts: { change: 'metadata', action: 'no rebuild' },
    });
  }
  await project.source('feed', 'id, price', '(1, 30)');
  await project.succeed('run', ...onDay(4));
  expect(await project.lines(`SELECT price FROM lakehouse.${s}.tariffs`)).toEqual(['10', '20', '30']);

  await project.succeed('rollback', '--yes');
  expect(await project.lines(`SHOW TABLES FROM lakehouse.${s}`)).toEqual(['counts', 'prices']);
  expect(await project.lines(`SELECT price FROM lakehouse.${s}.prices`)).toEqual(['10', '20', '30']);
  expect(await project.lines(`SELECT n FROM lakehouse.${s}.counts`)).toEqual(['3']);
});
