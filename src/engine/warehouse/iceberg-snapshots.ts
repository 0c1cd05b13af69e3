import { quoteTable, type TableName } from '../../core/sql/names.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Load, TableSnapshot } from '../state/records.ts';
import { icebergSnapshotId } from './warehouse.ts';

// State counts ldk's own loads. Only a table's Iceberg snapshot shows what anyone else has written.

/** Gives the id of a table's Iceberg snapshot, or none if that cannot be read, as after a DROP. */
export type SnapshotReader = (table: TableName) => Promise<string | undefined>;

export async function snapshotOf(trino: Trino, table: TableName): Promise<TableSnapshot> {
  return { table, id: await icebergSnapshotId(trino, table) };
}

/** The `snapshots` of a table that this load has just written. */
export async function snapshotsAfter(
  trino: Trino,
  table: TableName,
  { snapshots }: Load,
): Promise<TableSnapshot[] | undefined> {
  return snapshots && [...snapshots, await snapshotOf(trino, table)];
}

/** Whether the table still has the rows of that snapshot. Compaction makes a new one, and changes no row. */
export async function hasSameRows(trino: Trino, { table, id }: TableSnapshot): Promise<boolean> {
  let current = await icebergSnapshotId(trino, table).catch(unlessRefused);
  if (current === undefined || current === id) return current === id;
  const snapshots = quoteTable({ ...table, table: `${table.table}$snapshots` });
  const compactions = await trino
    .query(`SELECT snapshot_id, parent_id FROM ${snapshots} WHERE operation = 'replace'`)
    .catch(unlessRefused);
  const parents = new Map(compactions?.rows.map(([own, parent]) => [String(own), String(parent)]));
  while (current !== undefined && current !== id) current = parents.get(current);
  return current === id;
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof QueryError)) throw error;
}
