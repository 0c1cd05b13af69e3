import { joinSql, type Sql, sql } from '../../sql/fragment.ts';
import { mergeByMarkers } from '../../sql/merge.ts';
import { quoteColumns } from '../../sql/names.ts';
import {
  type Batch,
  type Commit,
  insertInto,
  rowsAfter,
  type Split,
  selectRows,
  type Write,
} from './batch.ts';
import { hashable, type KeyPart, keysMatch } from './keys.ts';
import { bucketCount, partitionFields, partitionValue } from './partitioning.ts';

/** Past this many commits for one batch, the partitioning is a mistake. */
const MAX_SLICES = 200;

/** The batch replaces each partition for which it has rows. */
export function writePartitions(batch: Batch): Write {
  const key = partitionKey(batch);
  const replace = (rows: Sql): Sql => replacePartitions({ ...batch, rows }, key);
  return {
    commit:
      batch.past === 'empty'
        ? insertBatch(batch)
        : { statement: replace(batch.rows), split: splitByPartition(batch, replace) },
    preview: rowsAfter(batch, markers(batch), keysMatch(key, 'target', 'source')),
  };
}

/** Adds all of the batch's rows. */
export function insertBatch(batch: Pick<Batch, 'model' | 'target' | 'stored' | 'columns' | 'rows'>): Commit {
  const insert = (rows: Sql): Sql => insertInto(batch, selectRows({ ...batch, rows }));
  return { statement: insert(batch.rows), split: splitByPartition(batch, insert) };
}

/** Into groups of whole partitions. */
export function splitByPartition(
  batch: Pick<Batch, 'model' | 'stored' | 'columns' | 'rows'>,
  statementFor: (rows: Sql) => Sql,
): Split | undefined {
  const fields = partitionFields(batch.model, batch.stored);
  const values = fields
    .filter(({ transform }) => transform !== 'bucket')
    .map((field) => partitionValue(field));
  if (values.length === 0) return undefined;
  const ranked = sql`(SELECT *, dense_rank() OVER (ORDER BY ${values.join(', ')}) AS ldk_rank FROM ${batch.rows})`;
  return {
    survey: sql`SELECT max(ldk_rank) FROM ${ranked}`,
    slices([surveyed], limit) {
      const size = Math.floor(limit / bucketCount(fields));
      const length = Math.ceil(Number(surveyed?.[0]) / size);
      if (length < 2 || length > MAX_SLICES) return [];
      return Array.from({ length }, (_, index) => {
        const inSlice = `ldk_rank BETWEEN ${index * size + 1} AND ${(index + 1) * size}`;
        return statementFor(sql`(${selectRows({ ...batch, rows: ranked })} WHERE ${inSlice})`);
      });
    },
  };
}

function partitionKey({ model, columns }: Batch): KeyPart[] {
  return partitionFields(model, columns).map((field) => ({
    on: (alias) => sql`${partitionValue(field, `${alias}.`)}`,
    type: field.type,
  }));
}

/** One row from each of the batch's partitions, marked. */
function markers({ model, columns, rows }: Batch): Sql {
  const values = partitionFields(model, columns).map((field) => partitionValue(field));
  return sql`SELECT true AS ldk_marker, ${quoteColumns(columns)}
FROM (SELECT *, row_number() OVER (PARTITION BY ${values.join(', ')}) AS ldk_position FROM ${rows})
WHERE ldk_position = 1`;
}

/** One commit: a marker row deletes its partition's old rows, and the new rows match nothing. */
function replacePartitions(batch: Batch, key: readonly KeyPart[]): Sql {
  // New rows hash to NULL, so that they are not compared with every old row of their partition.
  const markerOnly = key.flatMap(({ on, type }) => {
    const [old, fresh] = [hashable(on('target'), type), hashable(on('source'), type)];
    return old && fresh ? [sql`${old} = IF(source.ldk_marker, ${fresh})`] : [];
  });
  return mergeByMarkers({
    ...batch,
    rows: sql`(${markers(batch)}
  UNION ALL SELECT false, ${quoteColumns(batch.columns)} FROM ${batch.rows})`,
    on: joinSql([...markerOnly, 'source.ldk_marker', keysMatch(key, 'target', 'source')], ' AND '),
  });
}
