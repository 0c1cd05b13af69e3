import { beforeEach, expect, test } from 'vitest';
import { QueryError } from '../../../src/core/trino/query-error.ts';
import { ingest } from '../../../src/engine/load/ingest.ts';
import { noteTablesExchanged, withJournal } from '../../../src/engine/load/write/journal.ts';
import { setVariable } from '../../support/scratch-project.ts';
import { failure, folderWith } from './files.ts';

const table = { catalog: 'c', schema: 's', table: 't' };
const ID = '20260101_000000_00001_abcde';
const fault = (errorName) => new QueryError(errorName, { errorName, queryId: ID, fix: '' });
const [LOST, DENIED] = [new Error('lost'), fault('PERMISSION_DENIED')];
/** As after a kill: the statement is sent, and its command learns nothing more. */
const CUT_OFF = { commit: LOST, record: LOST };

beforeEach(() => setVariable('XDG_DATA_HOME', folderWith()));

/** A server that forgets, hides and fails on demand. Each fact is the rows of an answer, or its error. */
function faultyServer(connector) {
  const server = { exists: true, sent: [], load, notes };
  function answer(statement, { commit, record = [], running = [], older = [], snapshots = [], schema }) {
    if (/^(?:INSERT|CREATE TABLE)/.test(statement)) return commit ?? [];
    if (statement.startsWith('CREATE SCHEMA')) return schema ?? [];
    if (statement.includes('$snapshots')) return snapshots;
    if (statement.includes('runtime.queries') && record instanceof Error) return record;
    if (statement.includes('error_code')) return running.length > 0 ? running.splice(0, 1) : record;
    if (statement.includes('split_part')) return older;
    if (statement.includes('connector_name')) return [['c', connector]];
    return server.exists && statement.includes('.columns') ? [['p', 'varchar', 'YES']] : [];
  }
  function load(facts = {}, options = {}) {
    const session = ({ onAccepted }) => ({
      withSession: (settings) => session({ onAccepted, ...settings }),
      async query(statement) {
        server.sent.push(String(statement));
        await onAccepted?.(ID);
        const rows = answer(String(statement), facts);
        return rows instanceof Error ? Promise.reject(rows) : { rows };
      },
    });
    const source = { objects: [{ p: 'a' }] };
    return withJournal('one', (journal) =>
      ingest({ trino: session({}), table, source, journal, ...options }),
    );
  }
  function notes() {
    return withJournal('one', (journal) => journal.interrupted(table));
  }
  return server;
}

const outcome = (load) =>
  load.then(
    ({ alreadyLoaded }) => (alreadyLoaded ? 'found' : 'appended'),
    (error) => (/ldk cannot tell/.test(error.message) ? 'refused' : Promise.reject(error)),
  );
const FINISHED = [[ID, 'FINISHED', null, true]];
const UNFETCHED = [[ID, 'RUNNING', null, true]];
const KILLED = [[ID, 'FAILED', 'ADMINISTRATIVELY_KILLED', false]];
/** A snapshot is its query, whether it is older than the load, and whether it is the table's first. */
const [OWN, EARLIER, LATER] = [
  [ID, false, false],
  ['a', true, false],
  ['b', false, false],
];

