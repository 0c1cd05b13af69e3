import { expect, test } from 'vitest';
import { silentProgress } from '../../src/core/progress.ts';
import { slowStatementNote } from '../../src/engine/apply/slow-statement.ts';
import { model, useModels } from '../support/models.ts';
import { sharedCluster, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

test('after `ldk use`, a plan stays in dev and loads the fixtures that changed', async () => {
  const s = uniqueName('day');
  const [a, b] = [`fixtures/sources/${s}/a.csv`, `fixtures/sources/${s}/b.sql`];
  const project = await useModels(s, {
    [a]: 'n\n1\n',
    'models/copy.sql': model(`${s}.copy`, 'kind FULL', `SELECT n FROM sources.${s}.a`),
  });
  const rows = (suffix) => project.lines(`SELECT n FROM lakehouse.${s}${suffix}.copy`);
  await project.apply();
  await project.succeed('use', 'dev');
  project.write({ [a]: 'n\n2\n' });
  expect((await project.succeed('plan', '--explain')).stderr).toContain('leaves out 1 changed fixture');
  expect(await project.lines(`SELECT n FROM sources.${s}.a`)).toEqual(['1']);
  expect((await project.succeed('plan', '--auto-apply')).stderr).toContain('Using dev');
  expect([await rows(''), await rows('__dev')]).toEqual([['1'], ['2']]);
  expect((await project.succeed('plan', '--verbose')).stderr).not.toMatch(/table_comments|Fixtures/);
  if (!THOROUGH) return;

  // One is loaded before the other fails, and then both edits are undone.
  project.write({ [a]: 'n\n3\n', [b]: 'SELECT nothing' });
  expect(await project.fail('plan')).toContain('b.sql');
  project.write({ [a]: 'n\n2\n' });
  project.remove(b);
  await project.apply('prod');
  expect([await rows(''), await project.lines(`SELECT n FROM sources.${s}.a`)]).toEqual([['2'], ['2']]);

  project.write({ 'fixtures/elsewhere/s/t.csv': 'n\n1\n' });
  expect(await project.fail('plan')).toMatch(/catalog elsewhere is new.*`ldk up/s);
});

test('a plan names all missing sources at once, and builds on the stubs that `check` writes', async () => {
  const s = uniqueName('stub');
  const project = await useModels(s, {
    'models/sales.sql': model(
      `${s}.sales`,
      'kind VIEW',
      `SELECT date_trunc('day', placed) AS day, upper(c.name) AS name, sum(o.net) AS net, max(cardinality(o.tags)) AS tags
FROM sources.${s}.orders o JOIN sources.${s}.customers c USING (customer_id) WHERE o.size.width > 0 GROUP BY 1, 2`,
    ),
  });
  expect(await project.fail('plan', '--yes')).toMatch(
    /2 tables that do not exist.*orders.*net.*customers.*name/s,
  );
  await project.ldk('check', '--no-live', '--stub-sources');
  await project.apply();
  expect(await project.rows(`SELECT * FROM lakehouse.${s}.sales`)).toEqual([]);
});

test("a failed build, and a slow one, lead to the query's page", async () => {
  const s = uniqueName('link');
  const { trino, url } = sharedCluster();
  const project = await useModels(s, {
    'models/bad.sql': model(
      `${s}.bad`,
      'kind FULL',
      'SELECT 1 / (n - 1) AS n FROM UNNEST(sequence(1, 2)) AS t (n)',
    ),
  });
  const stderr = await project.fail('plan', '--auto-apply');
  const [, id] = /DIVISION_BY_ZERO, query (\w+)/.exec(stderr);
  expect(stderr).toContain(`${url}/ui/query.html?${id}\n`);

  const notes = [];
  const progress = { ...silentProgress, note: (line) => notes.push(line) };
  await trino.withSession({ onReply: slowStatementNote(progress, 'quick', 600_000) }).query('SELECT 1');
  await trino
    .withSession({ onReply: slowStatementNote(progress, 'slow', 1) })
    .query('SELECT count(*) FROM tpch.tiny.orders');
  expect(notes).toEqual([expect.stringMatching(/^slow .* query (\w+):\n.*\/ui\/query\.html\?\1$/)]);
});
