import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { parse as parseExactly } from 'lossless-json';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { newRecord, saveRecord } from '../../src/cluster/record.ts';
import { openDuckDb } from '../../src/engine/load/duckdb.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';
import { endlessQuery, startServer } from '../support/server.ts';
import { sharedCluster, sharedTrino, uniqueName, useProject } from '../support/shared-cluster.ts';

let root: string;
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  root = useProject().root;
  server = await startServer(root);
  return server.stop;
});

const ask = (sql: string, params?: unknown[]) => server.post('statement?wait=true', { sql, params });

/** Follows the redirect, and gives a way to select from the file. */
async function fetchParquet(link: string) {
  const redirect = await server.get(link);
  expect(redirect.status).toBe(307);
  const folder = scratchProject({ 'r.parquet': (await server.get(redirect.headers.get('location'))).bytes });
  const duckDb = await openDuckDb();
  onTestFinished(duckDb.close);
  return (items: string) =>
    duckDb.connection.runAndReadAll(`SELECT ${items} FROM '${join(folder.root, 'r.parquet')}'`);
}

it('keeps every digit, in every format', async () => {
  const values = {
    big: ['-9223372036854775807', 'BIGINT', '-9223372036854775807'],
    money: [
      "DECIMAL '12345678901234567890.123456789010'",
      'DECIMAL(32,12)',
      '12345678901234567890.123456789010',
    ],
    at: ["TIMESTAMP '2026-01-31 23:59:59.999999'", 'TIMESTAMP', '2026-01-31 23:59:59.999999'],
    fine: ["TIMESTAMP '2026-01-31 23:59:59.999999999'", 'VARCHAR', '2026-01-31 23:59:59.999999999'],
    east: [
      "TIMESTAMP '2026-01-01 00:00:00.000001 +05:30'",
      'TIMESTAMP WITH TIME ZONE',
      '2025-12-31 18:30:00.000001+00',
    ],
    paris: [
      "TIMESTAMP '2026-07-01 00:00:00 Europe/Paris'",
      'TIMESTAMP WITH TIME ZONE',
      '2026-06-30 22:00:00+00',
    ],
    day: ["DATE '2026-01-01'", 'DATE', '2026-01-01'],
    'a "b", c': ["'no'", 'VARCHAR', 'no'],
    code: ["'007'", 'VARCHAR', '007'],
    empty: ["''", 'VARCHAR', ''],
    nothing: ['CAST(NULL AS integer)', 'INTEGER', null],
    huge: ['infinity()', 'DOUBLE', 'inf'],
    bytes: ["X'4142'", 'BLOB', 'AB'],
    list: ['ARRAY[9007199254740993]', 'VARCHAR', '[9007199254740993]'],
  };
  const items = Object.entries(values).map(([name, [sql]]) => `${sql} AS "${name.replaceAll('"', '""')}"`);
  const submitted = await server.post('statement', {
    sql: `SELECT ${items.join(', ')}`,
    params: {},
    meta: { by: 'me' },
  });
  const link = submitted.json._links.result.href;
  const { rows } = await sharedTrino().query(submitted.json.sql);

  const json = await server.get(link);
  const exact = (digits: string) => (digits.length > 15 ? BigInt(digits) : Number(digits));
  expect(parseExactly(json.text, null, exact)).toMatchObject({
    cols: Object.keys(values),
    rows,
    row_count: 1,
  });
  const yaml = await server.get(link, { accept: 'text/html, application/yaml' });
  for (const version of ['1.1', '1.2'])
    expect(parseYaml(yaml.text, { intAsBigInt: true, version }).rows).toEqual(rows);
  expect((await server.get(`${link}?format=csv&columns=money,big,empty,nothing,list`)).text).toBe(
    'money,big,empty,nothing,list\n12345678901234567890.123456789010,-9223372036854775807,"",,[9007199254740993]\n',
  );

  const read = await fetchParquet(`${link}?format=parquet`);
  expect((await read('*')).columnNames()).toEqual(Object.keys(values));
  expect((await read('typeof(COLUMNS(*))')).getRows()).toEqual([
    Object.values(values).map(([, type]) => type),
  ]);
  expect((await read('COLUMNS(*)::VARCHAR')).getRows()).toEqual([
    Object.values(values).map(([, , text]) => text),
  ]);
});

it('gives a part of a result, and an empty one with its columns', async () => {
  const { _links } = (await ask('SELECT n, -n AS m FROM TABLE(sequence(1, 1200)) t (n) ORDER BY n')).json;
  expect((await server.get(`${_links.self.href}?offset=1&limit=2&columns=m`)).json).toMatchObject({
    cols: ['m'],
    rows: [[-2], [-3]],
    types: ['bigint'],
    row_count: 2,
    size_bytes: '[[-2],[-3]]'.length,
  });
  const read = await fetchParquet(`${_links.self.href}?offset=1&limit=2&columns=m&format=parquet`);
  expect((await read('*')).getRowObjects()).toEqual([{ m: -2n }, { m: -3n }]);
  expect((await server.get(`${_links.self.href}?columns=o`)).json.error.fix).toContain(
    'Its columns are: n, m.',
  );
  expect((await server.get(_links.statement.href)).json).toMatchObject({
    status: 'SUCCESS',
    row_count: 1200,
    error: null,
  });
  const asYaml = async (link: string) => parseYaml((await server.get(`${link}?format=yaml`)).text).rows;
  expect(await asYaml(_links.self.href)).toEqual((await server.get(_links.self.href)).json.rows);
  const empty = (await ask('SELECT 1 a, 2 a WHERE false')).json._links.self.href;
  expect((await server.get(`${empty}?format=csv`)).text).toBe('a,a\n');
  expect(await asYaml(empty)).toEqual([]);
  expect((await server.get(`${empty}.parquet`)).text).toMatch(/^PAR1/);
});

