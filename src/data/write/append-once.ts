import { UserError } from '../../errors.ts';
import { quoteTable, tableKey } from '../../sql/names.ts';
import { QueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import type { Append } from './journal.ts';
import type { RowTrace } from './row-trace.ts';
import type { TargetTable } from './target-table.ts';
import type { Write } from './write.ts';
import { writeRows } from './write-rows.ts';

// An append that is repeated doubles its rows, so it must know whether an interrupted one committed. A commit is
// all or nothing: it happened if the table has gained a copy of both the first row and the last. Any connector
// can count those, and unlike the table's size or its snapshot, the counts do not move with other writers' rows.

/** Appends the rows, unless an interrupted load has. `trace` must have seen them all. */
export async function appendOnce(
  trino: Trino,
  target: TargetTable,
  write: Write,
  trace: RowTrace,
): Promise<'appended' | 'found'> {
  const { journal, name } = target;
  const rowsDigest = trace.digest();
  const conditions = trace.endConditions();
  const copies = target.columns ? await countCopies(trino, target, conditions) : conditions.map(() => 0);
  for (const earlier of target.interrupted) {
    if (earlier.append?.rowsDigest !== rowsDigest) continue;
    const hasCommitted = hasGained(earlier.append, copies);
    // This command may be interrupted too.
    if (hasCommitted) await journal.record(name, earlier.append);
    await journal.forget(earlier);
    if (hasCommitted) return 'found';
    if (!copies || !earlier.append.copies) throw cannotTell(target);
  }
  const append = { rowsDigest, copies };
  await writeRows(trino, target, write, append).catch(async (error: Error) => {
    if (error.name !== 'AbortError') throw error;
    // Ctrl-C may have come too late, and then the load is a success.
    const copiesNow = await countCopies(trino.withSession({ signal: null }), target, conditions);
    if (!hasGained(append, copiesNow)) throw error;
  });
  return 'appended';
}

/** Nothing if Trino refuses: a user may be allowed to add to a table, and not to read it. */
async function countCopies(
  trino: Trino,
  { name }: TargetTable,
  conditions: readonly string[],
): Promise<Append['copies']> {
  const counts = conditions.map((condition) => `count_if(${condition})`);
  try {
    const { rows } = await trino.query(
      `SELECT ${counts.join(', ')} FROM ${quoteTable(name)}\nWHERE ${conditions.join(' OR ')}`,
    );
    return rows[0]?.map(Number);
  } catch (error) {
    if (error instanceof QueryError) return undefined;
    throw error;
  }
}

function hasGained({ copies: before }: Append, now: Append['copies']): boolean {
  return before?.every((copies, index) => (now?.[index] ?? 0) > copies) ?? false;
}

function cannotTell({ name }: TargetTable): UserError {
  return new UserError(
    `An interrupted load may have committed these rows, and ldk cannot read ${tableKey(name)} to find out.`,
    { fix: 'Have the table checked. If the rows are missing, repeat the command, which will then add them.' },
  );
}
