import { beforeAll, expect, test, vi } from 'vitest';
import { libraryLayer } from '../semantic/sql/library.ts';
import { serveLayer } from '../support/library-tables.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';

const schema = uniqueName('mysql');
const layer = libraryLayer('memory', schema);

const LOANS = String.raw`SELECT id, member_id, CAST(title AS varchar) title, CAST(fee AS decimal(20,2)) fee, late, lent_at, due FROM (VALUES
  (9007199254740993, 1, 'Émile 😀', 123456789012345678.01, true, TIMESTAMP '2026-03-31 23:30:00.000001', DATE '2026-04-14'),
  (2, 1, '100% \ true', 4.50, false, TIMESTAMP '2026-03-31 00:00:00.000000', DATE '2026-04-01'),
  (3, 2, 'emma', 6.00, true, TIMESTAMP '2026-03-01 00:00:00.000000', DATE '2026-03-15'),
  (4, 9, 'Emma', 0.00, NULL, TIMESTAMP '2026-02-28 12:00:00.000000', NULL),
  (5, NULL, NULL, NULL, NULL, NULL, NULL)
) AS t (id, member_id, title, fee, late, lent_at, due)`;

beforeAll(async () => {
  const trino = sharedTrino().withSession({ catalog: 'memory', schema });
  await trino.query(`CREATE SCHEMA memory.${schema}`);
  await trino.query(`CREATE VIEW loans AS ${LOANS}`);
  await trino.query("CREATE VIEW members AS SELECT * FROM (VALUES (1, 'Bath'), (2, 'York')) AS t (id, town)");
});

const serve = (served = layer) => serveLayer(served, { token: 'open sesame' });

test('the mariadb client gets right totals over a join, in its own time zone', async () => {
  const { mariadb } = await serve();
  const { stdout, stderr } = await mariadb(`
    SELECT members.town, MEASURE(fees), MEASURE(members.count) AS people FROM loans CROSS JOIN members
    WHERE paid IS TRUE GROUP BY 1 HAVING MEASURE(fees) > 5 ORDER BY 1;
    SET time_zone = '+02:00', sql_select_limit = 1;
    SELECT title, lent_at FROM loans WHERE title LIKE '%😀';
    SELECT DATE_TRUNC('month', ts), MEASURE(measure) FROM weekly_fees GROUP BY 1 ORDER BY 1 DESC;`);
  expect(stderr).toBe('');
  expect(stdout.replaceAll('\t', '|').split('\n')).toEqual([
    ...['town|fees|people', 'Bath|123456789012345682.51|1', 'York|6.00|1'],
    ...['title|lent_at', 'Émile 😀|2026-04-01 01:30:00.000001'],
    ...['ts_month|measure', '2026-04-01 00:00:00.000000|123456789012345678.01'],
  ]);
});

test.each(['query', 'execute'])("mysql2's %s gets exact values and types", async (method) => {
  const client = await (await serve()).mysql2({ rowsAsArray: true });
  const [rows, fields] = await client[method](
    'SELECT * FROM loans WHERE id >= ? ORDER BY id DESC LIMIT ?',
    [5, 2],
  );
  expect(rows).toEqual([
    [
      '9007199254740993',
      1,
      'Émile 😀',
      '123456789012345678.01',
      1,
      '2026-03-31 23:30:00.000001',
      '2026-04-14',
    ],
    ['5', null, null, null, null, null, null],
  ]);
  expect(fields.map(({ columnType, decimals }) => `${columnType}.${decimals}`).join(' ')).toBe(
    '8.0 3.0 253.0 246.2 1.0 12.6 10.0',
  );
});

test('conditions keep the rows that SQL keeps', async () => {
  const client = await (await serve()).mysql2({ rowsAsArray: true });
  const kept = {
    "title <> 'emma' AND member_id NOT IN (1)": '4',
    'NOT (late OR fee > 5)': '2',
    "title LIKE 'e_ma'": '3',
    "title NOT ILIKE 'EMMA' AND title NOT LIKE '%\\% \\\\\\\\ %'": '9007199254740993',
    "lent_at BETWEEN '2026-03-01' AND '2026-03-31'": '2,3',
    "due < '2026-03-15 00:00:01' OR id = 9007199254740992": '3',
  };
  for (const [condition, ids] of Object.entries(kept)) {
    const [rows] = await client.query(`SELECT id FROM loans WHERE ${condition} ORDER BY 1`);
    expect(String(rows), condition).toBe(ids);
  }
});

test('a client that leaves cancels its query on Trino', async () => {
  const trino = sharedTrino();
  const endless = 'SELECT orderkey AS id, totalprice AS fee FROM tpch.sf1000.orders';
  await trino.query(`CREATE VIEW memory.${schema}.endless AS ${endless}`);
  const [loans] = layer.models;
  const models = [{ ...loans, table: { ...loans.table, table: 'endless' }, joins: [] }];
  const client = await (await serve({ models, metrics: [] })).mysql2();
  const outcome = async () => {
    const own = `source = '${schema}' AND query LIKE '%endless%'`;
    return String(
      (await trino.query(`SELECT coalesce(error_code, 'none') FROM system.runtime.queries WHERE ${own}`))
        .rows,
    );
  };
  client.query('SELECT MEASURE(fees) FROM loans').catch(() => {});
  await vi.waitFor(async () => expect(await outcome()).toBe('none'), 30_000);
  client.destroy();
  await vi.waitFor(async () => expect(await outcome()).toBe('USER_CANCELED'), 30_000);
});
