import { UserError } from '../../errors.ts';
import { quoteTable, tableKey } from '../../sql/names.ts';
import { isQueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import { commitsAtomically } from './end-commit.ts';
import type { Counts } from './journal.ts';
import type { RowTrace } from './row-trace.ts';
import type { TargetTable } from './target-table.ts';
import type { Write } from './write.ts';
import { type Verdict, writeRows } from './write-rows.ts';

// An append that is repeated doubles its rows, so it must know whether an interrupted one committed. It did if
// the table has gained a copy of both the first row and the last, and did not if neither count has moved. Any
// connector can count those, and unlike the table's snapshot, the counts do not move with unrelated rows.

/** Appends the rows, unless an interrupted load has. `trace` must have seen them all. */
export async function appendOnce(
  trino: Trino,
  target: TargetTable,
  write: Write,
  trace: RowTrace,
): Promise<'appended' | 'found'> {
  const { journal, name } = target;
  const rowsDigest = trace.digest();
  const counts = target.columns ? await takeCounts(trino, target, trace) : noRows(target);
  for (const earlier of target.interrupted) {
    if (earlier.append?.rowsDigest !== rowsDigest) continue;
    const verdict = judge(earlier.append.counts, counts, trace);
    // This command may be interrupted too.
    if (verdict === 'committed') await journal.record(name, earlier.append);
    await journal.forget(earlier);
    if (verdict === 'committed') return 'found';
    if (verdict === 'unknown') throw cannotTell(target);
  }
  await writeRows(trino, target, write, {
    note: { rowsDigest, counts },
    check: async (session) => judge(counts, await takeCounts(session, target, trace), trace),
  });
  return 'appended';
}

/** Nothing if that is not allowed: a user may have the right to add to a table, and not to read it. */
async function takeCounts(trino: Trino, target: TargetTable, trace: RowTrace): Promise<Counts | undefined> {
  const table = quoteTable(target.name);
  const conditions = trace.endConditions();
  const cells = conditions.map((condition) => `count_if(${condition})`);
  const numbers = async (statement: string): Promise<number[]> =>
    (await trino.query(statement)).rows.flat().map(Number);
  try {
    const ends = await numbers(`SELECT ${cells.join(', ')} FROM ${table}\nWHERE ${conditions.join(' OR ')}`);
    // Where a part of an INSERT can stay, its ends say nothing of its middle.
    const [size] = commitsAtomically(target.connector) ? [] : await numbers(`SELECT count(*) FROM ${table}`);
    return { ends, size };
  } catch (error) {
    if (isQueryError(error, 'PERMISSION_DENIED', 'QUERY_REJECTED')) return undefined;
    if (!target.columns && isQueryError(error, 'TABLE_NOT_FOUND')) return noRows(target);
    throw error;
  }
}

function noRows({ connector }: TargetTable): Counts {
  return { ends: [0, 0], size: commitsAtomically(connector) ? undefined : 0 };
}

function judge(before: Counts | undefined, now: Counts | undefined, trace: RowTrace): Verdict {
  if (!before || !now) return 'unknown';
  const gains = now.ends.map((copies, index) => copies - (before.ends[index] ?? 0));
  const hasGrownBy = (rows: number): boolean => before.size === undefined || now.size === before.size + rows;
  if (gains.every((gain) => gain === 0) && hasGrownBy(0)) return 'absent';
  const isWhole = gains.every((gain) => gain > 0) && hasGrownBy(trace.rows());
  return isWhole && trace.isRecognisable() ? 'committed' : 'unknown';
}

function cannotTell({ name }: TargetTable): UserError {
  return new UserError(
    `An interrupted load may have committed these rows to ${tableKey(name)}, and ldk cannot tell. Nothing was added now.`,
    {
      fix: 'Check the table. If none of the rows is there, repeat the command, which will then add them all. If only some are, remove those first.',
    },
  );
}
