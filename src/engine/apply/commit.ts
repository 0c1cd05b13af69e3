import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import { repeatedKeys } from '../../core/sql/merge.ts';
import type { Column } from '../../core/sql/names.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { isIncremental } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import type { Commit } from '../../project/models/write/batch.ts';
import type { Job } from './job.ts';
import { withinPartitionLimit } from './partition-limit.ts';
import { hasStatements } from './small-queries.ts';

/** `stored` are the columns of the table that it writes to. Gives that table's rows, if the commit is all of them. */
export async function sendCommit(
  job: Job,
  stored: readonly Column[],
  commit: Commit,
): Promise<number | undefined> {
  const { model, trino } = job;
  const { updateCount } = await withinPartitionLimit(job, stored, commit, () =>
    trino.query(commit.statement),
  );
  const isAll = updateCount !== undefined && !isIncremental(model.kind) && !hasStatements(model);
  return isAll ? Number(updateCount) : undefined;
}

/** `key` is SQL over `source`, which is `rows`. */
export async function refuseDuplicateKeys(
  trino: Trino,
  model: Model,
  rows: Sql,
  key: readonly Sql[],
): Promise<void> {
  const found = await trino.query(repeatedKeys(rows, key));
  if (found.rows.length === 0) return;
  throw new UserError(
    `The query of ${model.key} gives the same unique_key more than once. Nothing was written.`,
    {
      code: 'duplicate-key',
      place: model.place,
      details: found.rows.map(
        ([times, ...values]) =>
          `(${values.map((value) => String(value ?? 'NULL')).join(', ')}) appears ${times} times`,
      ),
      fix: 'Keep one row for each key, for example with row_number(), or add columns to unique_key. If a key is unique within one interval, set batch_size 1.',
    },
  );
}
