import { expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

const START = "start '2026-03-01'";

/** SQL for a ROW with these integer fields, in this order. */
const row = (fields) =>
  `CAST(ROW(${Object.values(fields)}) AS ROW(${Object.keys(fields).map((name) => `${name} INT`)}))`;

test('ROW fields keep their values through a reordering, an addition, a drop and a rollback', async () => {
  const schema = uniqueName('fields');
  const edit = (fields) => ({
    'models/a.sql': model(
      `${schema}.boxes`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d, forward_only true), ${START}`,
      `SELECT @start_date AS d, ARRAY[MAP(ARRAY['k'], ARRAY[${row(fields)}])] AS deep, IF(false, ${row(fields)}) AS nothing`,
    ),
  });
  const project = await useModels(schema, edit({ w: 1, h: 2 }));
  const read = async (suffix = '') =>
    project.rows(`SELECT deep[1]['k'], nothing FROM lakehouse.${schema}${suffix}.boxes ORDER BY d`);
  await project.apply(...onDay(2));

  project.write(edit({ z: 30, h: 20, w: 10 }));
  await project.apply('dev', ...onDay(2));
  expect(await read('__dev')).toEqual([[{ w: 1, h: 2, z: null }, null]]);
  await project.apply(...onDay(2));
  await project.succeed('run', ...onDay(3));
  const whole = [
    [{ w: 1, h: 2, z: null }, null],
    [{ w: 10, h: 20, z: 30 }, null],
  ];
  expect(await read()).toEqual(whole);

  project.write(edit({ h: 200, z: 300 }));
  expect(await project.fail('plan', '--auto-apply', ...onDay(3))).toMatch(/column deep.w is dropped/);
  await project.apply('--allow-destructive-model', `${schema}.boxes`, ...onDay(3));
  await project.succeed('run', ...onDay(4));
  expect((await read())[1]).toEqual([{ h: 20, z: 30 }, null]);
  await project.succeed('rollback', '--yes', ...onDay(4));
  expect(await read()).toEqual([...whole, [{ w: null, h: 200, z: 300 }, null]]);
});

test('a source whose ROW fields change places changes no value, and opens no version', async () => {
  const schema = uniqueName('moved');
  const query = `SELECT id, size FROM sources.${schema}.boxes`;
  const headers = {
    versions: 'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns *)',
    declared: 'kind FULL, columns (id INT, size ROW(h BIGINT, w BIGINT))',
    viewed: 'kind VIEW',
  };
  const files = Object.entries(headers).map(([name, header]) => [
    `models/${name}.sql`,
    model(`${schema}.${name}`, header, query),
  ]);
  const project = await useModels(schema, Object.fromEntries(files));
  const sizes = (table) => project.lines(`SELECT size.w, size.h FROM lakehouse.${schema}.${table}`);
  await project.source('boxes', 'id, size', `(1, ${row({ w: 1, h: 2 })})`);
  await project.apply(...onDay(2));
  await project.source('boxes', 'id, size', `(1, ${row({ h: 2, w: 1 })})`);
  await project.succeed('run', ...onDay(3));
  for (const table of Object.keys(headers)) expect(await sizes(table), table).toEqual(['1|2']);

  await project.source('boxes', 'id, size', '(1, CAST(ROW(1.5, 2) AS ROW(w DOUBLE, h INT)))');
  await expect(sizes('viewed')).rejects.toThrow(/has changed the type of a field of size/);
});

test('an SCD backfill dates each version as daily runs do', async () => {
  const schema = uniqueName('late');
  // y is missing on the 2nd, comes back on the 3rd and changes on the 4th.
  const query = `SELECT k, p, taken FROM (VALUES ('y', 1, 1), ('z', 0, 2), ('y', 2, 3), ('y', 3, 4)) t (k, p, n),
    LATERAL (SELECT date_add('day', n, DATE '2026-02-28') AS taken) WHERE taken BETWEEN @start_date AND @end_date`;
  const scd = (name, kind, options) =>
    model(
      `${schema}.${name}`,
      `kind SCD_TYPE_2_${kind} (unique_key k, ${options}, batch_size 1, invalidate_hard_deletes true), ${START}`,
      query,
    );
  const project = await useModels(schema, {
    'models/a.sql': scd('by_time', 'BY_TIME', 'updated_at_name taken'),
    'models/b.sql': scd('by_column', 'BY_COLUMN', 'columns (p, p IN (SELECT 2)), lookback 3'),
  });
  const history = (table) =>
    project.lines(`SELECT k, p, day(valid_from), day(valid_to) FROM lakehouse.${schema}.${table}`);
  await project.apply('--end', '2026-03-03', ...onDay(20));
  await project.succeed('run', ...onDay(5));
  expect(await history('by_time')).toEqual(['y|1|1|3', 'y|2|3|4', 'y|3|4|null', 'z|0|1|4']);
  expect(await history('by_column')).toEqual(['y|1|1|3', 'y|2|4|5', 'y|3|5|null', 'z|0|3|4']);
});
