import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { duckDbState, eraseState } from '../../src/state/duckdb-state.ts';
import { put, remove } from '../../src/state/state-store.ts';

const newPath = (name = 'local.db') => join(mkdtempSync(join(tmpdir(), "ldk state's-")), name);

async function onFile(path, statement) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  const rows = (await connection.runAndReadAll(statement)).getRowsJson();
  connection.closeSync();
  instance.closeSync();
  return rows;
}

test('reading state that does not exist gives nothing and creates nothing', async () => {
  const path = newPath();
  expect((await duckDbState(path).read()).tables.size).toBe(0);
  expect(existsSync(path)).toBe(false);
});

test('records survive reopening, and the last change to a key wins', async () => {
  const path = newPath('ldk.db');
  const store = duckDbState(path);
  expect(await store.migrate()).toEqual({ from: 0, to: 1 });
  await store.write([
    put('fixtures', 'a\'"\\ é😀', 'x'),
    put('fixtures', 'b', '1'),
    put('fixtures', 'c', '1'),
  ]);
  await store.write([put('fixtures', 'b', '2'), put('fixtures', 'b', '3'), remove('fixtures', 'c')]);
  await store.close();
  const reopened = duckDbState(path);
  expect(await reopened.migrate()).toEqual({ from: 1, to: 1 });
  expect(Object.fromEntries((await reopened.read()).fixtures)).toEqual({ 'a\'"\\ é😀': 'x', b: '3' });
  await reopened.close();
});

test('keeps the latest 60 results of each check, oldest first', async () => {
  const store = duckDbState(newPath());
  await store.migrate();
  const result = (name, checkedAt) => ({
    kind: 'dq',
    name,
    status: 'pass',
    blocking: false,
    message: '',
    checkedAt,
  });
  await store.recordQuality('prod', [result('rare', 0)]);
  await store.recordQuality(
    'prod',
    Array.from({ length: 70 }, (_, day) => result('daily', day + 1)),
  );
  await store.recordQuality('dev', [result('daily', 99)]);
  const times = (await store.qualityHistory('prod')).map(({ checkedAt }) => checkedAt);
  expect(times).toEqual([0, ...Array.from({ length: 60 }, (_, day) => day + 11)]);
  await store.close();
});

test("erasing leaves another tool's tables alone", async () => {
  const path = newPath();
  await onFile(path, 'CREATE SCHEMA sqlmesh; CREATE TABLE sqlmesh.kept AS SELECT 1');
  const store = duckDbState(path);
  await store.migrate();
  await store.close();
  await eraseState(path);
  expect(await onFile(path, 'SELECT schema_name, table_name FROM duckdb_tables()')).toEqual([
    ['sqlmesh', 'kept'],
  ]);
});

test('refuses a newer format, and a file that is no database', async () => {
  const path = newPath();
  await onFile(path, 'CREATE SCHEMA ldk; CREATE TABLE ldk.migrations AS SELECT 99 AS version');
  await expect(duckDbState(path).read()).rejects.toMatchObject({ fix: 'Upgrade ldk.' });
  const damaged = newPath();
  writeFileSync(damaged, 'not a database');
  await expect(duckDbState(damaged).read()).rejects.toMatchObject({
    name: 'UserError',
    place: { file: damaged },
  });
});

test('an idle store lets another process open the file', async () => {
  const path = newPath();
  const store = duckDbState(path);
  await store.migrate();
  await expect
    .poll(async () => (await execa('node', ['-e', OPEN_FILE, path], { reject: false })).exitCode, {
      timeout: 10_000,
    })
    .toBe(0);
  await store.close();
});

const OPEN_FILE = "require('@duckdb/node-api').DuckDBInstance.create(process.argv[1])";
