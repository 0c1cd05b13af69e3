import { expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

test('plan, check, run and a restatement all refuse a filter that would lose rows, and no row goes', async () => {
  const schema = uniqueName('windows');
  const project = await useModels(schema, {
    'models/seen.sql': model(
      `${schema}.seen`,
      "kind INCREMENTAL_BY_TIME_RANGE (time_column day), start '2026-03-01'",
      `SELECT date(at) AS day FROM sources.${schema}.events\nWHERE at BETWEEN @start_date AND @end_date`,
    ),
  });
  await project.source('events', 'at', "DATE '2026-03-01', DATE '2026-03-02'");
  await project.apply(...onDay(3));

  // The same filter is wrong once the source, which nothing declares, holds times.
  await project.source('events', 'at', "TIMESTAMP '2026-03-01 15:00:00', TIMESTAMP '2026-03-03 15:00:00'");
  const restate = ['--restate-model', `${schema}.seen`, '--start', '2026-03-01', '--end', '2026-03-01'];
  const fix = 'Write at BETWEEN @start_dt AND @end_dt.';
  for (const command of [
    ['plan', '--auto-apply', ...restate, ...onDay(3)],
    ['run', ...onDay(4)],
  ]) {
    const said = await project.fail(...command);
    for (const part of ['models/seen.sql:6', 'a row with at = 2025-12-30 12:00:00', fix])
      expect(said).toContain(part);
  }
  const { results } = JSON.parse((await project.ldk('check', '--json')).stdout);
  expect(results.filter(({ rule }) => rule === 'window-filter')).toMatchObject([{ status: 'fail', fix }]);
  expect(await project.lines(`TABLE lakehouse.${schema}.seen`)).toEqual(['2026-03-01', '2026-03-02']);
});

test('text from a parent that the same plan builds is judged before it is read', async () => {
  const schema = uniqueName('windows');
  const project = await useModels(schema, {
    'models/raw.sql': model(`${schema}.raw`, 'kind FULL', "SELECT '2026-03-01 15:00:00' AS at"),
    'models/seen.sql': model(
      `${schema}.seen`,
      "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key at), start '2026-03-01'",
      `SELECT at FROM ${schema}.raw WHERE at BETWEEN @start_ds AND @end_ds`,
    ),
  });
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('BETWEEN @start_ts AND @end_ts');
});
