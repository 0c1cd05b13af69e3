import { didYouMean } from '../../../core/words.ts';
import { findNamed, type SemanticLayer } from '../../layer.ts';
import { listModels, type QueryableModel } from '../../members.ts';
import { inexact, SqlError } from '../errors.ts';
import type { Expression } from '../read/tree.ts';
import type { Relation } from '../translate/value.ts';

/** Equating it in two tables asks for their declared join, for tools that cannot write CROSS JOIN. It is always NULL. */
export const JOIN_FIELD = '__joinField';

/** The tables of a FROM clause. */
export interface Scope {
  readonly tables: readonly Table[];
  readonly outer?: Scope | undefined;
}

export interface Table {
  readonly alias: string;
  readonly columns: readonly Column[];
}

export interface Column {
  readonly name: string;
  readonly expression: Expression;
  /** `*` leaves out all but dimensions. */
  readonly notInStar?: boolean;
  /** Of the second column that USING names. */
  readonly needsTable?: boolean;
}

export function findTable(layer: SemanticLayer, name: string): QueryableModel {
  const models = listModels(layer);
  const model = findNamed(models, name);
  if (model) return model;
  const fix = `${didYouMean(name, namesOf(models))}Only semantic models and metrics are tables here; \`ldk sql\` reads the others.`;
  throw new SqlError('unknown-table', `There is no table ${name}.`, fix);
}

export function modelColumns(model: QueryableModel): Column[] {
  const members = model.members.map((each): Column => {
    const field = { ...each, member: `${model.name}.${each.name}` };
    const expression = { kind: 'field', field, text: each.name } as const;
    return { name: each.name, expression, notInStar: each.role !== 'dimension' };
  });
  const nothing = { kind: 'literal', type: 'null', value: '', text: JOIN_FIELD } as const;
  return [...members, { name: JOIN_FIELD, expression: nothing, notInStar: true }];
}

/** Of a relation that FROM calls `alias`. */
export function relationColumns(columns: Relation['columns'], alias: string): Column[] {
  return columns.map(({ name, ...column }) => ({
    name,
    expression: { kind: 'value', value: { ...column, sql: `${alias}.${column.sql}` }, text: name },
  }));
}

export function renamed<T extends { readonly name: string }>(
  columns: readonly T[],
  names: readonly string[] | undefined,
): readonly T[] {
  if (!names) return columns;
  if (names.length === columns.length) return columns.map((each, index) => ({ ...each, name: names[index] }));
  throw inexact(
    `(${names.join(', ')}) does not name each column of its query.`,
    `Give ${columns.length} names.`,
  );
}

export function withTable(scope: Scope, table: Table): Scope {
  if (table.alias && tablesNamed(scope, [table.alias]).length > 0)
    throw inexact(`FROM names ${table.alias} twice.`, 'Give each an alias of its own.');
  return { ...scope, tables: [...scope.tables, table] };
}

/** All that `table.name` or a bare name could stand for. With no qualifier, those of every table. */
export function columnsOf(scope: Scope, qualifier: readonly string[]): Column[] {
  const columns = tablesNamed(scope, qualifier).flatMap((table) => table.columns);
  return qualifier.length > 0 ? columns : columns.filter(({ needsTable }) => !needsTable);
}

export function findColumn(scope: Scope, parts: readonly string[]): Column | undefined {
  const name = parts.at(-1) ?? '';
  const [column, other] = columnsOf(scope, parts.slice(0, -1)).filter((each) => findNamed([each], name));
  if (column && other) {
    const [first, second] = [column, other].map((each) =>
      scope.tables.find(({ columns }) => columns.includes(each)),
    );
    const message = `${name} could be ${first?.alias}.${column.name} or ${second?.alias}.${other.name}.`;
    throw new SqlError('unknown-column', message, 'Put its table before it.');
  }
  const around = column || !scope.outer ? undefined : findColumn(scope.outer, parts);
  if (!around) return column;
  // A semantic query is compiled by itself, so it can neither lend nor borrow a row.
  if (
    around.expression.kind === 'value' &&
    !scope.tables.some(({ columns }) => columns.every(({ expression }) => expression.kind !== 'value'))
  )
    return around;
  throw inexact(
    `A subquery cannot refer to the outer ${parts.join('.')}, since one of the two has measures or declared joins.`,
    'Use IN, or join two subqueries.',
  );
}

export function unknownColumn(scope: Scope, parts: readonly string[]): SqlError {
  const qualifier = parts.slice(0, -1);
  if (qualifier.length > 0 && tablesNamed(scope, qualifier).length === 0) {
    const fix = `Add it with CROSS JOIN, or use: ${scope.tables.map(({ alias }) => alias).join(', ')}.`;
    return new SqlError('unknown-table', `${qualifier.at(-1)} is not in FROM.`, fix);
  }
  const fix = `${didYouMean(parts.at(-1) ?? '', namesOf(columnsOf(scope, qualifier)))}DESCRIBE lists a table's columns.`;
  return new SqlError('unknown-column', `There is no column ${parts.join('.')}.`, fix);
}

function tablesNamed({ tables }: Scope, qualifier: readonly string[]): readonly Table[] {
  const name = qualifier.at(-1)?.toLowerCase();
  return name === undefined ? tables : tables.filter(({ alias }) => alias.toLowerCase() === name);
}

function namesOf(items: readonly { readonly name: string }[]): string[] {
  return items.map(({ name }) => name);
}
