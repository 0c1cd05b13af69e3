import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../errors.ts';
import { quoteString } from '../sql/quote.ts';
import { isQueryError } from './query-error.ts';
import type { Trino } from './trino.ts';

export const STOP_WAIT_MS = 60_000;
const POLL_MS = 200;

/**
 * A condition on `system.runtime.queries`. A statement whose client is gone stays open for minutes after its last
 * task is done, since nobody fetches its result.
 */
export const HAS_DONE_ITS_WORK = `(state IN ('FINISHING', 'FINISHED') OR (state = 'RUNNING' AND query_id || '.0' IN (
  SELECT stage_id FROM system.runtime.tasks WHERE state IN ('FLUSHING', 'FINISHED'))))`;

/** Trino goes on with a dead client's statement for minutes, and a killed one commits until its tasks have ended. */
export async function stopStatements(
  trino: Trino,
  tag: string,
  patienceMs: number = STOP_WAIT_MS,
): Promise<void> {
  const deadline = Date.now() + patienceMs;
  const spared = new Set<string>();
  for (;;) {
    const { rows } = await trino.query(`SELECT query_id, state FROM system.runtime.queries
WHERE source = ${quoteString(tag)} AND (state NOT IN ('FINISHED', 'FAILED') OR query_id IN (
  SELECT query_id FROM system.runtime.tasks WHERE state LIKE '%ING' AND running_splits > 0))`);
    if (rows.length === 0) return;
    if (Date.now() > deadline) {
      throw new UserError(`Query ${rows[0]?.[0]}, left by an earlier command, does not stop.`, {
        code: 'statement-running',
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
