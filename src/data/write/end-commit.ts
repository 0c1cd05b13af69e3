import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { quoteString } from '../../sql/quote.ts';
import { isQueryError } from '../../trino/query-error.ts';
import { STOP_WAIT_MS, stopStatements } from '../../trino/stop-statements.ts';
import type { Trino } from '../../trino/trino.ts';

const POLL_MS = 500;

/** Whether a write that is cut short is known to leave none of its rows. */
export function commitsAtomically(connector: string): boolean {
  return connector === 'iceberg' || connector === 'postgresql';
}

/** Whether a load's last statement is now sure to write no more. A shared cluster may hide its statements. */
export async function endCommit(trino: Trino, connector: string, tag: string): Promise<boolean> {
  try {
    if (!commitsAtomically(connector)) await waitForWrites(trino, tag);
    await stopStatements(trino, tag);
    return true;
  } catch (error) {
    if (isQueryError(error, 'PERMISSION_DENIED')) return false;
    throw error;
  }
}

/** Waits for the tasks, not for the end: a statement stays open for minutes if nobody fetches its result. */
async function waitForWrites(trino: Trino, tag: string): Promise<void> {
  const deadline = Date.now() + STOP_WAIT_MS;
  for (;;) {
    const { rows } = await trino.query(`SELECT query_id FROM system.runtime.queries
WHERE source = ${quoteString(tag)} AND state NOT IN ('FINISHING', 'FINISHED', 'FAILED') AND (state <> 'RUNNING' OR query_id IN (
  SELECT query_id FROM system.runtime.tasks WHERE state IN ('PLANNED', 'RUNNING')))`);
    if (rows.length === 0) return;
    if (Date.now() > deadline) {
      throw new UserError(`Query ${rows[0]?.[0]}, left by an earlier load, is still writing to the table.`, {
        fix: 'Repeat the command once it has ended. In this catalog, killing it could leave a part of its rows.',
      });
    }
    await sleep(POLL_MS);
  }
}
