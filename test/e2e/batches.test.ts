import { expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

const START = "start '2026-03-01'";

/** The name of the one table in the schema that holds models' tables, for a `$` suffix. */
async function physical(project, schema, name, suffix) {
  const [table] = await project.lines(`SHOW TABLES FROM ${schema.replace('.', '.ldk__')} LIKE '${name}%'`);
  return `${schema.replace('.', '.ldk__')}."${table}$${suffix}"`;
}

test('rows with no time are counted once, in the results of plan and run', async () => {
  const schema = uniqueName('untimed');
  const timeRange = (name, column) =>
    model(
      `${schema}.${name}`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column ${column}, batch_size 1), ${START}, audits (not_null(columns := ${name}))`,
      `SELECT * FROM (VALUES (DATE '2026-03-01', '2026-03-01 10:00', 20260301), (NULL, '03/02/2026', 1772323200),
         (NULL, NULL, 20260302), (DATE '2027-01-01', '2026-3-2', 20270101)) t (d, text, n)`,
    );
  const project = await useModels(schema, {
    'models/a.sql': timeRange('d', 'd'),
    'models/b.sql': timeRange('text', 'text'),
    'models/c.sql': timeRange('n', "(n, '%Y%m%d')"),
  });
  const { untimedRows } = JSON.parse(
    (await project.succeed('plan', '--auto-apply', '--json', ...onDay(3))).stdout,
  );
  expect(untimedRows.map((each) => `${each.model.split('.')[2]} ${each.rows}`).sort()).toEqual([
    'd 2',
    'n 1',
    'text 3',
  ]);
  expect((await project.succeed('run', '--select-model', `${schema}.d`, ...onDay(4))).stdout).toContain(
    `Left out of lakehouse.${schema}.d: 2 rows`,
  );
  expect(await project.lines(`SELECT text FROM lakehouse.${schema}.d`)).toEqual(['2026-03-01 10:00']);
});

test('hundreds of partitions are one commit, and more than the heap holds are refused', async () => {
  const schema = uniqueName('many');
  const numbers = (last, more = '') => ({
    'models/a.sql': model(
      `${schema}.a`,
      'kind FULL, partitioned_by (n)',
      `SELECT n${more} FROM UNNEST(sequence(1, ${last})) t (n)`,
    ),
  });
  const project = await useModels(schema, numbers(450));
  await project.apply(...onDay(2));
  const snapshots = await physical(project, `lakehouse.${schema}`, 'a', 'snapshots');
  expect(await project.lines(`SELECT summary['changed-partition-count'] FROM ${snapshots}`)).toEqual(['450']);
  expect((await project.ldk('check')).stdout).toMatch(
    /has 450 partitions, and a writer in production takes at most 100/,
  );

  project.write(numbers(4000, Array.from({ length: 40 }, (_, index) => `, n AS c${index}`).join('')));
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toMatch(
    /partitioned by n[\s\S]*trino.memory/,
  );
});

test('the heap also limits partitioning by physical_properties, and loads into a partitioned table', async () => {
  const schema = uniqueName('wide');
  const cells = Array.from({ length: 40 }, (_, index) => `, n AS c${index}`).join('');
  const wide = `SELECT n AS "the id"${cells} FROM UNNEST(sequence(1, 4000)) t (n)`;
  const partitioning = `partitioning = ARRAY['truncate("the id", 2)', 'bucket(c1, 2)']`;
  const project = await useModels(schema, {
    'models/a.sql': model(`${schema}.a`, `kind FULL, physical_properties (${partitioning})`, wide),
    'ids.csv': `the id,c1\n${Array.from({ length: 4000 }, (_, n) => `${n},${n}`).join('\n')}`,
    'one.csv': 'the id\n1',
  });
  const refusal = /partitioned by truncate\(the id, 2\), bucket\(c1, 2\)[\s\S]*trino.memory/;
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toMatch(refusal);

  const [table, source] = ['t', 'v'].map((name) => `sources.${schema}.${name}`);
  await project.rows(`CREATE TABLE ${table} WITH (${partitioning}) AS ${wide} WITH NO DATA`);
  await project.rows(`CREATE VIEW ${source} AS ${wide}`);
  expect(await project.fail('ingest', 'ids.csv', table)).toMatch(refusal);
  expect(await project.fail('scd1', source, table)).toMatch(refusal);
  await project.succeed('ingest', 'one.csv', table);
  expect(await project.lines(`SELECT count(*) FROM ${table}`)).toEqual(['1']);
});

test("past a catalog's limit, a time range is loaded in smaller batches, and another kind names the setting", async () => {
  const schema = uniqueName('narrow');
  const days = `SELECT d, date_diff('day', @start_date, @end_date) + 1 AS length FROM UNNEST(sequence(@start_date, @end_date)) t (d)`;
  // The limit of 2 is each writer's. With one on each of at most two workers, six days are too many.
  const oneWriter = 'session_properties (task_max_writer_count = 1)';
  const edit = (query) => ({
    'models/a.sql': model(
      `narrow.${schema}.a`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d, forward_only true), ${START}, audits (accepted_range(column := day(d), max_v := 7)), ${oneWriter}`,
      query,
    ),
  });
  const project = await useModels(schema, edit(days));
  await project.apply(...onDay(2));
  // The window has a day that fails the audit, so none of it is written.
  expect(await project.fail('run', ...onDay(10))).toMatch(/accepted_range/);
  await project.succeed('run', ...onDay(8));
  expect(await project.lines(`SELECT day(d), length FROM narrow.${schema}.a`)).toEqual([
    '1|1',
    '2|2',
    '3|2',
    '4|2',
    '5|2',
    '6|2',
    '7|2',
  ]);
  expect((await project.succeed('run', ...onDay(8))).stdout).toMatch(/Nothing to run/);

  // A copy of the history has more partitions than any one batch had.
  project.write(edit(`SELECT *, 1 AS more FROM (${days})`));
  await project.apply('dev', ...onDay(8));
  expect(await project.lines(`SELECT day(d) FROM narrow.${schema}__dev.a`)).toEqual([
    '1',
    '2',
    '3',
    '4',
    '5',
    '6',
    '7',
  ]);

  project.write({
    'models/b.sql': model(
      `narrow.${schema}.b`,
      'kind FULL, partitioned_by (n)',
      'SELECT n FROM UNNEST(sequence(1, 200)) t (n)',
    ),
  });
  expect(await project.fail('plan', '--auto-apply', ...onDay(8))).toMatch(
    /more than the 2 partitions[\s\S]*iceberg.max-partitions-per-writer/,
  );
});

