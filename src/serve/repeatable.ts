import { tokensOf } from '../core/sql/lexer.ts';
import { isVolatile } from '../core/sql/volatile.ts';
import { tablesRead } from '../engine/semantic-reads.ts';
import { OWNER_KEY } from '../engine/state/records.ts';
import type { State } from '../engine/state/state-store.ts';
import type { SnapshotReader } from '../engine/warehouse/iceberg-snapshots.ts';

/**
 * The Iceberg snapshots of the tables that `sql` reads, if it must give the same rows while they and state stand.
 * That holds only for tables that ldk itself loads, while no command is loading any: a VIEW model follows its source.
 */
export async function repeatableOver(
  sql: string,
  state: State,
  read: SnapshotReader,
): Promise<string | undefined> {
  if (state.owner.get(OWNER_KEY)?.writing || isVolatile(tokensOf(sql))) return undefined;
  const tables = tablesRead(sql, state);
  if (!tables.every((table) => table?.type === 'table')) return undefined;
  const ids = await Promise.all(tables.map((table) => table && read(table.name)));
  return ids.includes(undefined) ? undefined : ids.join();
}
