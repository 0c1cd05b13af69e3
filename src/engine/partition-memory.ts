import type { Sql } from '../core/sql/fragment.ts';
import type { Column } from '../core/sql/names.ts';
import type { SqlType } from '../core/sql/type-syntax.ts';
import { shapeOf } from '../core/sql/types.ts';
import type { Trino } from '../core/trino/trino.ts';
import { countPartitions, type TypedField } from '../project/models/write/partitioning.ts';

/**
 * Iceberg keeps a file open for each partition that a statement writes, with buffers for each column. Trino does not
 * count them against the query's memory, so too many would end the node. On Trino 476 a column's
 * buffers take 32 KB, so this many fill half of the heap.
 */
const BUFFERS_PER_HEAP_MB = 16;
const BUFFERS_PER_FILE = 3;
/** A write of fewer fits in the smallest heap, beside other writes. */
const FEW_BUFFERS = 1_500;

/** Absent for another cluster, whose own limit is set to suit its memory. */
export type WorkerHeap = (() => Promise<number | undefined>) | undefined;

export interface PartitionedWrite {
  readonly fields: readonly TypedField[];
  /** All of the table's columns. */
  readonly stored: readonly Column[];
  /** A table's name, or a query in brackets. */
  readonly rows: Sql;
  /** A bound on their partitions, where one is known without counting. */
  readonly mostPartitions?: number | undefined;
}

/** The write's partitions, and how many the heap holds. Nothing if they are too few to matter. */
export async function measureLargeWrite(
  trino: Trino,
  workerHeapMb: WorkerHeap,
  { fields, stored, rows, mostPartitions = Infinity }: PartitionedWrite,
): Promise<{ partitions: number; limit: number } | undefined> {
  if (fields.length === 0) return undefined;
  const buffers = stored.reduce((sum, { type }) => sum + leafCount(shapeOf(type)), BUFFERS_PER_FILE);
  const heapMb = mostPartitions * buffers > FEW_BUFFERS && (await workerHeapMb?.());
  if (!heapMb) return undefined;
  const partitions = Number((await trino.query(countPartitions(fields, rows))).rows[0]?.[0]);
  const limit = Math.max(1, Math.floor((heapMb * BUFFERS_PER_HEAP_MB) / buffers));
  return partitions * buffers > FEW_BUFFERS ? { partitions, limit } : undefined;
}

function leafCount({ members }: SqlType): number {
  return members.reduce((sum, { type }) => sum + leafCount(type), 0) || 1;
}
