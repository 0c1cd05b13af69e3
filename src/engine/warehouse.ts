import { quoteSchema, quoteTable, type TableName, tableKey } from '../sql/names.ts';
import { quoteIdentifier, quoteString } from '../sql/quote.ts';
import { isQueryError } from '../trino/query-error.ts';
import type { Row, Trino } from '../trino/trino.ts';

/** Every table and view in the schemas of `near`. A catalog that does not exist holds none. */
export async function listNeighbours(trino: Trino, near: readonly TableName[]): Promise<TableName[]> {
  return (await readInformationSchema(trino, 'tables', [], near)).map(({ name }) => name);
}

/** The text of every view in the schemas of `near`, by key. */
export async function viewDefinitions(
  trino: Trino,
  near: readonly TableName[],
): Promise<Map<string, string>> {
  const views = await readInformationSchema(trino, 'views', ['view_definition'], near);
  return new Map(views.map(({ name, cells }) => [tableKey(name), String(cells[0])]));
}

/** The connector behind each catalog. */
export async function catalogConnectors(trino: Trino): Promise<Map<string, string>> {
  const { rows } = await trino.query('SELECT catalog_name, connector_name FROM system.metadata.catalogs');
  return new Map(rows.map(([catalog, connector]) => [String(catalog), String(connector)]));
}

/** Empty for a table that no commit has written to. */
export async function currentSnapshot(trino: Trino, table: TableName): Promise<string> {
  const refs = quoteTable({ ...table, table: `${table.table}$refs` });
  const { rows } = await trino.query(`SELECT snapshot_id FROM ${refs} WHERE name = 'main'`);
  return String(rows[0]?.[0] ?? '');
}

/** Creates the schemas of `names`, apart from those that `existing` shows are there. */
export async function createSchemas(
  trino: Trino,
  names: readonly TableName[],
  existing: Iterable<TableName>,
): Promise<void> {
  const known = new Set([...existing].map(quoteSchema));
  for (const schema of new Set(names.map(quoteSchema))) {
    if (!known.has(schema)) await trino.query(`CREATE SCHEMA IF NOT EXISTS ${schema}`);
  }
}

async function readInformationSchema(
  trino: Trino,
  relation: 'tables' | 'views',
  columns: readonly string[],
  near: readonly TableName[],
): Promise<{ name: TableName; cells: Row }[]> {
  const readCatalog = async (catalog: string): Promise<{ name: TableName; cells: Row }[]> => {
    const schemas = new Set(
      near.filter((name) => name.catalog === catalog).map(({ schema }) => quoteString(schema)),
    );
    try {
      const { rows } = await trino.query(
        `SELECT ${['table_schema', 'table_name', ...columns].join(', ')}
FROM ${quoteIdentifier(catalog)}.information_schema.${relation} WHERE table_schema IN (${[...schemas].join(', ')})`,
      );
      return rows.map(([schema, table, ...cells]) => ({
        name: { catalog, schema: String(schema), table: String(table) },
        cells,
      }));
    } catch (error) {
      if (isQueryError(error, 'CATALOG_NOT_FOUND')) return [];
      throw error;
    }
  };
  return (await Promise.all([...new Set(near.map(({ catalog }) => catalog))].map(readCatalog))).flat();
}
