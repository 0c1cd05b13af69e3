import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../../core/digest.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import { STOP_WAIT_MS, stopStatements } from '../../core/trino/stop-statements.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Remote } from '../workspace.ts';
import { ownerChange, queryTag, type Writer } from '../writer.ts';

/** By default Trino drops a statement five minutes after its client last asked for it. */
export const ABANDONED_MS = 320_000;

/** Returns once no statement of an earlier writer can commit. `trino` is a session without that writer's tag. */
export async function endLeftovers(writer: Writer, trino: Trino): Promise<void> {
  const { remote, owner, progress } = writer;
  if (!remote) return stopStatements(trino, queryTag(owner));
  await progress.step('Wait for the statements of an interrupted command to end', async (step) => {
    try {
      await stopStatements(trino, queryTag(owner), ABANDONED_MS + STOP_WAIT_MS);
      if (await seesStatementsOf(trino, owner.writtenBy)) return;
    } catch (error) {
      if (!isQueryError(error, 'PERMISSION_DENIED', 'CATALOG_NOT_FOUND', 'TABLE_NOT_FOUND')) throw error;
    }
    step.update('this user cannot see them, and Trino drops them within 5 minutes');
    await waitUntilAbandoned(writer, remote);
  });
}

/** Access control leaves a team-mate's statements out of the list without a word. */
async function seesStatementsOf(trino: Trino, writtenBy: string | undefined): Promise<boolean> {
  const { rows } = await trino.query('SELECT DISTINCT "user" FROM system.runtime.queries');
  return rows.some(([user]) => digest(user) === writtenBy);
}

/** The start is recorded, so that a wait which is interrupted does not begin anew. */
async function waitUntilAbandoned(writer: Writer, { signal }: Remote): Promise<void> {
  const silentSince = Math.min(writer.owner.silentSince ?? Infinity, Date.now());
  await writer.ledger.record([ownerChange(writer, { silentSince })]);
  await sleep(Math.max(0, silentSince + ABANDONED_MS - Date.now()), undefined, { signal });
}
