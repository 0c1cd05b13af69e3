import { catalogConnectors } from '../../engine/warehouse.ts';
import { UserError } from '../../errors.ts';
import { type Column, quoteSchema, type TableName, tableKey } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import type { Row, Trino } from '../../trino/trino.ts';
import { didYouMean } from '../../words.ts';
import { dropLeftovers, STAGING_PREFIX, stopLoad } from '../staging/staging-table.ts';
import type { Intent, Journal } from './journal.ts';

/** A table that a user has asked to write to. */
export interface TargetTable {
  readonly name: TableName;
  readonly connector: string;
  /** Absent until the table exists. */
  readonly columns: readonly TargetColumn[] | undefined;
  readonly journal: Journal;
  /** Appends to it that may or may not have committed. None is still running. */
  readonly interrupted: readonly Intent[];
}

export interface TargetColumn extends Column {
  readonly isNullable: boolean;
}

export interface TargetRequest extends Safeguards {
  readonly trino: Trino;
  readonly table: TableName;
}

/** What a load is given by the command around it. */
export interface Safeguards {
  readonly journal: Journal;
  /** The model that has this name for its view or physical table, if any. */
  readonly ownedByModel?: ((table: TableName) => Promise<string | undefined>) | undefined;
}

/** Where ldk, SQLMesh and Vulcan keep the tables behind models. */
const ENGINE_SCHEMA = /^(?:ldk|sqlmesh|vulcan)__/;

/** Refuses what is not the user's to write, and ends what killed loads left running. */
export async function openTargetTable(request: TargetRequest): Promise<TargetTable> {
  const { trino, table: name, journal, ownedByModel } = request;
  const model = await ownedByModel?.(name);
  if (model || ENGINE_SCHEMA.test(name.schema)) throw ownedBy(name, model);
  const connector = await findConnector(trino, name);
  const isTarget = `table_name = ${quoteString(name.table)}`;
  const isWanted = `(${isTarget} OR starts_with(table_name, '${STAGING_PREFIX}'))`;
  const tables = await readSchema(trino, name, 'tables', 'table_name, table_type', isWanted);
  if (tables.some(([table, type]) => table === name.table && type === 'VIEW')) {
    throw new UserError(`${tableKey(name)} is a view, which holds no rows.`, {
      fix: 'Name a table instead.',
    });
  }
  // A killed load's last statement may be about to create or change this very table.
  const interrupted = await stopInterrupted(request);
  const neighbours = tables.map(([table]) => ({ ...name, table: String(table) }));
  await dropLeftovers(trino, neighbours);
  return { name, connector, journal, interrupted, columns: await findColumns(trino, name) };
}

/** Makes the schema of a new table for `work`, and takes it away again if `work` fails. */
export async function withSchema<T>(
  trino: Trino,
  { name, columns }: TargetTable,
  work: () => Promise<T>,
): Promise<T> {
  // Not everyone who may create a table may create a schema, even one that exists.
  if (columns || (await hasSchema(trino, name))) return work();
  try {
    await trino.query(`CREATE SCHEMA IF NOT EXISTS ${quoteSchema(name)}`);
    return await work();
  } catch (error) {
    // Trino refuses if a table has come into it meanwhile.
    const tidy = trino.withSession({ signal: null });
    await tidy.query(`DROP SCHEMA IF EXISTS ${quoteSchema(name)}`).catch(() => {});
    throw error;
  }
}

async function findConnector(trino: Trino, { catalog }: TableName): Promise<string> {
  const connectors = await catalogConnectors(trino);
  const connector = connectors.get(catalog);
  if (connector) return connector;
  throw new UserError(`The cluster has no catalog ${catalog}.`, {
    fix: `${didYouMean(catalog, connectors.keys())}It has ${[...connectors.keys()].sort().join(', ')}.`,
  });
}

/** Gives the appends. Any other write is safe to repeat once it has stopped. */
async function stopInterrupted({ trino, table, journal }: TargetRequest): Promise<Intent[]> {
  const intents = await journal.interrupted(table);
  for (const intent of intents) {
    await stopLoad(trino, intent.tag);
    if (!intent.append) await journal.forget(intent);
  }
  return intents.filter(({ append }) => append);
}

async function findColumns(trino: Trino, name: TableName): Promise<TargetColumn[] | undefined> {
  const ofTable = `table_name = ${quoteString(name.table)} ORDER BY ordinal_position`;
  const rows = await readSchema(trino, name, 'columns', 'column_name, data_type, is_nullable', ofTable);
  if (rows.length === 0) return undefined;
  return rows.map(([column, type, nullable]) => ({
    name: String(column),
    type: String(type),
    isNullable: nullable !== 'NO',
  }));
}

async function readSchema(
  trino: Trino,
  { catalog, schema }: TableName,
  relation: 'tables' | 'columns',
  cells: string,
  condition: string,
): Promise<readonly Row[]> {
  const { rows } = await trino.query(
    `SELECT ${cells} FROM ${quoteIdentifier(catalog)}.information_schema.${relation} WHERE table_schema = ${quoteString(schema)} AND ${condition}`,
  );
  return rows;
}

async function hasSchema(trino: Trino, { catalog, schema }: TableName): Promise<boolean> {
  const { rows } = await trino.query(
    `SELECT 1 FROM ${quoteIdentifier(catalog)}.information_schema.schemata WHERE schema_name = ${quoteString(schema)}`,
  );
  return rows.length > 0;
}

function ownedBy(table: TableName, model: string | undefined): UserError {
  const owner = model ? `the model ${model}` : "a schema that holds models' tables";
  return new UserError(`${tableKey(table)} belongs to ${owner}, and only a plan or a run may write to it.`, {
    fix: 'Load the rows into another table, and let the model read that.',
  });
}
