import { UserError } from '../../../core/errors.ts';
import { poll } from '../../../core/poll.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { HAS_DONE_ITS_WORK, STOP_WAIT_MS } from '../../../core/trino/stop-statements.ts';
import type { Trino } from '../../../core/trino/trino.ts';

const POLL_MS = 200;

/** What the coordinator remembers of a statement, for 15 minutes or more and until it restarts. */
export interface QueryRecord {
  readonly id: string;
  readonly state: string;
  readonly errorName: string | undefined;
  readonly hasDoneItsWork: boolean;
}

/** That of the one statement with this source. */
export async function readQueryRecord(trino: Trino, tag: string): Promise<QueryRecord | undefined> {
  const { rows } = await trino.query(`SELECT query_id, state, error_code, ${HAS_DONE_ITS_WORK}
FROM system.runtime.queries WHERE source = ${quoteString(tag)}`);
  const [id, state, errorName, hasDoneItsWork] = rows[0] ?? [];
  if (id === undefined) return undefined;
  return {
    id: String(id),
    state: String(state),
    errorName: errorName ? String(errorName) : undefined,
    hasDoneItsWork: hasDoneItsWork === true,
  };
}

/** The same, once the statement writes no more. */
export async function awaitQueryRecord(trino: Trino, tag: string): Promise<QueryRecord | undefined> {
  const until = (record?: QueryRecord): boolean =>
    !record || record.hasDoneItsWork || record.state === 'FAILED';
  const record = await poll(() => readQueryRecord(trino, tag), {
    until,
    everyMs: POLL_MS,
    timeoutMs: STOP_WAIT_MS,
  });
  if (until(record)) return record;
  throw new UserError(`Query ${record?.id}, left by an earlier load, is still writing to the table.`, {
    code: 'statement-running',
    fix: 'Repeat the command once it has ended. In this catalog, killing it could leave a part of its rows.',
  });
}

/**
 * For a query that is not in the list. A coordinator forgets queries in the order of their ends, so while it
 * lists one that ended before this id was given out, it cannot have forgotten this one.
 */
export async function neverStarted(trino: Trino, queryId: string): Promise<boolean> {
  const coordinator = quoteString(queryId.slice(queryId.lastIndexOf('_') + 1));
  const { rows } = await trino.query(`SELECT 1 FROM system.runtime.queries
WHERE split_part(query_id, '_', 4) = ${coordinator} AND "end" < ${timeOfQuery(queryId)} LIMIT 1`);
  return rows.length > 0;
}

/** SQL for the second, by the coordinator's clock, with which a query's id begins. */
export function timeOfQuery(queryId: string): string {
  return `parse_datetime(${quoteString(`${queryId.slice(0, 15)} UTC`)}, 'yyyyMMdd_HHmmss z')`;
}
