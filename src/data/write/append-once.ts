import { quoteTable, type TableName, tableKey } from '../../sql/names.ts';
import { quoteString } from '../../sql/quote.ts';
import { isQueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import type { Staged } from '../staging/stage-rows.ts';
import { stopLoad } from '../staging/staging-table.ts';
import { tableComments } from '../table-comments.ts';
import type { TargetTable } from './target-table.ts';

// Trino finishes a statement whose client is gone, and an append that is repeated doubles its rows. So a staging
// table's comment says which rows it is about to commit, and Iceberg's snapshots say whether it did.

/** Runs `commit`, unless a killed load of the same rows had got that far. Gives whether it had. */
export async function appendOnce(
  target: TargetTable,
  { trino, table: staging, rows }: Staged,
  rowsDigest: string,
  commit: () => Promise<void>,
): Promise<boolean> {
  if (!staging || target.connector !== 'iceberg') return commit().then(() => false);
  const intent = `ldk appends ${rowsDigest} to ${tableKey(target.name)}`;
  const comments = await tableComments(trino, target.leftovers);
  for (const leftover of target.leftovers) {
    const isSame = comments.get(tableKey(leftover))?.comment === intent;
    if (isSame && (await hasLanded(trino, target.name, leftover, rows))) return true;
  }
  await trino.query(`COMMENT ON TABLE ${quoteTable(staging)} IS ${quoteString(intent)}`);
  await commit().catch(async (error: Error) => {
    if (error.name !== 'AbortError') throw error;
    // Ctrl-C may have come too late, and then the load is a success.
    const tidy = trino.withSession({ signal: null, source: 'ldk' });
    await stopLoad(tidy, staging);
    if (!(await hasLanded(tidy, target.name, staging, rows))) throw error;
  });
  return false;
}

/** Whether the target's present snapshot added that many rows, after the staging table was filled. */
async function hasLanded(
  trino: Trino,
  target: TableName,
  staging: TableName,
  rows: number,
): Promise<boolean> {
  const about = (name: TableName, part: string): string =>
    quoteTable({ ...name, table: `${name.table}$${part}` });
  try {
    const found =
      await trino.query(`SELECT 1 FROM ${about(target, 'snapshots')} JOIN ${about(target, 'refs')} USING (snapshot_id)
WHERE name = 'main' AND element_at(summary, 'added-records') = '${rows}'
  AND committed_at > (SELECT max(committed_at) FROM ${about(staging, 'snapshots')})`);
    return found.rows.length > 0;
  } catch (error) {
    if (isQueryError(error, 'TABLE_NOT_FOUND')) return false;
    throw error;
  }
}
