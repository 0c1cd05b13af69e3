import { expect, test } from 'vitest';
import { start } from '../../src/workflows/library/index.ts';
import { model, onDay, useModels } from '../support/models.ts';

test('a dev plan names what prod will refuse, and `up` publishes its edits only when told to', async () => {
  const files = (columns) => ({
    'models/a.sql': model(
      'previewed.people',
      'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns *)',
      `SELECT ${columns}`,
    ),
  });
  const project = await useModels('previewed', files('1 AS id, 2 AS age'));
  const inProd = () =>
    project.lines('SELECT * FROM lakehouse.previewed.people').then(([row]) => row.split('|'));
  await project.apply(...onDay(2));
  project.write(files('1 AS id'));
  const { stdout } = await project.succeed('plan', 'dev', '--auto-apply', ...onDay(2));
  expect(stdout).toMatch(/prod will refuse.*column age is dropped.*--allow-destructive-model/s);
  const again = await project.succeed('plan', 'dev', '--json', ...onDay(2));
  expect(JSON.parse(again.stdout).refusedInProd).toMatchObject([{ what: 'column age is dropped' }]);

  const allowed = ['--allow-destructive-model', 'previewed.people', ...onDay(2)];
  const stopped = await project.ldk('up', ...allowed);
  expect(stopped.exitCode).toBe(2);
  expect(stopped.stderr).toMatch(/planned only in dev.*`ldk plan prod`.*`ldk use dev`/s);
  await expect(start({ dir: project.root })).rejects.toMatchObject({
    message: expect.stringContaining('planned only in dev'),
    fix: expect.stringContaining('`models: false`'),
  });
  expect(await inProd()).toHaveLength(4);
  await project.succeed('up', '--yes', ...allowed);
  expect(await inProd()).toHaveLength(3);

  project.write({
    'models/b.sql': model('previewed.lost', 'kind FULL', 'SELECT x FROM sources.previewed.none'),
  });
  expect(await project.fail('plan', 'dev')).toContain('`ldk up --no-models --stub-sources`');
});
