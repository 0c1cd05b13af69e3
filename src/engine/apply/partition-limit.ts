import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import type { Model } from '../../project/models/model.ts';
import type { Commit } from '../../project/models/write/batch.ts';
import {
  partitioningText,
  rawTimestampField,
  storedFields,
} from '../../project/models/write/partitioning.ts';
import { measureLargeWrite } from '../partition-memory.ts';
import type { Job } from './job.ts';

/** One statement would write more partitions than the cluster can. Nothing was written. */
export class TooManyPartitions extends UserError {
  readonly limit: number;

  constructor(model: Model, stored: readonly Column[], limit: number, remedy: string) {
    const fields = storedFields(model, stored);
    const raw = rawTimestampField(fields)?.column;
    super(
      `${model.key} is partitioned by ${partitioningText(fields)}, which makes more than the ${limit} partitions that this cluster writes in one commit.`,
      {
        code: 'partition-limit',
        place: model.place,
        fix: raw
          ? `Each distinct timestamp is a partition. Use partitioned_by (day(${raw})) instead.`
          : `Partition more coarsely, such as by month(…) or bucket(…), or raise ${remedy}.`,
      },
    );
    this.limit = limit;
  }
}

let largeWrites: Promise<unknown> = Promise.resolve();

/** Calls `send`, which sends the commit, unless the local cluster has too little memory for its partitions. */
export async function withinPartitionLimit<T>(
  job: Job,
  stored: readonly Column[],
  commit: Commit,
  send: () => Promise<T>,
): Promise<T> {
  const write = { ...commit, stored, fields: storedFields(job.model, stored) };
  const large = await measureLargeWrite(job.trino, job.writer.workerHeapMb, write);
  if (large && large.partitions > large.limit)
    throw new TooManyPartitions(job.model, stored, large.limit, 'trino.memory in ldk.yaml');
  const sending = large ? afterLargeWrites(send) : send();
  return sending.catch((error: unknown) => {
    if (!isQueryError(error, 'ICEBERG_TOO_MANY_OPEN_PARTITIONS')) throw error;
    const limit = Number(/\d+/.exec(error.message)?.[0] ?? 100);
    throw new TooManyPartitions(
      job.model,
      stored,
      limit,
      'the catalog property iceberg.max-partitions-per-writer',
    );
  });
}

/** Each may take all of the heap, so they take turns. */
function afterLargeWrites<T>(send: () => Promise<T>): Promise<T> {
  const sent = largeWrites.then(send, send);
  largeWrites = sent;
  return sent;
}
