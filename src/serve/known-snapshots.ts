import { metastoreEntry } from '../cluster/metastore-entry.ts';
import { digest } from '../core/digest.ts';
import { tableKey } from '../core/sql/names.ts';
import type { SnapshotReader } from '../engine/warehouse/iceberg-snapshots.ts';

/** A statement costs a third of a small query, so `read` is asked only about a table that may have had a commit. */
export function knownSnapshots(root: string, read: SnapshotReader): SnapshotReader {
  const known = new Map<string, { readonly stamp: string; readonly id: string }>();
  return async (table) => {
    // Read first, so that a commit in between costs another statement rather than going unseen.
    const entry = await metastoreEntry(root, table);
    if (entry === undefined) return read(table);
    const [key, stamp] = [tableKey(table), digest(entry)];
    const last = known.get(key);
    if (last?.stamp === stamp) return last.id;
    const id = await read(table);
    if (id !== undefined) known.set(key, { stamp, id });
    return id;
  };
}
