import { expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';

const WINDOW = 'd BETWEEN @start_date AND @end_date';

test('what a parent loads later reaches its readers once, and asking for nothing is an error', async () => {
  const daily = (name, from, start) =>
    model(
      `passed.${name}`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d), start '2026-03-0${start}'`,
      `SELECT d, n FROM ${from} WHERE ${WINDOW}`,
    );
  const project = await useModels('passed', {
    'models/parent.sql': daily('parent', 'sources.passed.events', 2),
    'models/shown.sql': model('passed.shown', 'kind VIEW', 'SELECT d, n FROM passed.parent'),
    'models/child.sql': daily('child', 'passed.shown', 1),
    'models/total.sql': model(
      'passed.total',
      `kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id,
         when_matched (WHEN MATCHED THEN UPDATE SET n = target.n + source.n)), start '2026-03-01'`,
      `SELECT 1 AS id, sum(n) AS n FROM passed.child WHERE ${WINDOW}`,
    ),
    'models/report.sql': model('passed.report', 'kind FULL', 'SELECT n FROM passed.total'),
  });
  const events = (n) => project.source('events', 'd, n', `(DATE '2026-03-01', 1), (DATE '2026-03-02', ${n})`);
  const reported = () => project.lines('SELECT n FROM lakehouse.passed.report');
  await events(10);
  await project.apply(...onDay(3));
  project.write({ 'models/parent.sql': daily('parent', 'sources.passed.events', 1) });
  await project.apply(...onDay(3));
  expect(await reported()).toEqual(['11']);

  await events(20);
  await project.succeed('run', '--force', '--select-model', 'passed.parent', ...onDay(3));
  await project.succeed('run', ...onDay(3));
  expect(await reported()).toEqual(['21']);
  expect((await project.succeed('run', ...onDay(3))).stdout).toContain('Nothing to run');

  const february = ['--start', '2026-02-01', '--end', '2026-02-10', ...onDay(3)];
  expect(await project.fail('plan', '--auto-apply', '-r', 'passed.parent', ...february)).toMatch(
    /would load nothing.*its time is 2026-03-01 until 2026-03-03/s,
  );
  expect(await project.fail('run', ...february)).toContain('No model has any time between');
  expect(
    await project.fail('run', '--select-model', 'passed.child', '--no-auto-upstream', ...onDay(4)),
  ).toContain('waits for its upstream');
});
