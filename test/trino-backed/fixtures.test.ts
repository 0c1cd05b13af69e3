import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTrino } from '../../src/core/trino/client.ts';
import { loadFixtures } from '../../src/engine/load/load-fixtures.ts';
import { findFixtures } from '../../src/project/fixtures.ts';
import { declare, failure, folderWith, write, writeParquet } from '../engine/load/files.ts';
import { sharedCluster, sharedRows, sharedTrino } from '../support/shared-cluster.ts';

const [exact, big, theirs] = [1, 2, 3].map(() => `fixtures_${randomBytes(4).toString('hex')}`);

const projectId = '0123abcd';

async function load(root, { onStatement, ...options } = {}) {
  const { url, user } = sharedCluster();
  const trino = createTrino({ url, user, onStatement, signal: options.signal });
  const fixtures = findFixtures(root);
  const step = { update() {} };
  return (
    await loadFixtures({ trino, root, projectId, fixtures, hostedCatalogs: ['sources'], step, ...options })
  ).loaded;
}

/** Each column of a table's only row, as [type, value]. */
async function onlyRow(table) {
  const { columns, rows } = await sharedTrino().query(`SELECT * FROM ${table}`);
  expect(rows).toHaveLength(1);
  return Object.fromEntries(columns.map(({ name, type }, index) => [name, [type, rows[0][index]]]));
}

test("a query's column loads though lower-casing makes its name longer", async () => {
  const schema = `fixtures_${randomBytes(4).toString('hex')}`;
  await load(folderWith({ [`fixtures/sources/${schema}/t.sql`]: 'SELECT 1 AS "İd"' }));
  expect(await onlyRow(`sources.${schema}.t`)).toEqual({ ['İd'.toLowerCase()]: ['integer', 1] });
});

test('each format loads its values exactly, and only a change loads again', async () => {
  const root = folderWith({
    [`fixtures/sources/${exact}/order.csv`]: `Group,zip,price,day,at,"it's ""x""",none\n9007199254740993,007,1.10,2026-01-31,2026-01-31T23:59:59.999999,"é😀'\\\n""",\n`,
    [`fixtures/sources/${exact}/declared.tsv`]:
      'extra\tN\tat\ttags\tok\n1\t12.0\t2026-01-31 10:00-05\t["a"]\tY\n',
    [`fixtures/sources/${exact}/empty.csv`]: 'a\n',
    [`fixtures/sources/${exact}/a_query.sql`]: `SELECT zip AS Code, SMALLINT '1' AS n, NULL AS none, JSON '{"a":1}' AS j FROM ${exact}."order"; -- end`,
  });
  await writeParquet(
    join(root, `fixtures/sources/${exact}/typed.parquet`),
    `SELECT 18446744073709551615::UBIGINT AS Big, 1.1::FLOAT AS r, '-inf'::DOUBLE AS d, '\\x00\\xFF'::BLOB AS b,
      TIME '01:02:03.000004' AS t, TIMESTAMPTZ '2026-01-31 10:00:00.000001+02' AS z,
      '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'::UUID AS u,
      [{'Day': DATE '2026-01-31', 'm': MAP {1: 12345678901234567890.10}}, NULL] AS nested`,
  );
  const declared = declare({
    n: 'smallint',
    at: 'timestamp with time zone',
    tags: 'array(varchar)',
    ok: 'boolean',
  });
  const columnsOf = (key) => (key.endsWith('.declared') ? declared : undefined);
  expect(await load(root, { columnsOf })).toHaveLength(5);
  expect(await onlyRow(`sources.${exact}."order"`)).toEqual({
    group: ['bigint', 9007199254740993n],
    zip: ['varchar', '007'],
    price: ['decimal(18,2)', '1.10'],
    day: ['date', '2026-01-31'],
    at: ['timestamp(6)', '2026-01-31 23:59:59.999999'],
    'it\'s "x"': ['varchar', 'é😀\'\\\n"'],
    none: ['varchar', null],
  });
  expect(await onlyRow(`sources.${exact}.declared`)).toEqual({
    n: ['integer', 12],
    at: ['timestamp(6) with time zone', '2026-01-31 15:00:00.000000 UTC'],
    tags: ['array(varchar)', ['a']],
    ok: ['boolean', true],
  });
  expect(await onlyRow(`sources.${exact}.typed`)).toEqual({
    big: ['decimal(20,0)', '18446744073709551615'],
    r: ['real', 1.1],
    d: ['double', '-Infinity'],
    b: ['varbinary', 'AP8='],
    t: ['time(6)', '01:02:03.000004'],
    z: ['timestamp(6) with time zone', '2026-01-31 08:00:00.000001 UTC'],
    u: ['uuid', '0b7e1c52-6f0a-4d3b-9c1e-5a2f8d7b4e60'],
    nested: [
      'array(row(day date, m map(integer, decimal(22,2))))',
      [{ day: '2026-01-31', m: { 1: '12345678901234567890.10' } }, null],
    ],
  });
  expect(await onlyRow(`sources.${exact}.a_query`)).toEqual({
    code: ['varchar', '007'],
    n: ['integer', 1],
    none: ['varchar', null],
    j: ['varchar', '{"a":1}'],
  });
  expect(await sharedRows(`SELECT a FROM sources.${exact}.empty`)).toEqual([]);

  const statements = [];
  expect(await load(root, { columnsOf, onStatement: (text) => statements.push(text) })).toEqual([]);
  expect(statements).toHaveLength(1);
  write(root, { [`fixtures/sources/${exact}/order.csv`]: 'zip\n008\n' });
  expect(await load(root, { columnsOf })).toEqual([`sources.${exact}.order`, `sources.${exact}.a_query`]);
  expect(await sharedRows(`SELECT code FROM sources.${exact}.a_query`)).toEqual([['008']]);
});

