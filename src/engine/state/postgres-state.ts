import { hostname } from 'node:os';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { type Lock, type LockRequest, waitForLock } from '../../core/lock.ts';
import type { PostgresLocation } from '../../project/config/state-location.ts';
import { PostgresSession } from './postgres-session.ts';
import { sqlState } from './sql-state.ts';
import type { StateStore } from './state-store.ts';

/** The first half of an advisory lock's key: "ldk" in ASCII. The second half stands for the schema. */
const LOCK_CLASS = 0x6c646b;
/** With the session's time limit, it finds a dead link well before the server gives the lock to another. */
const HEARTBEAT_MS = 5_000;

export function postgresState(
  location: PostgresLocation,
  session: PostgresSession = new PostgresSession(location),
): StateStore {
  return sqlState({
    schema: location.schema,
    place: location.place,
    parameterRows: `(SELECT ARRAY(SELECT json_array_elements_text(item)) AS cells
      FROM json_array_elements($1::json) AS item) AS given`,
    // information_schema hides the tables that a user may not read, which would pass for empty state.
    listTables:
      'SELECT tablename FROM pg_namespace LEFT JOIN pg_tables ON schemaname = nspname WHERE nspname = $1',
    deleteAll: (table) => `DELETE FROM ${table}`,
    exists: () => true,
    transaction: (work) => session.transaction(work),
    close: () => session.close(),
  });
}

/** Runs `work` as the only writer of this state on any machine. The server frees the lock when the session ends. */
export async function withPostgresLock<T>(
  location: PostgresLocation,
  request: LockRequest,
  work: (store: StateStore, lost: AbortSignal) => Promise<T>,
): Promise<T> {
  const name = `\`ldk ${request.command}\` (process ${process.pid} on ${hostname().slice(0, 24)})`;
  const session = new PostgresSession(location, name);
  const lock = advisoryLock(session, location.schema);
  const lost = new AbortController();
  const lose = (): void => lost.abort(lockLost(location));
  let heartbeat: NodeJS.Timeout | undefined;
  try {
    await waitForLock(lock, "This gateway's state", request);
    session.broken.addEventListener('abort', lose);
    heartbeat = setInterval(() => lock.isHeld().then((held) => held || lose(), lose), HEARTBEAT_MS);
    return await work(postgresState(location, session), lost.signal);
  } catch (error) {
    throw lost.signal.aborted ? lost.signal.reason : error;
  } finally {
    clearInterval(heartbeat);
    await session.close();
  }
}

function advisoryLock(session: PostgresSession, schema: string): Lock & { isHeld(): Promise<boolean> } {
  const id = Number.parseInt(digest(schema).slice(0, 7), 16);
  const first = async (query: string): Promise<unknown> => (await session.use((run) => run(query)))[0]?.[0];
  const ofHolder = (
    column: string,
  ): string => `SELECT ${column} FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = ${LOCK_CLASS} AND objid = ${id} AND datname = current_database()`;
  return {
    take: async () => (await first(`SELECT pg_try_advisory_lock(${LOCK_CLASS}, ${id})`)) === true,
    holder: async () => String((await first(ofHolder('application_name'))) ?? ''),
    isHeld: async () => (await first(ofHolder('pid = pg_backend_pid()'))) === true,
  };
}

function lockLost({ host, port, place }: PostgresLocation): UserError {
  return new UserError(`This command lost its lock in PostgreSQL at ${host}:${port}, so it stopped.`, {
    code: 'state-unreachable',
    place,
    fix: 'Run it again: it finishes what was left. A connection pooler in between must keep whole sessions.',
  });
}
