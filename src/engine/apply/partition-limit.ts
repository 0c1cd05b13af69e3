import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import type { SqlType } from '../../core/sql/type-syntax.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import type { Model } from '../../project/models/model.ts';
import type { Commit } from '../kinds/batch.ts';
import {
  countPartitions,
  partitionFields,
  partitioningText,
  rawTimestampField,
} from '../kinds/partitioning.ts';
import type { Job } from './job.ts';

/**
 * Iceberg keeps a file open for each partition that a statement writes, with buffers for each column. Trino does not
 * count them against the query's memory, so too many would end the node. On Trino 476 a column's
 * buffers take 32 KB, so this many fill half of the heap.
 */
const BUFFERS_PER_HEAP_MB = 16;
const BUFFERS_PER_FILE = 3;
/** A write of fewer fits in the smallest heap, beside other writes. */
const FEW_BUFFERS = 1_500;

/** One statement would write more partitions than the cluster can. Nothing was written. */
export class TooManyPartitions extends UserError {
  readonly limit: number;

  constructor(model: Model, stored: readonly Column[], limit: number, remedy: string) {
    const fields = partitionFields(model, stored);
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
export async function withinPartitionLimit(
  job: Job,
  stored: readonly Column[],
  commit: Commit,
  send: () => Promise<unknown>,
): Promise<void> {
  const sending = (await isLarge(job, stored, commit)) ? afterLargeWrites(send) : send();
  await sending.catch((error: unknown) => {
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

/** Throws if it is too large. Another cluster's own limit is set to suit its memory. */
async function isLarge(
  { model, trino, writer }: Job,
  stored: readonly Column[],
  { rows, mostPartitions = Infinity }: Commit,
): Promise<boolean> {
  const fields = partitionFields(model, stored);
  if (fields.length === 0) return false;
  const buffers = stored.reduce((sum, { type }) => sum + leafCount(shapeOf(type)), BUFFERS_PER_FILE);
  const heapMb = mostPartitions * buffers > FEW_BUFFERS && (await writer.workerHeapMb?.());
  if (!heapMb) return false;
  const partitions = Number((await trino.query(countPartitions(fields, rows))).rows[0]?.[0]);
  const limit = Math.max(1, Math.floor((heapMb * BUFFERS_PER_HEAP_MB) / buffers));
  if (partitions > limit) throw new TooManyPartitions(model, stored, limit, 'trino.memory in ldk.yaml');
  return partitions * buffers > FEW_BUFFERS;
}

/** Each may take all of the heap, so they take turns. */
function afterLargeWrites(send: () => Promise<unknown>): Promise<unknown> {
  largeWrites = largeWrites.then(send, send);
  return largeWrites;
}

function leafCount({ members }: SqlType): number {
  return members.reduce((sum, { type }) => sum + leafCount(type), 0) || 1;
}
