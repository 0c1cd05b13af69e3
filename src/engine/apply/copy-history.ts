import { type Sql, sql } from '../../core/sql/fragment.ts';
import { quoteTable } from '../../core/sql/names.ts';
import { insertRows } from '../../project/models/write/batch.ts';
import {
  bucketCount,
  partitionFields,
  partitionValue,
  valueFields,
} from '../../project/models/write/partitioning.ts';
import { carriedCells } from '../carry-over.ts';
import type { PhysicalTable } from '../state/records.ts';
import { sendCommit } from './commit.ts';
import type { Job } from './job.ts';
import { TooManyPartitions } from './partition-limit.ts';

/** Past this many commits, the partitioning is a mistake. */
const MAX_COMMITS = 200;

/** Fills a table that nothing reads yet. History grows without end, so it may take several commits. */
export async function copyHistory(
  job: Job,
  source: PhysicalTable,
  { name, columns }: PhysicalTable,
): Promise<void> {
  const insert = (rows: Sql): Promise<unknown> =>
    sendCommit(job, columns, insertRows({ target: name, columns, rows }));
  const all = sql`(SELECT ${carriedCells(columns, source.columns)} FROM ${quoteTable(source.name)})`;
  await insert(all).catch(async (error: unknown) => {
    const values = valueFields(job.model, columns).map((field) => partitionValue(field));
    if (!(error instanceof TooManyPartitions) || values.length === 0) throw error;
    const ranked = sql`(SELECT *, dense_rank() OVER (ORDER BY ${values.join(', ')}) AS ldk_rank FROM ${all})`;
    const total = Number((await job.trino.query(sql`SELECT max(ldk_rank) FROM ${ranked}`)).rows[0]?.[0]);
    const size = Math.floor(error.limit / bucketCount(partitionFields(job.model, columns)));
    if (total > size * MAX_COMMITS) throw error;
    for (let first = 1; first <= total; first += size)
      await insert(
        sql`(SELECT * FROM ${ranked} WHERE ldk_rank BETWEEN ${`${first} AND ${first + size - 1}`})`,
      );
  });
}
