import { childOf, hasKeyword, operands, type SyntaxNode, tokensIn } from '../syntax.ts';
import { dottedNameOf, unbracketed } from './expressions.ts';
import type { Relation, Value } from './fields.ts';
import { type Formula, formulasAt, formulasOf } from './formulas.ts';
import { resolveQuery, type Tables } from './query-lineage.ts';
import { type Condition, Unresolvable } from './scope.ts';

/** One table's side of a join. */
export interface JoinKey {
  readonly table: string;
  readonly parts: readonly Formula[];
}

/** Rows match where the keys' parts are equal, pair by pair. */
export type Join = readonly [JoinKey, JoinKey];

export interface Conditions {
  readonly joins: readonly Join[];
  /** The terms of WHERE and ON that need only one table. */
  readonly filters: readonly Formula[];
}

/** Two values that must be equal. `between` tells two readings of one table apart. */
interface Equality {
  readonly sides: readonly [readonly Formula[], readonly Formula[]];
  readonly between: readonly [string, string];
}

const BRACKETS = 'parenthesizedExpression';

/**
 * What the queries ask of the tables' rows. Each has the key by which later ones read it, and they see through it as
 * through a CTE. A query that cannot be resolved counts as a table, and is listed in `unresolved`.
 */
export function conditionsOf(
  queries: Iterable<readonly [string, SyntaxNode | undefined]>,
  tables: Tables,
): Conditions & { readonly unresolved: readonly string[] } {
  const relations = new Map<string, Relation>();
  const [joins, filters, unresolved] = [[] as Join[], [] as Formula[], [] as string[]];
  for (const [key, query] of queries) {
    try {
      if (!query) throw new Unresolvable();
      const conditions: Condition[] = [];
      const { fields } = resolveQuery(
        query,
        { ...tables, relations },
        { mentions: [], opaque: new Set(), conditions },
      );
      relations.set(key, { fields, rows: [] });
      // Reading a subquery again reports its conditions again.
      for (const condition of conditions.splice(0)) {
        joins.push(...joinsIn(condition));
        filters.push(...filtersIn(condition));
      }
    } catch (error) {
      if (!(error instanceof Unresolvable || error instanceof RangeError)) throw error;
      unresolved.push(key);
    }
  }
  const identity = (join: Join): string => JSON.stringify(join.map(keyText).sort());
  const distinct = new Map(joins.map((join) => [identity(join), join]));
  return { joins: [...distinct.values()].filter(([a, b]) => keyText(a) !== keyText(b)), filters, unresolved };
}

export function keyText({ table, parts }: JoinKey): string {
  return `${table} (${parts.map(({ sql }) => sql).join(', ')})`;
}

function filtersIn(condition: Condition): Formula[] {
  if (!('node' in condition)) return [];
  return operands(condition.node, 'and', BRACKETS)
    .filter((term) => !equalityAt(term, condition))
    .flatMap((term) => formulasAt(term, condition.scope));
}

function joinsIn(condition: Condition): Join[] {
  if (!('node' in condition)) return combined(condition.using.map(equalityOf));
  const terms = operands(condition.node, 'and', BRACKETS);
  const alternatives = terms
    .filter(({ type }) => type === 'or' || type === 'logicalNot')
    .flatMap((term) => operands(term, 'or', 'logicalNot'));
  return [
    ...combined(terms.flatMap((term) => equalityAt(term, condition) ?? [])),
    ...alternatives.flatMap((node) => joinsIn({ ...condition, node })),
  ];
}

function equalityOf([left, right]: readonly [Value, Value]): Equality {
  return { sides: [formulasOf(left), formulasOf(right)], between: ['left', 'right'] };
}

function equalityAt(
  term: SyntaxNode,
  { scope }: Extract<Condition, { node: unknown }>,
): Equality | undefined {
  const [left, predicate] = term.type === 'predicated' ? term.children : [];
  const right = predicate?.children.at(-1);
  if (!left || !predicate || !right) return undefined;
  const [subquery, isEqual] = [
    predicate.type === 'inSubquery' ? childOf(predicate, 'query') : undefined,
    predicate.type === 'distinctFrom'
      ? hasKeyword(predicate, 'NOT')
      : predicate.type === 'comparison' && tokensIn(predicate)[0]?.text === '=',
  ];
  if (!subquery && !isEqual) return undefined;
  const [only] = subquery ? scope.analysis.query(subquery, scope).fields : [];
  const sides = [formulasAt(left, scope), only ? formulasOf(only) : formulasAt(right, scope)] as const;
  if (sides.some(({ length }) => length === 0)) return undefined;
  return { sides, between: [qualifierOf(left), qualifierOf(right)] };
}

function qualifierOf(node: SyntaxNode): string {
  return dottedNameOf(unbracketed(node))?.slice(0, -1).join('.') ?? '';
}

/** The equalities between the same two relations are one join. */
function combined(equalities: readonly Equality[]): Join[] {
  const groups = new Map<string, [Formula, Formula][]>();
  for (const { sides, between } of equalities) {
    for (const [index, left] of sides[0].entries()) {
      for (const [other, right] of sides[1].entries()) {
        const names = [branchName(sides[0], index, between[0]), branchName(sides[1], other, between[1])];
        const isFlipped = (names[0] ?? '') > (names[1] ?? '');
        const key = JSON.stringify(names.sort());
        groups.set(key, [...(groups.get(key) ?? []), isFlipped ? [right, left] : [left, right]]);
      }
    }
  }
  const keyOf = (parts: readonly Formula[]): JoinKey => ({ table: parts[0]?.table ?? '', parts });
  return [...groups.values()].map((pairs) => [
    keyOf(pairs.map(([left]) => left)),
    keyOf(pairs.map(([, right]) => right)),
  ]);
}

/** A UNION may give several columns of one table, each of which is a join of its own. */
function branchName(formulas: readonly Formula[], index: number, qualifier: string): string {
  const table = formulas[index]?.table;
  return `${table} ${qualifier} ${formulas.slice(0, index).filter((each) => each.table === table).length}`;
}
