import { quoteSchema, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';

/** The SQL of views as Trino stores it, by key. */
export type ViewTexts = ReadonlyMap<string, string>;

export interface Inventory {
  /** Tables and views, by key. */
  readonly inventory: ReadonlyMap<string, TableName>;
  readonly views: ViewTexts;
}

const LISTINGS = { tables: 'NULL', views: 'view_definition' } as const;
/** How a REST catalog fails when it is asked about a schema that does not exist. */
export const LISTING_FAILED = ['GENERIC_INTERNAL_ERROR', 'ICEBERG_CATALOG_ERROR'];
/** Trino looks up each name in each schema, one after another, so for more it is no quicker than a listing. */
const MAX_LOOKUPS = 10;

/** All that is in the schemas of `near`, in one statement a catalog. A catalog that does not exist holds nothing. */
export async function takeInventory(trino: Trino, near: readonly TableName[]): Promise<Inventory> {
  const found = await readInformationSchema(trino, ['tables', 'views'], near);
  return { inventory: new Map(found.map(({ name }) => [tableKey(name), name])), views: textsOf(found) };
}

/** The text of every view in the schemas of `near`. */
export async function viewDefinitions(trino: Trino, near: readonly TableName[]): Promise<ViewTexts> {
  return textsOf(await readInformationSchema(trino, ['views'], near));
}

/** The text of those of `names` that are views, and perhaps of others near them. */
export async function namedViews(trino: Trino, names: readonly TableName[]): Promise<ViewTexts> {
  const list = names.map(({ table }) => quoteString(table)).join(', ');
  const filter = names.length > MAX_LOOKUPS ? '' : ` AND table_name IN (${list})`;
  return textsOf(await readInformationSchema(trino, ['views'], names, filter));
}

/** The connector behind each catalog. */
export async function catalogConnectors(trino: Trino): Promise<Map<string, string>> {
  const { rows } = await trino.query('SELECT catalog_name, connector_name FROM system.metadata.catalogs');
  return new Map(rows.map(([catalog, connector]) => [String(catalog), String(connector)]));
}

/** Empty for a table that no commit has written to. */
export async function icebergSnapshotId(trino: Trino, table: TableName): Promise<string> {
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

/** Drops the schemas of `names`, apart from those that still hold something. */
export async function dropEmptySchemas(trino: Trino, names: readonly TableName[]): Promise<void> {
  for (const schema of new Set(names.map(quoteSchema))) {
    await trino.query(`DROP SCHEMA IF EXISTS ${schema}`).catch((error: unknown) => {
      if (!isQueryError(error, 'SCHEMA_NOT_EMPTY', 'CATALOG_NOT_FOUND', 'PERMISSION_DENIED')) throw error;
    });
  }
}

interface Listed {
  readonly name: TableName;
  readonly text: Value | undefined;
}

function textsOf(found: readonly Listed[]): ViewTexts {
  return new Map(found.flatMap(({ name, text }) => (text ? [[tableKey(name), String(text)]] : [])));
}

async function readInformationSchema(
  trino: Trino,
  relations: readonly (keyof typeof LISTINGS)[],
  near: readonly TableName[],
  filter: string = '',
): Promise<Listed[]> {
  const readCatalog = async (catalog: string): Promise<Listed[]> => {
    const schemas = new Set(
      near.filter((name) => name.catalog === catalog).map(({ schema }) => quoteString(schema)),
    );
    const list = [...schemas].join(', ');
    const read = async (condition: string): Promise<Listed[]> => {
      const selects = relations.map(
        (relation) => `SELECT table_schema, table_name, ${LISTINGS[relation]}
FROM ${quoteIdentifier(catalog)}.information_schema.${relation} WHERE ${condition}`,
      );
      const { rows } = await trino.query(selects.join('\nUNION ALL\n'));
      return rows.map(([schema, table, text]) => ({
        name: { catalog, schema: String(schema), table: String(table) },
        text,
      }));
    };
    return read(`table_schema IN (${list})${filter}`).catch((error: unknown) => {
      if (isQueryError(error, 'CATALOG_NOT_FOUND')) return [];
      if (!isQueryError(error, ...LISTING_FAILED)) throw error;
      // Given a function in place of IN, Trino lists the schemas and asks only about those that exist.
      // That is not the first try, as a file metastore would read all its folders.
      return read(`contains(ARRAY[${list}], table_schema)`);
    });
  };
  return (await Promise.all([...new Set(near.map(({ catalog }) => catalog))].map(readCatalog))).flat();
}
