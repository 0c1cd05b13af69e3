import { joinSql, type Sql, sql } from '../../../core/sql/fragment.ts';
import { mergeByMarkers } from '../../../core/sql/merge.ts';
import { quoteColumns, quoteTable, type TableName } from '../../../core/sql/names.ts';
import { type Batch, type Commit, insertRows, rowsAfter, type Write } from './batch.ts';
import { hashable, type KeyPart, keysMatch } from './keys.ts';
import { partitionValue, valueFields } from './partitioning.ts';

type Rows = Pick<Batch, 'model' | 'target' | 'columns' | 'rows'>;

/** The batch replaces each partition for which it has rows. */
export function writePartitions(batch: Batch): Write {
  return {
    commit: batch.past === 'empty' ? insertRows(batch) : replacePartitions(batch, markers(batch)),
    preview: rowsAfter(batch, markers(batch), keysMatch(partitionKey(batch), 'target', 'source')),
  };
}

/** A query that marks each partition in which `rows`, an edited copy of the whole target, differs from it. */
export function changedPartitions(copy: Rows): Sql {
  const names = quoteColumns(copy.columns);
  // EXCEPT ALL would fail on a map, which has no order.
  const rows = sql`(SELECT ${names} FROM (
  SELECT ${names}, 1 AS ldk_side FROM ${copy.rows} UNION ALL SELECT ${names}, -1 FROM ${quoteTable(copy.target)}
) GROUP BY ${names} HAVING sum(ldk_side) <> 0)`;
  return markers({ ...copy, rows });
}

/** Makes the target equal to that copy. `changed` holds what `changedPartitions` gave. */
export function adoptPartitions(copy: Rows, changed: TableName): Commit {
  const samePartition = keysMatch(partitionKey(copy), 'target', 'source');
  const rows = sql`(SELECT target.* FROM ${copy.rows} AS target JOIN ${quoteTable(changed)} AS source ON ${samePartition})`;
  return replacePartitions({ ...copy, rows }, sql`SELECT * FROM ${quoteTable(changed)}`);
}

function partitionKey({ model, columns }: Rows): KeyPart[] {
  return valueFields(model, columns).map((field) => ({
    on: (alias) => sql`${partitionValue(field, `${alias}.`)}`,
    type: field.type,
  }));
}

/** One row from each of the batch's partitions, marked. */
function markers({ model, columns, rows }: Rows): Sql {
  const values = valueFields(model, columns).map((field) => partitionValue(field));
  return sql`SELECT true AS ldk_marker, ${quoteColumns(columns)}
FROM (SELECT *, row_number() OVER (PARTITION BY ${values.join(', ')}) AS ldk_position FROM ${rows})
WHERE ldk_position = 1`;
}

/** One commit: a marker row deletes its partition's old rows, and the new rows match nothing. */
function replacePartitions(batch: Rows, marked: Sql): Commit {
  const key = partitionKey(batch);
  // New rows hash to NULL, so that they are not compared with every old row of their partition.
  const markerOnly = key.flatMap(({ on, type }) => {
    const [old, fresh] = [hashable(on('target'), type), hashable(on('source'), type)];
    return old && fresh ? [sql`${old} = IF(source.ldk_marker, ${fresh})`] : [];
  });
  const statement = mergeByMarkers({
    ...batch,
    rows: sql`(${marked}
  UNION ALL SELECT false, ${quoteColumns(batch.columns)} FROM ${batch.rows})`,
    on: joinSql([...markerOnly, 'source.ldk_marker', keysMatch(key, 'target', 'source')], ' AND '),
  });
  return { statement, rows: batch.rows };
}