it('binds parameters as values, and writes nothing', async () => {
  const table = uniqueName('memory.default.served');
  await sharedTrino().query(`CREATE TABLE ${table} AS SELECT 'kept' AS a`);
  onTestFinished(() => sharedTrino().query(`DROP TABLE ${table}`));
  const text = `x' OR '1' = '1'; DROP TABLE ${table} --?`;
  const bound = await server.post(
    'statement?wait=true',
    `{"sql": "SELECT ?, ?, ?, ?, ?, '?' FROM ${table} WHERE a <> ?", "params": [${JSON.stringify(text)}, 9007199254740993, -1.10, true, null, ""]}`,
  );
  expect(bound.text).toContain(`"rows":[[${JSON.stringify(text)},9007199254740993,"-1.10",true,null,"?"]]`);
  expect((await ask('SELECT ?, ?', [1])).json.error.message).toContain('Incorrect number of parameters');

  const insert = `INSERT INTO ${table} VALUES 'added'`;
  for (const sql of [insert, `EXPLAIN ANALYZE ${insert}`, `SELECT 1; ${insert}`])
    expect(await ask(sql)).toMatchObject({ status: 403, json: { error: { code: 'READ_ONLY' } } });
  // These begin as a query does, and rest on Trino's grammar.
  for (const sql of [
    `WITH a AS (SELECT 1) ${insert}`,
    `WITH a AS (${insert}) SELECT 1`,
    `WITH SESSION query_priority = 1 ${insert}`,
  ])
    expect((await ask(sql)).json.error.details.join()).toContain('SYNTAX_ERROR');
  expect((await sharedTrino().query(`TABLE ${table}`)).rows).toEqual([['kept']]);
});

it('cancels on Trino at the time-out and on request, and tells a client that cannot wait to come back', async () => {
  setVariable('VULCAN_API_QUERY_TIMEOUT', '3');
  const hasty = await startServer(root, { maxWaitMs: 50 });
  onTestFinished(hasty.stop);
  const [slow, unwanted] = [endlessQuery(), endlessQuery()];
  const pending = await hasty.post('statement?wait=true', { sql: slow.sql });
  expect([pending.status, pending.json.status, pending.headers.get('retry-after')]).toEqual([
    202,
    expect.stringMatching(/^(QUEUED|IN_PROGRESS)$/),
    '30',
  ]);
  const { self, result } = pending.json._links;
  const status = async () => (await hasty.get(self.href)).json.status;
  await expect.poll(status, { timeout: 20_000 }).toBe('IN_PROGRESS');
  await expect.poll(status, { timeout: 20_000 }).toBe('FAILED');
  expect(await hasty.get(result.href)).toMatchObject({ status: 504, json: { error: { code: 'TIMEOUT' } } });
  expect(await slow.fate()).toBe('USER_CANCELED');

  const link = (await server.post('statement', { sql: unwanted.sql })).json._links.self.href;
  await expect.poll(unwanted.fate, { timeout: 20_000 }).toBeDefined();
  expect((await server.send('DELETE', link)).json.status).toBe('CANCELLED');
  expect(await unwanted.fate()).toBe('USER_CANCELED');
});

it('gives up on a result that is too large to hold', async () => {
  const { status, json } = await ask('SELECT repeat(1, 10000) FROM TABLE(sequence(1, 1000))');
  expect([status, json.error.code]).toEqual([422, 'RESULT_TOO_LARGE']);
});

it('finds the cluster again when it comes back, on whatever port', async () => {
  const { projectId, port } = sharedCluster();
  const project = scratchProject();
  setVariable('XDG_DATA_HOME', scratchProject().root);
  // To the server, a door to the shared cluster that opens and shuts is a cluster that starts and stops.
  const up = async () => {
    const sockets: Socket[] = [];
    const door = createServer((socket) => {
      const inner = connect(port, '127.0.0.1');
      sockets.push(socket, inner);
      socket.pipe(inner).pipe(socket);
    });
    await once(door.listen(0, '127.0.0.1'), 'listening');
    const launch = { runtime: 'native', release: 0, port: door.address().port, workers: 0, pinned: true };
    await saveRecord({ ...(await newRecord(project.root)), projectId, launch });
    return () => {
      for (const socket of sockets) socket.destroy();
      door.close();
    };
  };
  const own = await startServer(project.root);
  onTestFinished(own.stop);
  const outcome = async () => {
    const { json } = await own.post('statement?wait=true', { sql: 'SELECT 1' });
    return json.error?.code ?? json.rows;
  };
  for (let round = 0; round < 2; round++) {
    expect(await outcome()).toBe('CLUSTER_UNAVAILABLE');
    const down = await up();
    expect(await outcome()).toEqual([[1]]);
    down();
  }
});
