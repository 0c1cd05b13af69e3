import { UserError } from '../../../core/errors.ts';
import { type Column, quoteSchema, type TableName, tableKey } from '../../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import type { Row, Trino } from '../../../core/trino/trino.ts';
import { didYouMean } from '../../../core/words.ts';
import type { WorkerHeap } from '../../partition-memory.ts';
import { catalogConnectors } from '../../warehouse/warehouse.ts';
import { dropLeftovers, STAGING_PREFIX } from '../staging/staging-table.ts';
import type { Journal } from './journal.ts';
import { findOutcome, type LoadOutcome } from './load-outcome.ts';

/** A table that a user has asked to write to. */
export interface TargetTable {
  readonly name: TableName;
  readonly connector: string;
  /** Absent until the table exists. */
  readonly columns: readonly TargetColumn[] | undefined;
  readonly journal: Journal;
  readonly workerHeapMb?: WorkerHeap;
  /** Interrupted loads that committed, or may have, and that cannot simply be done again. */
  readonly interrupted: readonly LoadOutcome[];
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
  readonly workerHeapMb?: WorkerHeap;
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
      code: 'load-target',
      fix: 'Name a table instead.',
    });
  }
  // A killed load's last statement may be about to create or change this very table.
  const outcomes: LoadOutcome[] = [];
  for (const note of await journal.interrupted(name))
    outcomes.push(await findOutcome(trino, { name, connector, journal }, note));
  const neighbours = tables.map(([table]) => ({ ...name, table: String(table) }));
  await dropLeftovers(trino, neighbours);
  const columns = tables.length + outcomes.length > 0 ? await findColumns(trino, name) : undefined;
  const interrupted: LoadOutcome[] = [];
  for (const earlier of outcomes.filter(({ verdict }) => verdict !== 'absent')) {
    // A table that is not there, nor on its way, holds nobody's rows.
    if (columns || !earlier.hasEnded) interrupted.push(earlier);
    else journal.forget(earlier.note);
  }
  return { name, connector, journal, interrupted, columns, workerHeapMb: request.workerHeapMb };
}

/** Makes the schema of a new table for `work`, and takes it away again if `work` fails. */
export async function withSchema<T>(
  trino: Trino,
  { name, columns }: TargetTable,
  work: () => Promise<T>,
): Promise<T> {
  if (columns || !(await createSchema(trino, name))) return work();
  try {
    return await work();
  } catch (error) {
    // Trino refuses if a table has come into it meanwhile.
    const tidy = trino.withSession({ signal: null });
    await tidy.query(`DROP SCHEMA IF EXISTS ${quoteSchema(name)}`).catch(() => {});
    throw error;
  }
}

/** Whether this load made it. */
async function createSchema(trino: Trino, name: TableName): Promise<boolean> {
  // Not everyone who may create a table may create a schema, even one that exists.
  if (await hasSchema(trino, name)) return false;
  try {
    // Ctrl-C would leave it open who made the schema.
    await trino.withSession({ signal: null }).query(`CREATE SCHEMA ${quoteSchema(name)}`);
    return true;
  } catch (error) {
    if (await hasSchema(trino, name)) return false;
    throw error;
  }
}

async function findConnector(trino: Trino, { catalog }: TableName): Promise<string> {
  const connectors = await catalogConnectors(trino);
  const connector = connectors.get(catalog);
  if (connector) return connector;
  throw new UserError(`The cluster has no catalog ${catalog}.`, {
    code: 'catalog-missing',
    fix: `${didYouMean(catalog, connectors.keys())}It has ${[...connectors.keys()].sort().join(', ')}.`,
  });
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
    code: 'load-target',
    fix: 'Load the rows into another table, and let the model read that.',
  });
}
