import type { Member } from '../../members.ts';
import type { Relation, Value } from '../translate/value.ts';

// A statement in MySQL's dialect. `text` is as written, for messages and for the names of columns.

/** A set operation, and a query in brackets with clauses after it, are each read as `SELECT * FROM (…)`. */
export interface Select {
  readonly with: readonly NamedSelect[];
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly from: readonly TableUse[];
  readonly where?: Expression | undefined;
  readonly groupBy: readonly Expression[];
  readonly having?: Expression | undefined;
  readonly orderBy: readonly Ordering[];
  readonly limit?: number | undefined;
  readonly offset: number;
}

export interface NamedSelect {
  readonly name: string;
  readonly columns?: readonly string[] | undefined;
  readonly select: Select;
}

export interface SelectItem {
  readonly expression: Expression;
  readonly alias?: string | undefined;
}

export interface TableName {
  readonly database: string | undefined;
  readonly name: string;
}

export type Source =
  | ({ readonly kind: 'table' } & TableName)
  | { readonly kind: 'select'; readonly select: Select }
  | { readonly kind: 'set'; readonly operator: string; readonly sides: readonly Select[] };

export interface TableUse {
  readonly source: Source;
  readonly alias?: string | undefined;
  /** New names for its columns. */
  readonly columns?: readonly string[] | undefined;
  readonly join: 'INNER' | 'LEFT' | 'RIGHT';
  readonly on?: Expression | undefined;
  readonly using?: readonly string[] | undefined;
}

export interface Ordering {
  readonly expression: Expression;
  /** Such as `DESC` or `ASC NULLS FIRST`. */
  readonly direction: string;
}

export type Comparator = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** A boolean's value is `true` or `false`. */
export interface Literal {
  readonly kind: 'literal';
  readonly type: 'text' | 'number' | 'boolean' | 'null';
  readonly value: string;
  /** Of text such as `DATE '2026-03-01'`. */
  readonly prefix?: 'DATE' | 'TIMESTAMP';
}

export interface Window {
  readonly partitionBy: Expressions;
  readonly orderBy: readonly Ordering[];
  /** Keywords and whole numbers only. */
  readonly frame: string;
}

/**
 * Operators and special forms are calls too, and their keywords are text: `x + INTERVAL 1 DAY` is
 * `DATE_ADD(x, 1, 'DAY')`. The arguments of CASE are pairs of a condition and a result, and then the default.
 */
interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly args: Expressions;
  readonly distinct?: boolean;
  readonly over?: Window | undefined;
  /** Of GROUP_CONCAT. */
  readonly orderBy?: readonly Ordering[];
}

/** `NOT IN`, `NOT LIKE` and the like become a `not` around the plain form, and BETWEEN two comparisons. */
export type Node =
  | Literal
  | Call
  | { readonly kind: 'name'; readonly parts: readonly string[]; readonly doubleQuoted?: boolean }
  | { readonly kind: 'star'; readonly table: readonly string[] }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'subquery'; readonly select: Select }
  | { readonly kind: 'compare'; readonly by: Comparator; readonly args: readonly [Expression, Expression] }
  | { readonly kind: 'in'; readonly args: readonly [Expression, ...Expressions] }
  | { readonly kind: 'is'; readonly args: readonly [Expression]; readonly what: 'NULL' | 'TRUE' | 'FALSE' }
  | {
      readonly kind: 'like';
      readonly args: readonly [operand: Expression, pattern: Expression];
      readonly escape: string | undefined;
      readonly ignoresCase: boolean;
    }
  | { readonly kind: 'not'; readonly args: readonly [Expression] }
  | { readonly kind: 'and' | 'or'; readonly args: Expressions }
  // Names and subqueries become these once they have been looked up.
  | { readonly kind: 'field'; readonly field: Field }
  | { readonly kind: 'value'; readonly value: Value }
  | { readonly kind: 'rows'; readonly relation: Relation };

/** A member of a model or a metric, as a statement uses it. */
export interface Field extends Member {
  /** `table.name`. */
  readonly member: string;
  /** Set by DATE_TRUNC. */
  readonly granularity?: string;
}

export type Expression<Kind extends Node['kind'] = Node['kind']> = Node & {
  readonly kind: Kind;
  readonly text: string;
};
export type Expressions = readonly Expression[];

export function operandsOf(expression: Expression): Expressions {
  if (expression.kind !== 'call') return 'args' in expression ? expression.args : [];
  const { args, over, orderBy = over?.orderBy ?? [] } = expression;
  return [...args, ...(over?.partitionBy ?? []), ...orderBy.map((each) => each.expression)];
}

export function mapOperands(expression: Expression, change: (operand: Expression) => Expression): Expression {
  if (!('args' in expression)) return expression;
  const changed = { ...expression, args: expression.args.map(change) } as Expression;
  if (changed.kind !== 'call') return changed;
  const { over, orderBy } = changed;
  const reorder = (order: readonly Ordering[]): Ordering[] =>
    order.map((each) => ({ ...each, expression: change(each.expression) }));
  return {
    ...changed,
    ...(orderBy && { orderBy: reorder(orderBy) }),
    ...(over && {
      over: { ...over, partitionBy: over.partitionBy.map(change), orderBy: reorder(over.orderBy) },
    }),
  };
}

/** The expressions and all within them, short of what is in a subquery. */
export function nodesIn(...expressions: readonly (Expression | undefined)[]): Expression[] {
  const found = new Set(expressions.filter((each) => each !== undefined));
  for (const each of found) for (const operand of operandsOf(each)) found.add(operand);
  return [...found];
}

export function conjuncts(condition: Expression | undefined): Expression[] {
  if (!condition) return [];
  return condition.kind === 'and' ? condition.args.flatMap(conjuncts) : [condition];
}
