import { join } from 'node:path';
import { readIfPresent } from '../core/own-files.ts';
import type { TableName } from '../core/sql/names.ts';
import { warehouseDir } from './native/folder-volumes.ts';
import { catalogFile, findRecord } from './record.ts';

/**
 * The file metastore's entry for a table, which names its metadata and so changes with every commit.
 * Only the embedded catalog of a native cluster has one that this machine can read.
 */
export async function metastoreEntry(
  root: string,
  { catalog, schema, table }: TableName,
): Promise<string | undefined> {
  const record = await findRecord(root);
  if (record?.launch?.runtime !== 'native') return undefined;
  const settings = await readIfPresent(catalogFile(root, catalog));
  const folder =
    /^hive\.metastore\.catalog\.dir=(?:local:\/\/|file:\/\/.*\/(\w+)\/\w+)\/warehouse\/([^/\n]+)\/?$/m;
  const [, owner = record.projectId, name] = folder.exec(settings ?? '') ?? [];
  if (owner !== record.projectId || name !== catalog) return undefined;
  return readIfPresent(
    join(warehouseDir(record.projectId), 'warehouse', catalog, schema, table, '.trinoSchema'),
  );
}
