import { dirname, normalize, relative } from 'node:path';
import { warehouseDir } from '../cluster/native/folder-volumes.ts';
import { findRecord } from '../cluster/record.ts';
import { copiesDir } from '../cluster/table-files.ts';
import { UserError } from '../core/errors.ts';
import { quoteTable, type TableName, tableKey } from '../core/sql/names.ts';
import { isQueryError } from '../core/trino/query-error.ts';
import type { Trino } from '../core/trino/trino.ts';
import type { Workspace } from '../engine/workspace.ts';
import { tryTableName } from '../project/models/table-name.ts';

/** What another tool needs to read an Iceberg table. */
export interface TableLocation {
  readonly name: TableName;
  /** The URL of its current metadata file. */
  readonly metadata: string;
}

const FILE = 'file://';

/** Finds the table that holds a model's rows in that environment, or else the table of that name. */
export async function locateTable(
  workspace: Workspace,
  typed: string,
  environment: string,
): Promise<TableLocation> {
  const { config, store } = workspace;
  const asked = tryTableName(typed, config.catalog);
  if (!asked) {
    throw new UserError(`${typed} is not a name with a schema.`, {
      code: 'usage',
      fix: 'Write it as schema.table or catalog.schema.table.',
      exitCode: 2,
    });
  }
  const release = (await store.read()).environments.get(environment)?.release;
  const location = await locationOf(workspace, release?.[tableKey(asked)]?.table ?? asked, asked);
  if (!location) {
    throw new UserError(
      `${tableKey(asked)} is neither an Iceberg table nor a model that has one in ${environment}.`,
      {
        code: 'not-found',
        fix: 'Check the name, or plan the model. A VIEW or EMBEDDED model has no files: read it through Trino.',
      },
    );
  }
  return location;
}

/** Undefined unless `name` is an Iceberg table. `asked` is the name by which the user knows it. */
export async function locationOf(
  { trino, config, projectId }: Workspace,
  name: TableName,
  asked: TableName,
): Promise<TableLocation | undefined> {
  const metadata = await metadataFile(trino, name);
  if (!metadata) return undefined;
  if (!/^(file|local):/.test(metadata)) return { name, metadata };
  const inDocker = (await findRecord(config.root))?.launch?.runtime === 'docker';
  const root = inDocker ? copiesDir(projectId) : warehouseDir(projectId);
  const folder = normalize(dirname(dirname(metadata.slice(FILE.length))));
  if (!metadata.startsWith(FILE) || !folder.startsWith(`${root}/`)) {
    throw new UserError(`${tableKey(asked)} names its files by paths that only Trino can follow.`, {
      code: 'not-found',
      details: [metadata],
      fix: 'It may be from an earlier ldk or another machine. Run `ldk up`, then copy it with CREATE TABLE … AS, or build all afresh after `ldk reset`.',
    });
  }
  if (inDocker) {
    const { copyFromVolume } = await import('../cluster/docker/volume-files.ts');
    await copyFromVolume(projectId, relative(root, folder), folder);
  }
  return { name, metadata };
}

async function metadataFile(trino: Trino, name: TableName): Promise<string | undefined> {
  const log = quoteTable({ ...name, table: `${name.table}$metadata_log_entries` });
  try {
    // Two commits can share a millisecond. A file's name starts with its number.
    const { rows } = await trino.query(`SELECT file FROM ${log} ORDER BY timestamp DESC, file DESC LIMIT 1`);
    return String(rows[0]?.[0]);
  } catch (error) {
    if (isQueryError(error, 'TABLE_NOT_FOUND', 'SCHEMA_NOT_FOUND', 'CATALOG_NOT_FOUND')) return undefined;
    throw error;
  }
}
