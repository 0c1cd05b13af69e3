import { UserError } from '../../../core/errors.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { openTargetTable, type TargetRequest, withSchema } from '../write/target-table.ts';
import { refuseUnsafeMode, writeRows } from '../write/write-rows.ts';
import { exactly, explainInexact } from './exact-cast.ts';
import {
  checkRows,
  columnOf,
  describeRelation,
  type Relation,
  type ScdResult,
  storedColumn,
} from './relation.ts';

interface Scd1Request extends TargetRequest {
  readonly source: TableName;
  /** With these, rows that the source lacks are kept. Without, the source's rows replace them all. */
  readonly idColumns?: readonly string[] | undefined;
}

/** Slowly changing dimension, type 1: the source's values overwrite the table's, in one commit. */
export function loadScd1(request: Scd1Request): Promise<ScdResult> {
  return load(request).catch(explainInexact);
}

async function load(request: Scd1Request): Promise<ScdResult> {
  const { trino, table, idColumns = [] } = request;
  const mode = idColumns.length > 0 ? 'upsert' : 'replace';
  const target = await openTargetTable(request);
  refuseUnsafeMode(target, mode);
  const source = await describeRelation(trino, request.source);
  const columns = target.columns ?? source.columns.map(storedColumn);
  refuseOtherColumns(source, table, columns);
  const key = idColumns.map((name) => columnOf(source, name, 'the id').name);
  const cells = columns.map(
    ({ name, type }) => `${exactly(columnOf(source, name, 'a value'), type)} AS ${quoteIdentifier(name)}`,
  );
  const select = `SELECT ${cells.join(', ')} FROM ${quoteTable(source.name)}`;
  const sourceRows = await checkRows(trino, source.name, select, key);
  await withSchema(trino, target, () => writeRows(trino, target, { mode, select, columns, key }));
  return { table: tableKey(table), created: !target.columns, sourceRows };
}

function refuseOtherColumns(source: Relation, table: TableName, columns: readonly Column[]): void {
  const onlyIn = (owner: TableName, own: readonly Column[], others: readonly Column[]): string[] => {
    const names = own.map(({ name }) => name).filter((name) => !others.some((other) => other.name === name));
    return names.length > 0 ? [`Only in ${tableKey(owner)}: ${names.join(', ')}`] : [];
  };
  const details = [
    ...onlyIn(source.name, source.columns, columns),
    ...onlyIn(table, columns, source.columns),
  ];
  if (details.length === 0) return;
  throw new UserError(`${tableKey(source.name)} and ${tableKey(table)} do not have the same columns.`, {
    code: 'scd-load',
    details,
    fix: "Load from a view that has the target's columns, in any order, or alter the target.",
  });
}
