import { findRecord } from '../../cluster/record.ts';
import { mapAtOnce } from '../../core/at-once.ts';
import { asUserError } from '../../core/errors.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { OWN_SCHEMA_PREFIX } from '../../project/models/model.ts';
import { parseTableName } from '../../project/models/table-name.ts';
import { locateTable, locationOf, type TableLocation } from '../locate.ts';

export interface IcebergTable extends TableLocation {
  /** The name that the user knows: a model's, or else the table's own. */
  readonly known: TableName;
}

const LOCATED_AT_ONCE = 4;

/** The named tables and models, or else all that have files in ldk's own Iceberg catalogs. */
export async function icebergTables(
  workspace: Workspace,
  typed: readonly string[],
  environment: string,
): Promise<IcebergTable[]> {
  const { config, store, progress } = workspace;
  if (typed.length > 0) {
    return mapAtOnce([...new Set(typed)], 1, async (each) => ({
      ...(await locateTable(workspace, each, environment)),
      known: parseTableName(each, config.catalog),
    }));
  }
  const release = (await store.read()).environments.get(environment)?.release ?? {};
  const wanted = [
    ...Object.values(release).flatMap(({ name, table }) => (table ? { known: name, table } : [])),
    ...(await plainTables(workspace))
      .filter((name) => !release[tableKey(name)])
      .map((name) => ({ known: name, table: name })),
  ].sort((a, b) => (tableKey(a.known) < tableKey(b.known) ? -1 : 1));
  const found = await mapAtOnce(wanted, LOCATED_AT_ONCE, async ({ known, table }) => {
    try {
      const location = await locationOf(workspace, table, known);
      return location ? [{ ...location, known }] : [];
    } catch (error) {
      progress.warn(`${tableKey(known)} is left out: ${asUserError(error).message}`);
      return [];
    }
  });
  return found.flat();
}

async function plainTables({ trino, config }: Workspace): Promise<TableName[]> {
  const kinds = Object.entries((await findRecord(config.root))?.launch?.catalogKinds ?? {});
  const names: TableName[] = [];
  for (const [catalog] of kinds.filter(([, kind]) => kind.startsWith('iceberg'))) {
    const { rows } = await trino.query(
      `SELECT table_schema, table_name FROM ${quoteIdentifier(catalog)}.information_schema.tables
WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('information_schema', 'system') AND NOT starts_with(table_schema, '${OWN_SCHEMA_PREFIX}')`,
    );
    names.push(...rows.map(([schema, table]) => ({ catalog, schema: String(schema), table: String(table) })));
  }
  return names;
}