test('a partitioned table is audited after its post-statements, and gets their effect in one commit', async () => {
  const schema = uniqueName('after');
  const project = await useModels(schema, {
    'models/a.sql': `${model(
      `${schema}.a`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d), ${START}, partitioned_by (d, bucket(tag, 2)), audits (not_null(columns := n))`,
      "SELECT @start_date AS d, nullif(day(@start_date), 3) AS n, MAP(ARRAY[1], ARRAY[2]) AS m, 'x' AS tag;",
    )}
      UPDATE @this_model SET n = IF(day(d) = 4, NULL, coalesce(n, 30)) WHERE d = @start_date;
      DELETE FROM @this_model WHERE d < @start_date - INTERVAL '1' DAY;
      ALTER TABLE @this_model EXECUTE optimize WHERE d = DATE '2020-01-01';`,
  });
  const read = () => project.lines(`SELECT day(d), n FROM lakehouse.${schema}.a`);
  await project.apply(...onDay(2));
  await project.succeed('run', ...onDay(3));
  const snapshots = await physical(project, `lakehouse.${schema}`, 'a', 'snapshots');
  const commits = async () =>
    (await project.rows(`SELECT 1 FROM ${snapshots} WHERE operation <> 'replace'`)).length;
  const before = await commits();
  await project.succeed('run', ...onDay(4));
  expect([await read(), await commits()]).toEqual([['2|2', '3|30'], before + 1]);
  expect(await project.fail('run', ...onDay(5))).toMatch(/not_null/);
  expect(await read()).toEqual(['2|2', '3|30']);
});
