import { inexact } from '../errors.ts';
import {
  conjuncts,
  type Expression,
  type Expressions,
  nodesIn,
  type Ordering,
  operandsOf,
  type Select,
  type SelectItem,
} from '../read/tree.ts';
import { isAggregate } from '../translate/aggregates.ts';
import { bind, isSame, type Names, namedOutput } from './bind.ts';
import { type Column, columnsOf, findColumn, type Scope, unknownColumn } from './scope.ts';

const MAX_COLUMNS = 400;

/** A SELECT whose names have been looked up. */
export interface Clauses extends Pick<Select, 'distinct' | 'limit' | 'offset'> {
  readonly outputs: readonly Column[];
  /** All must hold. */
  readonly where: Expressions;
  /** Absent where rows are not grouped. */
  readonly keys: Expressions | undefined;
  readonly having: Expressions;
  readonly orderBy: readonly Ordering[];
}

export function bindClauses(select: Select, names: Names): Clauses {
  const outputs = select.items.flatMap((item) => bindItem(item, names));
  if (outputs.length > MAX_COLUMNS)
    throw inexact(`This SELECT has more than ${MAX_COLUMNS} columns.`, 'Select fewer.');
  const later = { ...names, outputs };
  const where = conjuncts(select.where).map((each) => bind(each, names));
  const keys = select.groupBy.map((key) => bindGroupKey(key, later));
  const having = conjuncts(select.having).map((each) => bind(each, { ...later, prefersAlias: true }));
  const orderBy = select.orderBy.map((each) => ({ ...each, expression: bindKey(each.expression, later) }));
  const results = [...[...outputs, ...orderBy].map(({ expression }) => expression), ...having];
  const { distinct, limit, offset } = select;
  const clauses = { distinct, limit, offset, outputs, orderBy };
  // To MySQL, HAVING with no groups is a WHERE that can use aliases.
  if (keys.length === 0 && !nodesIn(...results).some(isAggregate))
    return { ...clauses, where: [...where, ...having], keys: undefined, having: [] };
  for (const result of results) checkGrouped(result, keys, names.scope);
  return { ...clauses, where, keys, having };
}

function bindItem({ expression: written, alias }: SelectItem, names: Names): Column[] {
  if (written.kind === 'star') {
    const columns = columnsOf(names.scope, written.table).filter(({ notInStar }) => !notInStar);
    if (columns.length === 0) throw unknownColumn(names.scope, [...written.table, '*']);
    return columns.map(({ name, expression }) => ({ name, expression }));
  }
  const expression = bind(written, names);
  return [{ name: alias ?? defaultName(written, expression, names.scope), expression }];
}

/** A column keeps its name, and a measure's column takes the measure's. */
function defaultName(written: Expression, bound: Expression, scope: Scope): string {
  if (written.kind === 'name') return findColumn(scope, written.parts)?.name ?? written.parts.join('.');
  if (bound.kind === 'field') return bound.field.name;
  const [only] = isAggregate(bound) ? operandsOf(bound) : [];
  if (only?.kind === 'field' && only.field.role === 'measure') return only.field.name;
  const isOfModels = scope.tables.some(({ columns }) => columns[0]?.expression.kind === 'field');
  return isOfModels && countsRows(bound) ? 'count' : written.text;
}

export function countsRows(expression: Expression): boolean {
  if (expression.kind !== 'call' || expression.name !== 'COUNT' || expression.distinct || expression.over)
    return false;
  return expression.args.length === 1 && ['*', '1'].includes(expression.args[0]?.text ?? '');
}

/** Given an alias that hides a column, SQL groups by the column, though people mostly mean the alias. */
function bindGroupKey(key: Expression, names: Names): Expression {
  const bound = bindKey(key, names);
  const column =
    key.kind === 'name' && key.parts.length === 1
      ? columnsOf(names.scope, []).filter(({ name }) => name.toLowerCase() === key.parts[0]?.toLowerCase())
      : [];
  if (column.length === 0 || column.some(({ expression }) => isSame(expression, bound))) return bound;
  throw inexact(
    `GROUP BY ${key.text} could mean the alias or the column.`,
    'Group by its position, such as 1.',
  );
}

/** An item of GROUP BY or ORDER BY: a position, the name of a column of the result, or an expression. */
function bindKey(key: Expression, names: Names): Expression {
  const { outputs = [] } = names;
  if (key.kind !== 'literal' || key.type !== 'number' || !/^\d+$/.test(key.value))
    return (key.kind === 'name' && namedOutput(key.parts, outputs)?.expression) || bind(key, names);
  const output = outputs[Number(key.value) - 1];
  if (output) return output.expression;
  throw inexact(`The result has no column number ${key.text}.`, `Give a number from 1 to ${outputs.length}.`);
}

function checkGrouped(expression: Expression, keys: Expressions, scope: Scope): void {
  if (isAggregate(expression) || keys.some((key) => isSame(key, expression))) return;
  const isOwn = (): boolean =>
    scope.tables.some(({ columns }) => columns.some((each) => each.expression === expression));
  const isLoose =
    expression.kind === 'field'
      ? expression.field.role !== 'measure'
      : expression.kind === 'value' && isOwn();
  if (isLoose) {
    const name = expression.kind === 'field' ? expression.field.member : expression.text;
    throw inexact(`${name} is not in GROUP BY.`, 'Add it there, or remove it.');
  }
  for (const operand of operandsOf(expression)) checkGrouped(operand, keys, scope);
}
