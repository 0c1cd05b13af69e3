import { UserError } from '../core/errors.ts';
import type { Column } from '../core/sql/names.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import { pairFields } from '../core/sql/row-fields.ts';
import { printType } from '../core/sql/type-syntax.ts';
import { castByName, icebergType, missingFields, shapeOf } from '../core/sql/types.ts';
import { findColumn } from '../project/models/find-column.ts';
import { isMaterialized, isView, rulesOf } from '../project/models/kinds/model-kinds.ts';
import type { Model } from '../project/models/model.ts';

/** The columns that readers of `model` see, given those of its query. */
export function modelColumns(model: Model, queried: readonly Column[]): Column[] {
  if (!isMaterialized(model.kind)) {
    // A view takes any type but that of a bare NULL.
    return namedColumns(model, queried).map((column) =>
      column.type === 'unknown' && isView(model.kind)
        ? { ...column, type: storedType(model, column) }
        : column,
    );
  }
  const given = ownColumns(model, model.columns ?? namedColumns(model, queried));
  const columns = given.map((column) => ({ name: column.name, type: storedType(model, column) }));
  for (const column of columns) sourceOf(model, queried, column, 'columns');
  for (const { column } of model.partitionedBy) findColumn(model, columns, column, 'partitioned_by');
  const { named = {}, added = [] } = rulesOf(model.kind).columns;
  for (const [option, name] of Object.entries(named)) findColumn(model, columns, name, option);
  return [...columns, ...added.map(({ name, type }) => ({ name, type: icebergType(type) }))];
}

/** Those that the query fills: all but those that the kind adds. */
export function ownColumns({ kind }: Model, columns: readonly Column[]): Column[] {
  const { added = [] } = rulesOf(kind).columns;
  return columns.filter(({ name }) => !added.some((column) => column.name === name));
}

/** Picks `columns` from the query by name, converted to their stored types. */
export function selectList(model: Model, columns: readonly Column[], queried: readonly Column[]): string {
  return ownColumns(model, columns)
    .map((column) => {
      const source = sourceOf(model, queried, column, model.columns ? 'columns' : 'its table');
      if (!model.columns) refuseDrift(model, source, column);
      return `${convert(source, column.type)} AS ${quoteIdentifier(column.name)}`;
    })
    .join(', ');
}

export function convert({ name, type }: Column, storedAs: string): string {
  const column = quoteIdentifier(name);
  return type === storedAs ? column : castByName(column, type, storedAs);
}

/** The query's column that fills `column`. */
function sourceOf(model: Model, queried: readonly Column[], column: Column, namedIn: string): Column {
  const source = findColumn(model, queried, column.name, namedIn);
  const [field] = source.type === column.type ? [] : missingFields(source, column.type);
  if (field === undefined) return source;
  throw new UserError(`${model.key} has ${field} in ${namedIn}, but its query gives no such field.`, {
    code: 'columns',
    place: model.place,
    details: [`The query gives: ${source.name} ${source.type}`],
    fix: model.columns
      ? 'ROW fields are matched by name. Change columns, or name the fields with a CAST in the query.'
      : "Change the model's `stamp`, and run `ldk plan`.",
  });
}

/** What a stored column gains and loses by taking another type. ROW fields are named by path, such as `size.width`. */
export function fieldChanges(
  { name, type }: Column,
  next: string,
): Record<'added' | 'dropped' | 'narrowed', string[]> {
  const pairs = type === next ? [] : pairFields(name, shapeOf(type), shapeOf(next));
  return {
    added: pairs.filter(({ from }) => !from).map(({ path }) => path),
    dropped: pairs.filter(({ to }) => !to).map(({ path }) => path),
    narrowed: pairs.flatMap(({ path, from, to }) =>
      from && to && !holdsAllScalars(printType(from), printType(to))
        ? [`${path} goes from ${printType(from)} to ${printType(to)}`]
        : [],
    ),
  };
}

const LOSSLESS: Readonly<Record<string, readonly string[]>> = {
  integer: ['bigint', 'double', 'varchar'],
  bigint: ['varchar'],
  real: ['double'],
  date: ['timestamp(6)', 'timestamp(6) with time zone'],
  'timestamp(6)': ['timestamp(6) with time zone'],
};

const INTEGER_DIGITS: Readonly<Record<string, number>> = { integer: 10, bigint: 19 };

/** Whether every value of one stored type is also a value of the other. */
export function holdsAllValues(from: string, to: string): boolean {
  const { dropped, narrowed } = fieldChanges({ name: '', type: from }, to);
  return dropped.length + narrowed.length === 0;
}

function holdsAllScalars(from: string, to: string): boolean {
  if (from === to || LOSSLESS[from]?.includes(to)) return true;
  const [source, target] = [digitsOf(from), to.startsWith('decimal') ? digitsOf(to) : undefined];
  return !!source && !!target && target.whole >= source.whole && target.fraction >= source.fraction;
}

function digitsOf(type: string): { whole: number; fraction: number } | undefined {
  const [, precision = INTEGER_DIGITS[type], scale = 0] = /^decimal\((\d+), ?(\d+)\)$/.exec(type) ?? [];
  return precision === undefined
    ? undefined
    : { whole: Number(precision) - Number(scale), fraction: Number(scale) };
}

/** A cast that the user did not write must never round a value. */
function refuseDrift(model: Model, source: Column, stored: Column): void {
  if (source.type === 'unknown' || holdsAllValues(storedType(model, source), stored.type)) return;
  throw new UserError(
    `A source of ${model.key} has changed: ${stored.name} is now ${source.type}, but its table holds ${stored.type}.`,
    {
      code: 'columns',
      place: model.place,
      fix: "Change the model's `stamp`, or cast the column, and run `ldk plan`.",
    },
  );
}

function namedColumns(model: Model, queried: readonly Column[]): Column[] {
  const seen = new Set<string>();
  return queried.map(({ name: written, type }, index) => {
    const name = written.toLowerCase();
    if (name === '' || seen.has(name)) {
      const fault = name === '' ? `Column ${index + 1} has no name` : `Two columns are named ${name}`;
      throw new UserError(`${fault} in the query of ${model.key}.`, {
        code: 'columns',
        place: model.query?.place,
        fix: 'Give each column a name of its own with AS.',
      });
    }
    seen.add(name);
    return { name, type };
  });
}

function storedType(model: Model, { name, type }: Column): string {
  try {
    return icebergType(type);
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`Column ${name} of ${model.key}: ${cause.message}`, {
      code: 'columns',
      place: model.place,
      fix: cause.fix,
    });
  }
}
