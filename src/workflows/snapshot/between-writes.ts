import { UserError } from '../../core/errors.ts';
import { poll } from '../../core/poll.ts';
import { writeRiskOfText } from '../../core/sql/read-only.ts';
import { HAS_DONE_ITS_WORK, stopStatements } from '../../core/trino/stop-statements.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { STAGING_PREFIX } from '../../engine/load/staging/staging-table.ts';

// Trino changes the warehouse only for a statement, and lists every statement of the last 15 minutes.
// So a copy that no write overlapped is as good as one of a stopped cluster, and readers never notice it.

const TIMEOUT_MS = 10_000;
const POLL_MS = 250;
const ATTEMPTS = 3;
const STATEMENTS = `SELECT query_id, source, state = 'FAILED' OR ${HAS_DONE_ITS_WORK}, query
FROM system.runtime.queries`;

interface Statement {
  readonly id: string;
  readonly source: string;
  readonly ended: boolean;
  readonly text: string;
}

/** Runs `copy`, again if need be, until no statement has written during it. */
export async function betweenWrites<T>(
  trino: Trino,
  signal: AbortSignal,
  copy: () => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const earlier = new Set((await listOnceWritesEnd(trino, signal)).map(({ id }) => id));
    const copied = copy();
    // A write can also make the copy fail, by removing a file.
    await copied.catch(() => {});
    const overlapping = (await listStatements(trino)).find(
      ({ id, text }) => !earlier.has(id) && writeRiskOfText(text),
    );
    if (!overlapping) return copied;
    if (attempt === ATTEMPTS) throw stillWriting(overlapping);
  }
}

async function listOnceWritesEnd(trino: Trino, signal: AbortSignal): Promise<Statement[]> {
  const look = async (): Promise<{ statements: Statement[]; writing: Statement | undefined }> => {
    const statements = await listStatements(trino);
    const writing = statements.find(({ ended, text }) => !ended && writeRiskOfText(text));
    // The caller holds the lock that a load needs, so this is a killed one's, and its rows go nowhere.
    if (writing?.source.startsWith(STAGING_PREFIX)) await stopStatements(trino, writing.source);
    return { statements, writing };
  };
  const timing = { everyMs: POLL_MS, timeoutMs: TIMEOUT_MS, signal };
  const { statements, writing } = await poll(look, { until: (seen) => !seen.writing, ...timing });
  if (writing) throw stillWriting(writing);
  return statements;
}

async function listStatements(trino: Trino): Promise<Statement[]> {
  return (await trino.query(STATEMENTS)).rows.map(([id, source, ended, text]) => ({
    id: String(id),
    source: String(source ?? 'a client'),
    ended: !!ended,
    text: String(text),
  }));
}

function stillWriting({ id, source }: Statement): UserError {
  return new UserError(`Nothing was saved, because ${source} is writing to the cluster (query ${id}).`, {
    code: 'statement-running',
    fix: 'Let it finish, or run `ldk down`, then save again.',
  });
}
