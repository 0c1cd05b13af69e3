import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DuckDBInstance } from '@duckdb/node-api';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { silentProgress } from '../../../src/core/progress.ts';
import { duckDbState, eraseState } from '../../../src/engine/state/duckdb-state.ts';
import { openState, withLockedState } from '../../../src/engine/state/open-state.ts';
import { put, remove } from '../../../src/engine/state/state-store.ts';
import { loadConfig } from '../../../src/project/config/config.ts';
import { stateLocation } from '../../../src/project/config/state-location.ts';
import { CLOSED_PORT } from '../../support/listener.ts';
import { startPostgres, type TestPostgres } from '../../support/postgres-server.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const newPath = (name = 'local.db') => join(mkdtempSync(join(tmpdir(), "ldk state's-")), name);
const request = { command: 'plan', signal: new AbortController().signal, progress: silentProgress };

let postgres: TestPostgres;
beforeAll(async () => {
  postgres = await startPostgres();
}, 60_000);
afterAll(() => postgres?.stop());

async function onFile(path, statement) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  const rows = (await connection.runAndReadAll(statement)).getRowsJson();
  connection.closeSync();
  instance.closeSync();
  return rows;
}

async function using(config, work) {
  const store = openState(config);
  return work(store).finally(() => store.close());
}

const fixturesOf = async (config) =>
  Object.fromEntries((await using(config, (store) => store.read())).fixtures);

