import { beforeEach, expect, test } from 'vitest';
import { ingest } from '../../src/data/ingest.ts';
import { doubtInterruptedLoads, withJournal } from '../../src/data/write/journal.ts';
import { QueryError } from '../../src/trino/query-error.ts';
import { setVariable } from '../support/scratch-project.ts';
import { folderWith } from './files.ts';

const table = { catalog: 'c', schema: 's', table: 't' };
const fault = (errorName) => new QueryError(errorName, { errorName, queryId: 'q', fix: '' });
const [LOST, CTRL_C] = [new Error('lost'), new DOMException('stopped', 'AbortError')];
const CANNOT_TELL = 'ldk cannot tell';

beforeEach(() => setVariable('XDG_DATA_HOME', folderWith()));

/** A server that fails on demand. Its one table is three counts: of the first row, the last, and all. */
function faultyServer(connector = 'iceberg') {
  const server = { counts: [0, 0, 0], exists: true, sent: [], load, notes };
  function answer(statement, { gain = [1, 1, 3], commit, count, list, schema, busy = [] }) {
    const unless = (error, rows) => (error ? Promise.reject(error) : rows);
    if (/^(?:INSERT|CREATE TABLE)/.test(statement)) {
      server.counts = server.counts.map((before, index) => before + gain[index]);
      return unless(commit, []);
    }
    if (statement.startsWith('CREATE SCHEMA')) return unless(schema, []);
    if (statement.startsWith('SELECT count_if')) return unless(count, [server.counts.slice(0, 2)]);
    if (statement.startsWith('SELECT count(*)')) return [server.counts.slice(2)];
    if (statement.includes('runtime.queries')) return unless(list, busy.splice(0, 1));
    if (statement.includes('connector_name')) return [['c', connector]];
    return server.exists && statement.includes('.columns') ? [['p', 'varchar', 'YES']] : [];
  }
  function load(faults = {}, cells = ['first', 'middle', 'last']) {
    const query = async (statement) => {
      server.sent.push(String(statement));
      return { rows: await answer(String(statement), faults) };
    };
    const trino = { withSession: () => trino, query };
    const source = { objects: cells.map((p) => ({ p })) };
    return withJournal('one', (journal) => ingest({ trino, table, source, journal }));
  }
  function notes() {
    return withJournal('one', (journal) => journal.interrupted(table));
  }
  return server;
}

const NOTHING = [0, 0, 0];
/** As after a kill: the note stays, and nothing was committed. */
const CUT_OFF = { gain: NOTHING, commit: LOST, list: LOST };

test.each([CTRL_C, LOST, fault('EXCEEDED_TIME_LIMIT')])('no commit, no note: %s', async (commit) => {
  const { load, notes } = faultyServer();
  await expect(load({ gain: NOTHING, commit })).rejects.toBe(commit);
  expect(await notes()).toEqual([]);
});

test.each(['ADMINISTRATIVELY_KILLED', 'SERVER_SHUTTING_DOWN', 'ICEBERG_COMMIT_ERROR'])(
  'rows committed before %s are found, also after a count has failed',
  async (name) => {
    const server = faultyServer();
    await expect(server.load({ commit: fault(name) })).rejects.toThrow(name);
    await expect(server.load({ count: fault('NO_NODES_AVAILABLE') })).rejects.toThrow('NO_NODES_AVAILABLE');
    expect(await server.load()).toMatchObject({ alreadyLoaded: true });
    expect(server.counts).toEqual([1, 1, 3]);
  },
);

test('a refusal leaves no note, even for a user who may not count', async () => {
  const { load, notes } = faultyServer();
  const denied = fault('PERMISSION_DENIED');
  await expect(load({ gain: NOTHING, commit: denied, count: denied })).rejects.toBe(denied);
  expect(await notes()).toEqual([]);
});

test.each([
  ['a corrected export with the same ends', ({ load }) => load({}, ['first', 'other', 'last'])],
  ['a reset or a restore', () => doubtInterruptedLoads('one')],
  ['a copy of one end only', (server) => server.counts[0]++],
])('after %s, a repeat cannot tell, and the next one appends', async (_, between) => {
  const server = faultyServer();
  await expect(server.load(CUT_OFF)).rejects.toBe(LOST);
  await between(server);
  await expect(server.load()).rejects.toThrow(CANNOT_TELL);
  expect(await server.load()).toMatchObject({ alreadyLoaded: false });
});

test("another cluster's reset leaves a note as it is, and a dropped table ends it", async () => {
  const server = faultyServer();
  await expect(server.load(CUT_OFF)).rejects.toBe(LOST);
  await doubtInterruptedLoads('two');
  expect(await server.notes()).toMatchObject([{ append: { counts: { ends: [0, 0] } } }]);
  server.exists = false;
  await server.load({}, ['other']);
  expect(await server.notes()).toEqual([]);
});

test("another writer's rows do not pass for rows that have no cell to compare", async () => {
  const server = faultyServer();
  const long = ['x'.repeat(1001)];
  await expect(server.load(CUT_OFF, long)).rejects.toBe(LOST);
  server.counts = [1, 1, 1];
  await expect(server.load({}, long)).rejects.toThrow(CANNOT_TELL);
});

test.each([true, false])('a statement that cannot be seen may still commit (table: %s)', async (exists) => {
  const { load } = Object.assign(faultyServer(), { exists });
  const list = fault('PERMISSION_DENIED');
  await expect(load({ gain: NOTHING, commit: LOST, list })).rejects.toBe(LOST);
  await expect(load({ list })).rejects.toThrow(CANNOT_TELL);
});

test.each([{ gain: [1, 1, 2] }, { gain: [0, 0, 1] }])(
  'part of an INSERT is not all or none: $gain',
  async ({ gain }) => {
    const { load } = faultyServer('memory');
    await expect(load({ gain, commit: CTRL_C })).rejects.toBe(CTRL_C);
    await expect(load()).rejects.toThrow(CANNOT_TELL);
  },
);

test.each([
  ['iceberg', true],
  ['memory', false],
])('in %s, a statement that is still writing is killed: %s', async (connector, isKilled) => {
  const { load, sent } = faultyServer(connector);
  await expect(load({ commit: LOST, list: LOST })).rejects.toBe(LOST);
  expect(await load({ busy: [['q', 'RUNNING']] })).toMatchObject({ alreadyLoaded: true });
  expect(sent.join().includes('kill_query')).toBe(isKilled);
});

test('a schema that the load did not make is not dropped', async () => {
  const server = faultyServer();
  server.exists = false;
  const schema = fault('SCHEMA_ALREADY_EXISTS');
  await expect(server.load({ schema })).rejects.toBe(schema);
  expect(server.sent.join()).not.toContain('DROP SCHEMA');
});
