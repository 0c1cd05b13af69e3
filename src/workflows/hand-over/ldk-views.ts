import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import type { LocalCluster } from '../../cluster/connect.ts';
import { isWritable } from '../../cluster/render/catalogs.ts';
import { UserError } from '../../core/errors.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { viewMark } from '../../engine/names.ts';
import { catalogConnectors } from '../../engine/warehouse/warehouse.ts';
import type { Config } from '../../project/config/config.ts';
import { readProject } from '../../project/project.ts';
import { needsPython } from '../../project/python/needs-python.ts';
import type { Settings } from '../../project/settings/settings.ts';
import type { ExternalEngine } from './engines.ts';
import { hasPythonConfig } from './stand-in.ts';

/** Trino adds this schema to an Iceberg catalog, and a REST catalog fails when it is asked for its views. */
const STORED_SCHEMAS = "NOT contains(ARRAY['system'], table_schema)";

/**
 * The programs replace a view without asking, and drop an expired environment's schemas whole. So none of
 * ldk's views may be in a schema of the project's models, in any environment.
 */
export async function refuseLdkViews(
  engine: ExternalEngine,
  config: Config,
  settings: Settings,
  cluster: LocalCluster,
): Promise<void> {
  const views = await markedViews(config, settings, cluster);
  if (views.length === 0) return;
  // A model that ldk cannot read by itself, such as one in Python, could have any name.
  const read =
    hasPythonConfig(config.root) || needsPython(config) ? undefined : await readProject(config.root);
  const schemas = new Set(read?.project.models.map(({ name }) => baseSchema(name)));
  const view = views.find((name) => read?.problems.length !== 0 || schemas.has(baseSchema(name)));
  if (!view) return;
  throw new UserError(`ldk's own engine built ${tableKey(view)}, and ${engine} could replace it.`, {
    code: 'foreign-table',
    fix: 'Use --engine ldk, or clear the local warehouse with `ldk reset` and then change engines.',
  });
}

async function markedViews(
  config: Config,
  settings: Settings,
  { trino, projectId }: LocalCluster,
): Promise<TableName[]> {
  const running = await catalogConnectors(trino);
  const selects = (await chooseCatalogs(config, settings))
    .filter(({ catalog }) => isWritable(catalog) && running.has(catalog.name))
    .map(({ catalog }) => quoteIdentifier(catalog.name))
    .map(
      (catalog) => `SELECT table_catalog, table_schema, table_name FROM ${catalog}.information_schema.views
WHERE strpos(view_definition, ${quoteString(viewMark(projectId))}) > 0 AND ${STORED_SCHEMAS}`,
    );
  if (selects.length === 0) return [];
  const { rows } = await trino.query(`${selects.join('\nUNION ALL ')}\nORDER BY 1, 2, 3`);
  return rows.map(([catalog, schema, table]) => ({
    catalog: String(catalog),
    schema: String(schema),
    table: String(table),
  }));
}

/** Without an environment's suffix, and without the catalog, which an environment may change. */
function baseSchema({ schema }: TableName): string {
  return schema.split('__')[0] ?? schema;
}
