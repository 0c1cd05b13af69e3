import { UserError } from '../errors.ts';
import { poll } from '../poll.ts';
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
  timeoutMs: number = STOP_WAIT_MS,
): Promise<void> {
  const spared = new Set<string>();
  const everyMs = (): number => (spared.size > 0 ? 10 * POLL_MS : POLL_MS);
  const left = await poll(() => killTagged(trino, tag, spared), { until: (id) => !id, everyMs, timeoutMs });
  if (!left) return;
  throw new UserError(`Query ${left}, left by an earlier command, does not stop.`, {
    code: 'statement-running',
    fix: 'Restart the local cluster with `ldk down` and `ldk up`. On another, have its operators kill the query.',
  });
}

/** Gives the id of one that was still at work. Those that this user may not kill are added to `spared`. */
async function killTagged(trino: Trino, tag: string, spared: Set<string>): Promise<string | undefined> {
  const { rows } = await trino.query(`SELECT query_id, state FROM system.runtime.queries
WHERE source = ${quoteString(tag)} AND (state NOT IN ('FINISHED', 'FAILED') OR query_id IN (
  SELECT query_id FROM system.runtime.tasks WHERE state LIKE '%ING' AND running_splits > 0))`);
  const running = rows.filter(([, state]) => !['FINISHED', 'FAILED'].includes(String(state)));
  for (const id of running.map(([id]) => String(id)).filter((id) => !spared.has(id))) {
    await trino
      .query(`CALL system.runtime.kill_query(${quoteString(id)}, 'Its ldk command has ended.')`)
      .catch((error: unknown) => {
        if (isQueryError(error, 'PERMISSION_DENIED')) spared.add(id);
        else if (!isQueryError(error, 'NOT_SUPPORTED', 'NOT_FOUND')) throw error;
      });
  }
  return rows[0] && String(rows[0][0]);
}
