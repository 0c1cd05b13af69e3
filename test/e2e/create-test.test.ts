import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { sharedRows, uniqueName, useProject } from '../support/shared-cluster.ts';

const schema = uniqueName('created');
const [orders, people] = ['orders', 'people'].map((table) => `memory.${schema}.${table}`);
const QUERIES = {
  joined: [
    "kind INCREMENTAL_BY_TIME_RANGE (time_column placed), start '2026-03-01'",
    `SELECT o.placed, o.amount, p.name, p.extra, uuid() AS token FROM ${orders} o JOIN ${schema}.known p ON p.id = o.person
WHERE o.placed BETWEEN @start_date AND @end_date AND o.id % 50 = 7`,
  ],
  busy: ['kind FULL', `SELECT person, count(*) AS n FROM ${orders} GROUP BY 1 HAVING count(*) > 4`],
  tied: ['kind FULL', `SELECT id, 1 AS place FROM ${orders} ORDER BY place`],
  lucky: ['kind FULL', `SELECT id FROM ${orders} WHERE random() < 0.5`],
  never: ['kind FULL', `SELECT count(*) AS n FROM ${people} WHERE false`],
};

let project: ReturnType<typeof withModelCommands>;
beforeAll(async () => {
  await sharedRows(`CREATE SCHEMA memory.${schema}`);
  await sharedRows(`CREATE TABLE ${orders} AS SELECT n AS id, n * 7 % 100 AS person, DECIMAL '12345678901234567.10' AS amount,
    date_add('day', n / 250, DATE '2026-03-01') AS placed, 'unread' AS other FROM UNNEST(sequence(0, 499)) t (n)`);
  await sharedRows(`CREATE TABLE ${people} AS SELECT n AS id, U&'no: "\\0085" #' || chr(10) AS name,
    CAST(ROW(ARRAY['007', 'null', NULL], MAP(ARRAY[1], ARRAY[nan()]), X'00') AS ROW(a ARRAY(varchar), m MAP(integer, double), b varbinary)) AS extra
    FROM UNNEST(sequence(0, 99)) t (n)`);
  project = withModelCommands(
    useProject({ 'models/known.sql': model(`${schema}.known`, 'kind VIEW', `SELECT * FROM ${people}`) }),
  );
  await project.apply(...onDay(3));
  for (const [name, [header, query]] of Object.entries(QUERIES))
    project.write({ [`models/${name}.sql`]: model(`${schema}.${name}`, header, query) });
});

async function create(name: string) {
  const created = JSON.parse(
    (await project.succeed('test', '--create', `${schema}.${name}`, '--json')).stdout,
  );
  return { ...created, ...parse(readFileSync(join(project.root, created.file), 'utf8'))[created.name] };
}

test('a created test has few rows that give output, passes, and fails once the model changes', async () => {
  project.write({ 'tests/test_joined.yaml': '# mine\n' });
  const [joined, busy, tied] = [await create('joined'), await create('busy'), await create('tied')];
  expect(readFileSync(join(project.root, 'tests/test_joined.yaml'), 'utf8')).toBe('# mine\n');
  expect(joined).toMatchObject({
    file: 'tests/test_joined_2.yaml',
    vars: { start: '2026-03-02' },
    outputRows: 3,
    omitted: ['token'],
  });
  expect(Object.keys(joined.inputs[orders].columns)).toEqual(['id', 'person', 'amount', 'placed']);
  expect([busy.inputRows, busy.outputs.query, tied.outputRows]).toEqual([5, [{ person: 0, n: 5 }], 1]);
  project.write({
    'models/busy.sql': model(
      `${schema}.busy`,
      'kind FULL',
      QUERIES.busy[1].replace('count(*) AS', 'sum(1) + 1 AS'),
    ),
  });
  expect((await project.ldk('test')).stdout).toMatch(/✖ test_busy.*✔ test_joined_2.*2 of 3 tests passed/s);
});

test.each([
  ['lucky', 'Chance decides the rows'],
  ['never', 'found no rows of its parents'],
])('no test is written for the model %s', async (name, message) => {
  expect(await project.fail('test', '--create', `${schema}.${name}`)).toContain(message);
  expect(existsSync(join(project.root, `tests/test_${name}.yaml`))).toBe(false);
});
