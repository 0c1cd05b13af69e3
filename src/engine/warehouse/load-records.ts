import { deflateSync, inflateSync } from 'node:zlib';
import { digest } from '../../core/digest.ts';
import { quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import { rulesOf } from '../../project/models/kinds/model-kinds.ts';
import { loadRecordName } from '../names.ts';
import type { PhysicalTable } from '../state/records.ts';
import { put, type State, type StateChange } from '../state/state-store.ts';
import type { Writer } from '../writer.ts';
import type { Inventory } from './warehouse.ts';

// Most tables can load an interval twice. For those that cannot, a view in their schema repeats what state says of
// them, so that an older state which is put back learns what has been loaded since.

/** What the warehouse says of such tables, by key. */
export function readLoadRecords(
  { inventory, views }: Inventory,
  projectId: string,
): Map<string, PhysicalTable> {
  const tables = [...inventory]
    .filter(([, name]) => name.table === loadRecordName(name, projectId).table)
    .flatMap(([key]) => decode(views.get(key) ?? ''));
  return new Map(tables.map((table) => [tableKey(table.name), table]));
}

/** Brings state up to date with the tables that were loaded after it was saved. */
export function laterLoads({ tables }: State, records: ReadonlyMap<string, PhysicalTable>): StateChange[] {
  return [...records].flatMap(([key, later]) => {
    const own = tables.get(key);
    return own && (later.loads ?? 0) > (own.loads ?? 0) ? [put('tables', key, later)] : [];
  });
}

/** Sends a statement only for a schema whose records have changed. */
export async function writeLoadRecords(writer: Writer): Promise<void> {
  const { trino, projectId, inventory, loadRecords, ledger } = writer;
  // Another state's tables stay listed for as long as they exist.
  const others = [...loadRecords].filter(([key]) => inventory.has(key) && !ledger.state.tables.has(key));
  const wanted = [...others.map(([, table]) => table), ...unrepeatableTables(ledger.state)];
  const viewOf = ({ name }: PhysicalTable): TableName => loadRecordName(name, projectId);
  const views = [...wanted, ...loadRecords.values()].map(viewOf);
  for (const [key, view] of new Map(views.map((name) => [tableKey(name), name]))) {
    const listed = (tables: Iterable<PhysicalTable>): PhysicalTable[] =>
      [...tables]
        .filter((table) => tableKey(viewOf(table)) === key)
        .sort((a, b) => (a.name.table < b.name.table ? -1 : 1));
    const tables = listed(wanted);
    if (digest(tables) === digest(listed(loadRecords.values()))) continue;
    const statement =
      tables.length === 0
        ? `DROP VIEW IF EXISTS ${quoteTable(view)}`
        : `CREATE OR REPLACE VIEW ${quoteTable(view)} AS SELECT ${quoteString(encode(tables))} AS tables`;
    await trino.query(statement).catch((error: unknown) => {
      // The schema was dropped with its tables; or this is a gateway, whose receipt refuses an older state anyway.
      if (!isQueryError(error, 'SCHEMA_NOT_FOUND', 'CATALOG_NOT_FOUND', 'PERMISSION_DENIED')) throw error;
    });
  }
}

function unrepeatableTables({ tables, definitions }: State): PhysicalTable[] {
  const cumulative = new Set(
    [...definitions.values()]
      .filter(({ model }) => model.readsItself || rulesOf(model.kind).history.isCumulative)
      .map(({ model }) => model.key),
  );
  return [...tables.values()].filter(
    ({ type, complete, keepsHistory, model }) =>
      type === 'table' && complete && (keepsHistory || cumulative.has(model)),
  );
}

/** Compressed, because metastores limit the length of a view. */
function encode(tables: readonly PhysicalTable[]): string {
  return deflateSync(JSON.stringify(tables)).toString('base64');
}

/** A view that someone has overwritten says nothing. */
function decode(text: string): PhysicalTable[] {
  try {
    return JSON.parse(inflateSync(Buffer.from(text.split("'")[1] ?? '', 'base64')).toString());
  } catch {
    return [];
  }
}
