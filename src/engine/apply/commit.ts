import { UserError } from '../../errors.ts';
import type { Model } from '../../project/model.ts';
import type { Sql } from '../../sql/fragment.ts';
import { repeatedKeys } from '../../sql/merge.ts';
import type { Column } from '../../sql/names.ts';
import { isQueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import type { Commit } from '../kinds/batch.ts';
import { tooManyPartitions } from '../kinds/partitioning.ts';

interface CommitTarget {
  readonly trino: Trino;
  readonly model: Model;
  readonly stored: readonly Column[];
  /** Called before each statement, with whether that statement completes the batch. */
  readonly announce?: (completes: boolean) => Promise<void>;
}

/** Sends the commit whole, or in slices if Iceberg refuses that many partitions at once. */
export async function sendCommit(
  { trino, model, stored, announce }: CommitTarget,
  { statement, split }: Commit,
): Promise<void> {
  const send = async (part: Sql, completes: boolean): Promise<number | undefined> => {
    await announce?.(completes);
    return trino.query(part).then(() => undefined, partitionLimitIn);
  };
  const limit = await send(statement, true);
  if (limit === undefined) return;
  const slices = split ? split.slices((await trino.query(split.survey)).rows, limit) : [];
  if (slices.length === 0) throw tooManyPartitions(model, stored, limit);
  for (const [index, slice] of slices.entries()) {
    if ((await send(slice, index === slices.length - 1)) !== undefined)
      throw tooManyPartitions(model, stored, limit);
  }
}

function partitionLimitIn(error: unknown): number {
  if (!isQueryError(error, 'ICEBERG_TOO_MANY_OPEN_PARTITIONS')) throw error;
  return Number(/\d+/.exec(error.message)?.[0] ?? 100);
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
      place: model.place,
      details: found.rows.map(
        ([times, ...values]) =>
          `(${values.map((value) => String(value ?? 'NULL')).join(', ')}) appears ${times} times`,
      ),
      fix: 'Keep one row for each key, for example with row_number(), or add columns to unique_key.',
    },
  );
}
