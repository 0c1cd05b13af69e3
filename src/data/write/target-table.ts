import { catalogConnectors } from '../../engine/warehouse.ts';
import { UserError } from '../../errors.ts';
import { type Column, quoteSchema, type TableName, tableKey } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import type { Row, Trino } from '../../trino/trino.ts';
import { didYouMean } from '../../words.ts';
import { dropLeftovers, isLeftover, STAGING_PREFIX, stopLoad } from '../staging/staging-table.ts';

/** A table that a user has asked to write to. */
export interface TargetTable {
  readonly name: TableName;
  readonly connector: string;
  /** Absent until the table exists. */
  readonly columns: readonly TargetColumn[] | undefined;
  /** The staging tables that killed loads left in its schema. None of those loads is still running. */
  readonly leftovers: readonly TableName[];
}

export interface TargetColumn extends Column {
  readonly isNullable: boolean;
}

export interface TargetRequest {
  readonly trino: Trino;
  readonly table: TableName;
  /** The model whose view or physical table has this name, if any. */
  readonly ownedByModel?: ((table: TableName) => Promise<string | undefined>) | undefined;
}

/** Where ldk, SQLMesh and Vulcan keep the tables behind models. */
const ENGINE_SCHEMA = /^(?:ldk|sqlmesh|vulcan)__/;

/** Refuses what is not the user's to write. Leftovers go only once `work` has succeeded, since it may need them again. */
export async function withTargetTable<T>(
  { trino, table, ownedByModel }: TargetRequest,
  work: (target: TargetTable) => Promise<T>,
): Promise<T> {
  const model = await ownedByModel?.(table);
  if (model || ENGINE_SCHEMA.test(table.schema)) throw ownedBy(table, model);
  const target = await findTarget(trino, table);
  const result = await work(target);
  // The rows are in, which a failure to tidy up must not call into doubt.
  await dropLeftovers(trino, target.leftovers).catch(() => {});
  return result;
}

/** For a table that does not exist yet. It looks first, since not everyone who may create a table may create a schema. */
export async function ensureSchema(trino: Trino, { name, columns }: TargetTable): Promise<void> {
  if (columns) return;
  const { rows } = await trino.query(
    `SELECT 1 FROM ${quoteIdentifier(name.catalog)}.information_schema.schemata WHERE schema_name = ${quoteString(name.schema)}`,
  );
  if (rows.length === 0) await trino.query(`CREATE SCHEMA IF NOT EXISTS ${quoteSchema(name)}`);
}

async function findTarget(trino: Trino, name: TableName): Promise<TargetTable> {
  const connectors = await catalogConnectors(trino);
  const connector = connectors.get(name.catalog);
  if (!connector) {
    throw new UserError(`The cluster has no catalog ${name.catalog}.`, {
      fix: `${didYouMean(name.catalog, connectors.keys())}It has ${[...connectors.keys()].sort().join(', ')}.`,
    });
  }
  const inSchema = async (relation: string, cells: string, rest: string): Promise<readonly Row[]> => {
    const from = `${quoteIdentifier(name.catalog)}.information_schema.${relation}`;
    return (
      await trino.query(
        `SELECT ${cells} FROM ${from} WHERE table_schema = ${quoteString(name.schema)} AND ${rest}`,
      )
    ).rows;
  };
  const isTarget = `table_name = ${quoteString(name.table)}`;
  const tables = await inSchema(
    'tables',
    'table_name, table_type',
    `(${isTarget} OR starts_with(table_name, '${STAGING_PREFIX}'))`,
  );
  if (tables.some(([table, type]) => table === name.table && type === 'VIEW')) {
    throw new UserError(`${tableKey(name)} is a view, which holds no rows.`, {
      fix: 'Name a table instead.',
    });
  }
  const leftovers = tables.map(([table]) => ({ ...name, table: String(table) })).filter(isLeftover);
  // A killed load's last statement may be about to create or change this very table.
  for (const leftover of leftovers) await stopLoad(trino, leftover);
  const columns = (
    await inSchema('columns', 'column_name, data_type, is_nullable', `${isTarget} ORDER BY ordinal_position`)
  ).map(([column, type, nullable]) => ({
    name: String(column),
    type: String(type),
    isNullable: nullable !== 'NO',
  }));
  return { name, connector, leftovers, columns: columns.length > 0 ? columns : undefined };
}

function ownedBy(table: TableName, model: string | undefined): UserError {
  const owner = model ? `the model ${model}` : "a schema that holds models' tables";
  return new UserError(`${tableKey(table)} belongs to ${owner}, and only a plan or a run may write to it.`, {
    fix: 'Load the rows into another table, and let the model read that.',
  });
}