test.each([
  ['iceberg', 'found', 'its snapshot, though it was killed', { snapshots: [EARLIER, OWN], record: KILLED }],
  ['iceberg', 'found', 'its snapshot, and no list of queries', { snapshots: [OWN], record: DENIED }],
  ['iceberg', 'appended', "others' snapshots only", { snapshots: [EARLIER, LATER] }],
  ['iceberg', 'appended', 'a table made anew', { snapshots: [['b', false, true]], record: FINISHED }],
  ['iceberg', 'refused', 'no snapshot yet, and no list of queries', { snapshots: [EARLIER], record: DENIED }],
  ['iceberg', 'refused', 'expired snapshots', { snapshots: [LATER], record: KILLED }],
  ['iceberg', 'refused', 'snapshots without ids', { snapshots: [[null, false, true]] }],
  ['iceberg', 'found', 'expired snapshots, and its record', { snapshots: [LATER], record: FINISHED }],
  ['iceberg', 'found', 'no right to read, and its record', { snapshots: DENIED, record: FINISHED }],
  ['memory', 'found', 'a result that nobody fetched', { record: UNFETCHED }],
  ['memory', 'found', 'a statement at work', { running: [[ID, 'RUNNING', null, false]], record: FINISHED }],
  ['hive', 'refused', 'a transaction that has not ended', { record: UNFETCHED }],
  ['memory', 'refused', 'a statement cut short', { record: KILLED }],
  ['memory', 'appended', 'a refusal', { record: [[ID, 'FAILED', 'QUERY_QUEUE_FULL', false]] }],
  ['memory', 'appended', 'no record, though older ones are kept', { older: [[1]] }],
  ['memory', 'refused', 'no record', {}],
])('in %s, a repeat is %s given %s', async (connector, expected, _, facts) => {
  const { load, notes } = faultyServer(connector);
  await expect(load(CUT_OFF)).rejects.toBe(LOST);
  expect(await outcome(load(facts))).toBe(expected);
  expect(await notes()).toHaveLength(expected === 'refused' ? 1 : 0);
});

test.each([
  ['committed', 'found'],
  ['notCommitted', 'appended'],
])('a repeat is refused until the user says that this load is %s', async (word, expected) => {
  const { load, notes } = faultyServer('memory');
  await expect(load(CUT_OFF)).rejects.toBe(LOST);
  const [, id] = /--committed (\w+)/.exec((await failure(load())).fix);
  expect(await outcome(load())).toBe('refused');
  expect(await outcome(load({}, { [word]: 'another' }))).toBe('refused');
  expect(await outcome(load({}, { [word]: id }))).toBe(expected);
  expect(await notes()).toEqual([]);
  await expect(load({}, { committed: id })).rejects.toThrow('No interrupted load');
});

test("a commit that was noted outlasts Trino's record, but not this cluster's reset or restore", async () => {
  for (const [cluster, expected] of [
    ['two', 'found'],
    ['one', 'refused'],
  ]) {
    const { load } = faultyServer('memory');
    await expect(load({ commit: LOST, record: FINISHED })).rejects.toBe(LOST);
    await noteTablesExchanged(cluster);
    expect(await outcome(load())).toBe(expected);
  }
});

test.each([
  ['refused', { snapshots: [EARLIER] }],
  ['found', { snapshots: [EARLIER, OWN], record: KILLED }],
  ['appended', { snapshots: [EARLIER], record: KILLED }],
])(
  'a note of ldk 0.1.0 has counts and no query id, and only Trino can supply that: %s',
  async (expected, facts) => {
    const { load } = faultyServer('iceberg');
    await expect(load(CUT_OFF)).rejects.toBe(LOST);
    await withJournal('one', async (journal) => {
      const [{ tag, append }] = await journal.interrupted(table);
      await journal.record({ tag, append: { rowsDigest: append.rowsDigest, counts: { ends: [0, 0] } } });
    });
    expect(await outcome(load(facts))).toBe(expected);
  },
);

test('a refusal leaves no note, and a dropped table ends one', async () => {
  const server = faultyServer('memory');
  await expect(server.load({ commit: DENIED, record: DENIED })).rejects.toBe(DENIED);
  expect(await server.notes()).toEqual([]);
  await expect(server.load(CUT_OFF)).rejects.toBe(LOST);
  server.exists = false;
  expect(await outcome(server.load({ record: DENIED }))).toBe('refused');
  expect(await outcome(server.load())).toBe('appended');
});

test('a schema that the load did not make is not dropped', async () => {
  const server = faultyServer('iceberg');
  server.exists = false;
  const schema = fault('SCHEMA_ALREADY_EXISTS');
  await expect(server.load({ schema })).rejects.toBe(schema);
  expect(server.sent.join()).not.toContain('DROP SCHEMA');
});