test('a load that is stopped or fails keeps the old rows, and leftovers are dropped', async () => {
  const path = `fixtures/sources/${big}/t.csv`;
  const root = folderWith({ [path]: 'n\n-1\n' });
  const summary = () => sharedRows(`SELECT count(*), sum(n) FROM sources.${big}.t`);
  await load(root);
  write(root, {
    [path]: `n,text\n${Array.from({ length: 1000 }, (_, n) => `${n},${'é'.repeat(1500)}\n`).join('')}`,
  });
  const stop = new AbortController();
  const onStatement = (text) => text.startsWith('INSERT') && stop.abort();
  expect((await failure(load(root, { signal: stop.signal, onStatement }))).name).toBe('AbortError');
  expect(await summary()).toEqual([[1n, -1n]]);

  await sharedRows(`CREATE TABLE sources.${big}.ldk_staging_0123456789_1_1000000000_abcdef (n bigint)`);
  await load(root);
  expect(await sharedRows(`SHOW TABLES FROM sources.${big}`)).toEqual([['t']]);

  const broken = folderWith({
    [`fixtures/sources/${big}/t.sql`]: 'SELECT 1 / n AS n FROM UNNEST(sequence(0, 1)) t(n)',
  });
  expect(await failure(load(broken))).toMatchObject({
    errorName: 'DIVISION_BY_ZERO',
    place: { file: `fixtures/sources/${big}/t.sql` },
  });
  expect(await summary()).toEqual([[1000n, 499_500n]]);
});

test("a user's table, and a catalog that ldk does not host, are never written", async () => {
  await sharedRows(`CREATE SCHEMA sources.${theirs}`);
  await sharedRows(`CREATE TABLE sources.${theirs}.t AS SELECT 7 AS n`);
  const refusal = async (path) => (await failure(load(folderWith({ [path]: 'n\n1\n' })))).message;
  expect(await refusal(`fixtures/sources/${theirs}/t.csv`)).toMatch(/ldk did not load it/);
  expect(await refusal('fixtures/memory/default/t.csv')).toMatch(/takes no fixtures/);
  expect(await sharedRows(`SELECT n FROM sources.${theirs}.t`)).toEqual([[7]]);
});