describe.each(['DuckDB', 'PostgreSQL'])('state in %s', (type) => {
  /** A database, and a way to load any gateway of any project that names it. */
  function newDatabase() {
    const path = newPath('ldk.db');
    const id = randomUUID().slice(0, 8);
    const state = type === 'DuckDB' ? JSON.stringify({ type: 'duckdb', database: path }) : postgres.yaml();
    const gateway = `{ connection: { catalog: lake }, state_connection: ${state} }`;
    return {
      rows: (statement) => (type === 'DuckDB' ? onFile(path, statement) : postgres.rows(statement)),
      config(name, project = 'shop') {
        const text = `name: ${project}_${id}\ngateways: { prod: ${gateway}, "Test-1": ${gateway} }`;
        return loadConfig(scratchProject({ 'config.yaml': text }).root, name);
      },
    };
  }

  test('reading state that does not exist gives nothing and creates nothing', async () => {
    const config = await newDatabase().config('prod');
    expect(await fixturesOf(config)).toEqual({});
    expect(await using(config, (store) => store.qualityHistory('prod'))).toEqual([]);
    expect(existsSync(config.statePath)).toBe(false);
    expect(await using(config, (store) => store.migrate())).toEqual({ from: 0, to: 1 });
  });

  test('records survive reopening, and the last change to a key wins', async () => {
    const config = await newDatabase().config('prod');
    await using(config, async (store) => {
      await store.migrate();
      await store.write([
        put('fixtures', 'a\'"\\ é😀', 'x\0\ud800'),
        put('fixtures', 'b', '1'),
        put('fixtures', 'c', '1'),
      ]);
      await store.write([put('fixtures', 'b', '2'), put('fixtures', 'b', '3'), remove('fixtures', 'c')]);
    });
    expect(await using(config, (store) => store.migrate())).toEqual({ from: 1, to: 1 });
    expect(await fixturesOf(config)).toEqual({ 'a\'"\\ é😀': 'x\0\ud800', b: '3' });
  });

  test('a write that fails midway changes nothing, and the store goes on', async () => {
    const config = await newDatabase().config('prod');
    await using(config, async (store) => {
      await store.migrate();
      await store.write([put('fixtures', 'kept', '1')]);
      await expect(store.write([remove('fixtures', 'kept'), put('fixtures', null, '1')])).rejects.toThrow(
        /null/i,
      );
      await Promise.all(['a', 'b'].map((key) => store.write([put('fixtures', key, key)])));
    });
    expect(await fixturesOf(config)).toEqual({ kept: '1', a: 'a', b: 'b' });
  });

  test('keeps the latest 60 results of each check, oldest first', async () => {
    const result = (name, checkedAt) => ({ kind: 'dq', name, status: 'pass', message: '', checkedAt });
    const history = await using(await newDatabase().config('prod'), async (store) => {
      await store.migrate();
      await store.recordQuality('prod', [result('rare', 0)]);
      await store.recordQuality(
        'prod',
        Array.from({ length: 70 }, (_, day) => result('daily', day + 1)),
      );
      await store.recordQuality('dev', [result('daily', 99)]);
      return store.qualityHistory('prod');
    });
    expect(history.map(({ checkedAt }) => checkedAt)).toEqual([
      0,
      ...Array.from({ length: 60 }, (_, day) => day + 11),
    ]);
  });

  test("each gateway, each project and the local cluster has its own, and other tools' tables stay", async () => {
    const database = newDatabase();
    await database.rows('CREATE SCHEMA vulcan; CREATE TABLE vulcan.records AS SELECT 1 AS one');
    const owners = [['prod'], ['test-1'], ['prod', 'other'], [undefined]];
    const configs = await Promise.all(owners.map((owner) => database.config(...owner)));
    for (const [index, config] of configs.entries()) {
      await using(config, (store) =>
        store.migrate().then(() => store.write([put('fixtures', 'of', `${index}`)])),
      );
    }
    await eraseState(configs[3].statePath);
    await using(configs[1], (store) => store.erase());
    const found = [];
    for (const config of [...configs, await database.config('PROD')])
      found.push((await fixturesOf(config)).of);
    expect(found).toEqual(['0', undefined, '2', undefined, '0']);
    expect(await database.rows('SELECT one FROM vulcan.records')).toEqual([[1]]);
  });

  test('writers from two clones take turns, and another gateway does not wait', async () => {
    const database = newDatabase();
    const [first, second, other] = await Promise.all(
      ['prod', 'prod', 'test-1'].map((name) => database.config(name)),
    );
    const events = [];
    const command = (config) =>
      withLockedState(config, request, async () => {
        events.push('start');
        await withLockedState(other, request, () => sleep(150));
        events.push('end');
      });
    await Promise.all([command(first), command(second)]);
    expect(events).toEqual(['start', 'end', 'start', 'end']);
  });

  test('refuses a newer format', async () => {
    const database = newDatabase();
    const config = await database.config('prod');
    const { schema } = stateLocation(config);
    await database.rows(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.migrations AS SELECT 99 AS version`);
    await expect(fixturesOf(config)).rejects.toMatchObject({ fix: 'Upgrade ldk.' });
  });
});

test('refuses a file that is no database', async () => {
  const damaged = newPath();
  writeFileSync(damaged, 'not a database');
  await expect(duckDbState(damaged).read()).rejects.toMatchObject({
    name: 'UserError',
    place: { file: damaged },
  });
});

test.each([
  ["INSERT INTO ldk.records VALUES ('tables', 't', '{')", 'A record is not JSON.'],
  ['DROP TABLE ldk.records', 'The table ldk.records is lost.'],
  ['DELETE FROM ldk.migrations', 'The table ldk.migrations is lost.'],
  [
    `INSERT INTO ldk.records VALUES ('environments', 'prod', '{"release": {"m": {"definition": "d"}}}')`,
    'The definition of m is lost.',
  ],
])('names the damage after %s', async (statement, evidence) => {
  const path = newPath();
  const store = duckDbState(path);
  await store.migrate().finally(() => store.close());
  await onFile(path, statement);
  await expect(store.read().finally(() => store.close())).rejects.toMatchObject({
    message: 'The state is damaged.',
    details: [evidence],
  });
});

test('an idle store lets another process open the file', async () => {
  const path = newPath();
  const store = duckDbState(path);
  await store.migrate();
  await expect
    .poll(async () => (await execa('node', ['-e', OPEN_FILE, path], { reject: false })).exitCode)
    .toBe(0);
  await store.close();
});

const OPEN_FILE = "require('@duckdb/node-api').DuckDBInstance.create(process.argv[1])";

describe('PostgreSQL', () => {
  const configWith = (more, name = 'login') =>
    loadConfig(
      scratchProject({
        'config.yaml': `gateways: { ${name}: { connection: { catalog: lake }, state_connection: ${postgres.yaml(more)} } }`,
      }).root,
      name,
    );

  test.each([
    [{ password: 'wr0ng-password' }, /password authentication failed/, /user and the password/],
    [{ database: 'nowhere' }, /"nowhere" does not exist/, /Create that database/],
    [{ port: CLOSED_PORT }, /ECONNREFUSED/, /Check the host/],
    [{ sslmode: 'require' }, /certificate/, /sslrootcert/],
  ])('%j fails with its own message, and shows no password', async (more, message, fix) => {
    const error = await fixturesOf(await configWith(more)).catch((thrown) => thrown);
    expect(error).toMatchObject({
      message: expect.stringMatching(message),
      fix: expect.stringMatching(fix),
      place: { file: 'config.yaml' },
    });
    expect(error.message).not.toMatch(/wr0ng|s3cret/);
  });

  test('is reached over TLS with a private CA, and shows who holds the lock', async () => {
    const config = await configWith({ sslmode: 'verify-full', sslrootcert: postgres.ca });
    const notes = [];
    const patience = new AbortController();
    const progress = { ...silentProgress, note: (text) => notes.push(text) && patience.abort() };
    await withLockedState(config, request, async () => {
      const query =
        "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name LIKE '%ldk plan%'";
      expect(await postgres.rows(query)).toEqual([[true]]);
      const second = withLockedState(
        config,
        { command: 'run', progress, signal: patience.signal },
        async () => {},
      );
      await expect(second).rejects.toMatchObject({ name: 'AbortError' });
    });
    expect(notes).toEqual([expect.stringContaining(`Waiting for \`ldk plan\` (process ${process.pid} on `)]);
  });

  test("team-mates share a schema through a role, and a stranger's state never looks empty", async () => {
    await postgres.rows(`CREATE ROLE builders; CREATE SCHEMA ldk__shared AUTHORIZATION builders;
      CREATE USER one PASSWORD 'x' IN ROLE builders; CREATE USER two PASSWORD 'x' IN ROLE builders; CREATE USER stranger PASSWORD 'x'`);
    const as = (user, role) => configWith({ user, password: 'x', role }, 'shared');
    await using(await as('one', 'builders'), (store) =>
      store.migrate().then(() => store.write([put('fixtures', 'a', '1')])),
    );
    expect(await fixturesOf(await as('two', 'builders'))).toEqual({ a: '1' });
    await expect(fixturesOf(await as('stranger'))).rejects.toMatchObject({
      fix: expect.stringContaining('ldk__shared'),
    });
  });

  test('a writer whose session is cut off is told to stop, and writes nothing more', async () => {
    const config = await configWith({}, 'cut');
    const writing = withLockedState(config, request, async (store, lost) => {
      await store.migrate();
      await postgres.rows("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
      await expect.poll(() => lost.aborted).toBe(true);
      await store.write([put('fixtures', 'late', '1')]);
    });
    await expect(writing).rejects.toThrow('lost its lock');
    expect(await withLockedState(config, request, async (store) => (await store.read()).fixtures.size)).toBe(
      0,
    );
  });
});
