import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../../digest.ts';
import { UserError } from '../../errors.ts';
import { quoteString } from '../../sql/quote.ts';
import { put } from '../../state/state-store.ts';
import { isQueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import type { Remote } from '../workspace.ts';
import { OWNER_KEY, queryTag, type Writer } from '../writer.ts';

const STOP_WAIT_MS = 60_000;
/** By default Trino drops a statement five minutes after its client last asked for it. */
export const ABANDONED_MS = 320_000;
const POLL_MS = 200;

/** Returns once no statement of an earlier writer can commit. `trino` is a session without that writer's tag. */
export async function endLeftovers(writer: Writer, trino: Trino): Promise<void> {
  const { remote, owner, progress } = writer;
  if (!remote) return stopStatements(trino, queryTag(owner), STOP_WAIT_MS);
  await progress.step('Wait for the statements of an interrupted command to end', async (step) => {
    try {
      await stopStatements(trino, queryTag(owner), ABANDONED_MS + STOP_WAIT_MS);
      if (await seesStatementsOf(trino, owner.writtenBy)) return;
    } catch (error) {
      if (!isQueryError(error, 'PERMISSION_DENIED', 'CATALOG_NOT_FOUND', 'TABLE_NOT_FOUND')) throw error;
    }
    step.update('this user cannot see them, and Trino drops them within 5 minutes');
    await outwait(writer, remote);
  });
}

/** Trino goes on with a dead client's statement for minutes, and a killed one commits until its tasks have ended. */
async function stopStatements(trino: Trino, tag: string, patienceMs: number): Promise<void> {
  const deadline = Date.now() + patienceMs;
  const spared = new Set<string>();
  for (;;) {
    const { rows } = await trino.query(`SELECT query_id, state FROM system.runtime.queries
WHERE source = ${quoteString(tag)} AND (state NOT IN ('FINISHED', 'FAILED') OR query_id IN (
  SELECT query_id FROM system.runtime.tasks WHERE state LIKE '%ING' AND running_splits > 0))`);
    if (rows.length === 0) return;
    if (Date.now() > deadline) {
      throw new UserError(`Query ${rows[0]?.[0]}, left by an earlier command, does not stop.`, {
        fix: 'Restart the local cluster with `ldk down` and `ldk up`. On another, have its operators kill the query.',
      });
    }
    const running = rows.filter(([, state]) => !['FINISHED', 'FAILED'].includes(String(state)));
    for (const id of running.map(([id]) => String(id)).filter((id) => !spared.has(id))) {
      await trino
        .query(`CALL system.runtime.kill_query(${quoteString(id)}, 'Its ldk command has ended.')`)
        .catch((error: unknown) => {
          if (isQueryError(error, 'PERMISSION_DENIED')) spared.add(id);
          else if (!isQueryError(error, 'NOT_SUPPORTED', 'NOT_FOUND')) throw error;
        });
    }
    await sleep(spared.size > 0 ? 10 * POLL_MS : POLL_MS);
  }
}

/** Access control leaves a team-mate's statements out of the list without a word. */
async function seesStatementsOf(trino: Trino, writtenBy: string | undefined): Promise<boolean> {
  const { rows } = await trino.query('SELECT DISTINCT "user" FROM system.runtime.queries');
  return rows.some(([user]) => digest(user) === writtenBy);
}

/** The start is recorded, so that a wait which is interrupted does not begin anew. */
async function outwait({ ledger, owner }: Writer, { signal }: Remote): Promise<void> {
  const silentSince = Math.min(owner.silentSince ?? Infinity, Date.now());
  await ledger.record([put('owner', OWNER_KEY, { ...owner, silentSince })]);
  await sleep(Math.max(0, silentSince + ABANDONED_MS - Date.now()), undefined, { signal });
}
