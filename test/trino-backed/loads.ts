import { expect } from 'vitest';
import { ingest as ingestRows } from '../../src/engine/load/ingest.ts';
import { loadScd1 } from '../../src/engine/load/scd/scd1.ts';
import { loadScd2 } from '../../src/engine/load/scd/scd2.ts';
import { withJournal } from '../../src/engine/load/write/journal.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';

/** Each call has a journal of its own, as each command has. */
const asCommand = (load) => (request) => withJournal('tests', (journal) => load({ ...request, journal }));
export const [ingest, scd1, scd2] = [ingestRows, loadScd1, loadScd2].map(asCommand);

/** A schema of the test's own, which does not exist yet. In SQL, `$.t` is its table `t`. */
export function scratchSchema(catalog = 'sources', trino = sharedTrino()) {
  const schema = uniqueName('loads');
  const query = (text: string) => trino.query(text.replace(/(?<!\w)\$(?!\w)/g, `${catalog}.${schema}`));
  return {
    trino,
    name: (table: string) => ({ catalog, schema, table }),
    query,
    async run(...statements: string[]) {
      for (const statement of statements) await query(statement);
    },
    /** Each row as one line, sorted. */
    lines: async (text: string) => (await query(text)).rows.map((row) => row.map(String).join('|')).sort(),
  };
}

/** A session in which `instead` deals with the statements that match. It is given a way to send each. */
export const intercepting = (session, pattern, instead) => ({
  withSession: (settings) => intercepting(session.withSession(settings), pattern, instead),
  query: (statement) =>
    pattern.test(statement) ? instead(() => session.query(statement)) : session.query(statement),
});

/** As after a kill, the server hears nothing more once it has accepted or run the statement that matches. */
export function dying(trino, pattern, moment: 'accepted' | 'run') {
  let isDead = false;
  const die = () => {
    isDead = true;
    throw new Error('killed');
  };
  const wrap = (session, onAccepted) => ({
    withSession: (settings) => wrap(session.withSession(settings), settings.onAccepted ?? onAccepted),
    async query(statement) {
      if (isDead) die();
      if (!pattern.test(statement)) return session.query(statement);
      if (moment === 'run') return session.query(statement).then(die);
      return session.withSession({ onAccepted: (id) => onAccepted(id).then(die) }).query(statement);
    },
  });
  return wrap(trino);
}

/** Others add and delete copies of the same rows meanwhile, so that no count could tell. */
export async function checkRepeatedAppends({ trino, name, run, lines }, commit: RegExp) {
  const table = name('order');
  const load = (session = trino, n = 1) => ingest({ trino: session, table, source: { objects: [{ n }] } });
  const kill = (moment) => expect(load(dying(trino, commit, moment))).rejects.toThrow('killed');

  await kill('accepted');
  await kill('run');
  expect(await load()).toMatchObject({ alreadyLoaded: true });
  await kill('accepted');
  await run('INSERT INTO $."order" VALUES 1');
  expect(await load()).toMatchObject({ alreadyLoaded: false });
  expect(await lines('SELECT n FROM $."order"')).toEqual(['1', '1', '1']);

  await kill('run');
  await load(trino, 2);
  if (table.catalog !== 'memory') await run('DELETE FROM $."order" WHERE n = 1');
  expect(await load()).toMatchObject({ alreadyLoaded: true });
  expect(await load()).toMatchObject({ alreadyLoaded: false });
}
