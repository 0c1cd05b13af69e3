import { UserError } from '../../../core/errors.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { shapeOf } from '../../../core/sql/types.ts';
import { CellError } from '../cells/cell-error.ts';
import { cellConverter } from '../cells/converter.ts';
import { comparable } from '../source.ts';
import { findColumn } from '../write/keys.ts';
import { openTargetTable, type TargetRequest, withSchema } from '../write/target-table.ts';
import { refuseUnsafeMode, writeRows } from '../write/write-rows.ts';
import { exactly, explainInexact, isDateOrTimestamp } from './exact-cast.ts';
import {
  checkRows,
  columnOf,
  describeRelation,
  type Relation,
  type ScdResult,
  storedColumn,
} from './relation.ts';
import { type Dimension, selectVersions } from './versions.ts';

/** The parameters of VDK's `scd2` template. */
interface Scd2Request extends TargetRequest {
  readonly source: TableName;
  readonly idColumns: readonly string[];
  /** By default, all of the source's other columns. */
  readonly valueColumns?: readonly string[] | undefined;
  /** By default, all values but the time of the update. */
  readonly trackedColumns?: readonly string[] | undefined;
  readonly updatedAtColumn?: string | undefined;
  readonly skColumn?: string | undefined;
  readonly activeFromColumn?: string | undefined;
  readonly activeToColumn?: string | undefined;
  readonly activeToMaxValue?: string | undefined;
}

/** Slowly changing dimension, type 2: the source's changes become versions, in one commit. */
export function loadScd2(request: Scd2Request): Promise<ScdResult> {
  return load(request).catch(explainInexact);
}

async function load(request: Scd2Request): Promise<ScdResult> {
  const { trino, table } = request;
  const target = await openTargetTable(request);
  refuseUnsafeMode(target, 'replace');
  const source = await describeRelation(trino, request.source);
  const updatedAt = columnOf(source, request.updatedAtColumn ?? 'updated_at', 'the time of the update');
  const dimension = describeDimension(request, source, updatedAt, target.columns);
  const { columns, ids, activeFrom } = dimension;
  const fresh = selectFresh(dimension, source, updatedAt);
  const sourceRows = await checkRows(
    trino,
    source.name,
    fresh,
    [...ids, activeFrom],
    [...ids, updatedAt.name],
  );
  const select = selectVersions(dimension, target.columns && `SELECT * FROM ${quoteTable(table)}`, fresh);
  await withSchema(trino, target, () =>
    writeRows(trino, target, { mode: 'replace', select, columns, key: [] }),
  );
  return { table: tableKey(table), created: !target.columns, sourceRows };
}

function describeDimension(
  request: Scd2Request,
  source: Relation,
  updatedAt: Column,
  stored: readonly Column[] | undefined,
): Dimension {
  const [surrogateKey, activeFrom, activeTo] = [
    comparable(request.skColumn ?? 'sk'),
    comparable(request.activeFromColumn ?? 'active_from'),
    comparable(request.activeToColumn ?? 'active_to'),
  ];
  const ids = request.idColumns.map((name) => columnOf(source, name, 'the id'));
  const keepsUpdatedAt = updatedAt.name !== activeFrom && stored?.some(({ name }) => name === updatedAt.name);
  const values =
    request.valueColumns?.map((name) => columnOf(source, name, 'a value')) ??
    source.columns.filter((column) => !ids.includes(column) && (column !== updatedAt || keepsUpdatedAt));
  const timeType = isDateOrTimestamp(updatedAt.type) ? storedColumn(updatedAt).type : 'timestamp(6)';
  const wanted: [Column, string][] = [
    [{ name: surrogateKey, type: 'varchar' }, 'the surrogate key'],
    [{ name: activeFrom, type: timeType }, "a version's start"],
    [{ name: activeTo, type: timeType }, "a version's end"],
    ...ids.map((column): [Column, string] => [column, 'the id']),
    ...values.map((column): [Column, string] => [column, 'a value']),
  ];
  refuseTwoRoles(wanted);
  const target = { name: request.table, columns: stored ?? wanted.map(([column]) => storedColumn(column)) };
  const [key, , end] = wanted.map(([{ name }, role]) => columnOf(target, name, role)) as [
    Column,
    Column,
    Column,
  ];
  refuseShortKey(key);
  const valueNames = values.map(({ name }) => name);
  return {
    columns: target.columns,
    surrogateKey,
    activeFrom,
    activeTo,
    ids: ids.map(({ name }) => name),
    values: valueNames,
    tracked:
      request.trackedColumns?.map((name) =>
        findColumn(name, valueNames, 'The list of values', 'a tracked one'),
      ) ?? valueNames.filter((name) => name !== updatedAt.name),
    openEnd: openEnd(request.activeToMaxValue ?? '9999-12-31', end.type),
  };
}

/** The source's rows as versions that have not been given an end yet. */
function selectFresh(dimension: Dimension, source: Relation, updatedAt: Column): string {
  const cell = ({ name, type }: Column): string => {
    if (name === dimension.surrogateKey) return `CAST(CAST(uuid() AS varchar) AS ${type})`;
    if (name === dimension.activeFrom) return exactly(updatedAt, type);
    const isGiven = dimension.ids.includes(name) || dimension.values.includes(name);
    return isGiven ? exactly(columnOf(source, name, 'a value'), type) : `CAST(NULL AS ${type})`;
  };
  const cells = dimension.columns.map((column) => `${cell(column)} AS ${quoteIdentifier(column.name)}`);
  return `SELECT ${cells.join(', ')} FROM ${quoteTable(source.name)}`;
}

function openEnd(text: string, type: string): string {
  try {
    const value = /^null$/i.test(text) ? null : cellConverter(shapeOf(type))(text);
    return `CAST(${value === null ? 'NULL' : quoteString(value)} AS ${type})`;
  } catch (error) {
    if (!(error instanceof CellError)) throw error;
    throw new UserError(`An open version is to end at ${JSON.stringify(text)}, which ${error.problem}.`, {
      code: 'scd-load',
      fix: `Give --active-to-max-value a ${type}, such as 9999-12-31, or NULL.`,
      exitCode: 2,
    });
  }
}

function refuseTwoRoles(roles: readonly (readonly [Column, string])[]): void {
  const taken = new Map<string, string>();
  for (const [{ name }, role] of roles) {
    if (taken.has(name)) {
      throw new UserError(`The column ${name} would be both ${taken.get(name)} and ${role}.`, {
        code: 'scd-load',
        fix: 'Give it one role: name the others with their options, or list --value-columns.',
        exitCode: 2,
      });
    }
    taken.set(name, role);
  }
}

function refuseShortKey({ name, type }: Column): void {
  const { name: kind, sizes } = shapeOf(type);
  if (kind === 'uuid' || (/char$/.test(kind) && (sizes[0] ?? 36) >= 36)) return;
  throw new UserError(`The surrogate key ${name} is ${type}, which cannot hold a UUID.`, {
    code: 'scd-load',
    fix: 'Make it VARCHAR or UUID, or name another column with --sk-column.',
  });
}
