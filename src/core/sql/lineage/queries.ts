import {
  childAfter,
  childOf,
  childrenOf,
  descendants,
  hasKeyword,
  namePartsOf,
  operands,
  type SyntaxNode,
} from '../syntax.ts';
import { dottedNameOf, indexOf, isAggregate, resolveValue, usesIn, windowOf } from './expressions.ts';
import { type Field, membersOf, type Relation, renamed, stacked, usesOf } from './fields.ts';
import { fromClause, tableOf } from './relations.ts';
import { mention, placeOf, relationNamed, resolveName, type Scope, Unresolvable, within } from './scope.ts';
import { type IndirectKind, through, type Use, uncertain, uniqueUses, usedAt } from './uses.ts';

const AROUND_KEYS = ['groupBy', 'singleGroupingSet', 'rollup', 'cube', 'multipleGroupingSets', 'groupingSet'];

/** The columns and rows of a query, or of any term of one. */
export function queryRelation(node: SyntaxNode, scope: Scope): Relation {
  const [first = node] = node.children;
  switch (node.type) {
    case 'query':
      return queryRelation(node.children.at(-1) ?? node, withCtes(childOf(node, 'with'), scope));
    case 'queryNoWith':
      return ordered(first, childrenOf(childOf(node, 'orderBy'), 'sortItem'), scope);
    case 'subquery':
      return queryRelation(first, scope);
    case 'querySpecification':
      return select(node, scope).relation;
    case 'setOperation':
      return setOperations(node, scope);
    case 'inlineTable':
      return { fields: stacked(node.children.map((row) => valuesRow(row, scope))), rows: [] };
    case 'table': {
      const { fields, rows } = tableOf(node, scope);
      return { fields: handedOn(fields, node, scope), rows };
    }
    default:
      throw new Unresolvable('The query has a part that ldk does not know.');
  }
}

function withCtes(clause: SyntaxNode | undefined, outer: Scope): Scope {
  const scope = { ...outer, windows: new Map(), labels: [] };
  if (!clause) return scope;
  const ctes = new Map(scope.ctes);
  for (const cte of childrenOf(clause, 'namedQuery')) {
    const [name, aliases] = [namePartsOf(cte.children[0]).join(), namePartsOf(childOf(cte, 'columnAliases'))];
    const body = childOf(cte, 'query') ?? cte;
    const read = (): Relation => {
      const { fields, rows } = queryRelation(body, { ...scope, ctes });
      const named = renamed(fields, aliases);
      scope.analysis.observer?.cte(name, named);
      return { fields: named, rows: uniqueUses(rows) };
    };
    if (!hasKeyword(clause, 'RECURSIVE') || aliases.length === 0) {
      ctes.set(name, read());
      continue;
    }
    if (descendants(body).some((inner) => hasKeyword(inner, 'RECURSIVE')))
      throw new Unresolvable('One WITH RECURSIVE lies within another.');
    // Each step can move a source into another column, so go on until none moves.
    let relation: Relation = { fields: aliases.map((alias) => ({ name: alias, uses: [] })), rows: [] };
    for (let size = -1; size < sizeOf(relation); relation = read()) {
      size = sizeOf(relation);
      ctes.set(name, relation);
    }
  }
  return { ...scope, ctes };
}

function sizeOf({ fields, rows }: Relation): number {
  return fields.reduce((sum, { uses }) => sum + uses.length, rows.length);
}

/** ORDER BY sees the output columns first, and behind them a SELECT's input columns. */
function ordered(term: SyntaxNode, items: readonly SyntaxNode[], scope: Scope): Relation {
  const { relation, inner } =
    term.type === 'querySpecification'
      ? select(term, scope)
      : { relation: queryRelation(term, scope), inner: scope };
  const keys = items.flatMap(({ children }) => children.slice(0, 1));
  const order = keyUses('ordering', keys, relation.fields, within(inner, relation.fields));
  return { ...relation, rows: [...relation.rows, ...order] };
}

function select(node: SyntaxNode, scope: Scope): { relation: Relation; inner: Scope } {
  const from = fromClause(node, scope);
  const windows = new Map();
  const inner = { ...within(scope, from.fields), windows };
  for (const definition of childrenOf(node, 'windowDefinition'))
    windows.set(namePartsOf(definition.children[0]).join(), windowOf(definition, inner));
  const items = childrenOf(node, 'selectItem').map((item) => ({
    item,
    fields: selected(item, inner).map((field) =>
      scope.analysis.opaque.has(item) ? madeOpaque(field, item) : field,
    ),
  }));
  const fields = items.flatMap((each) => each.fields);

  const groupBy = childOf(node, 'groupBy');
  const keys = groupBy ? operands(groupBy, ...AROUND_KEYS) : [];
  const automatic = keys
    .filter(({ type }) => type === 'auto')
    .flatMap((auto) =>
      usedAt(
        'grouping',
        placeOf(auto),
        usesOf(items.flatMap((each) => (aggregates(each.item) ? [] : each.fields))),
      ),
    );
  const where = childAfter(node, 'WHERE');
  if (where) scope.analysis.conditions?.push({ node: where, scope: inner });
  const quantifier = childOf(node, 'setQuantifier');
  const rows = [
    ...from.rows,
    ...usesIn(
      'filter',
      ['WHERE', 'HAVING'].flatMap((key) => childAfter(node, key) ?? []),
      inner,
    ),
    ...keyUses('grouping', keys, fields, inner),
    ...automatic,
    ...(quantifier && hasKeyword(quantifier, 'DISTINCT')
      ? usedAt('distinct', placeOf(quantifier), usesOf(fields))
      : []),
  ];
  return { relation: { fields, rows }, inner };
}

function madeOpaque({ name, isOpen, uses }: Field, item: SyntaxNode): Field {
  const place = placeOf(item);
  return {
    name,
    isOpen,
    place,
    uses: [...uses, { kind: 'expression', place, unknown: 'It is opaque.' }],
  };
}

function aggregates(item: SyntaxNode): boolean {
  return descendants(item, ({ type }) => type !== 'query').some(
    (node) => isAggregate(node) && !childOf(node, 'over'),
  );
}

function selected(item: SyntaxNode, scope: Scope): Field[] {
  const [expression, alias] = item.children;
  if (!expression) return handedOn(scope.fields, item, scope);
  const [parts, place] = [dottedNameOf(expression), placeOf(item)];
  if (item.type === 'selectSingle') {
    const { uses, type, members, isStored } = resolveValue(expression, scope);
    scope.analysis.observer?.item(item);
    const name = namePartsOf(alias)[0] ?? parts?.at(-1);
    return [
      { uses, type, members, isStored, place, name, namedBy: item, definition: { node: expression, scope } },
    ];
  }
  const columns = parts ? relationNamed(scope, parts) : [];
  if (columns.length > 0) return renamed(handedOn(columns, item, scope), namePartsOf(alias));
  const row = resolveValue(expression, scope);
  const members = membersOf(row) ?? [{ uses: through('expression', row.uses), isOpen: true }];
  return renamed(
    members.map((member) => ({ ...member, place })),
    namePartsOf(alias),
  );
}

/** What a star gives. */
function handedOn(fields: readonly Field[], star: SyntaxNode, scope: Scope): Field[] {
  return fields.map((field) => ({ ...mention(scope, placeOf(star), field), qualifier: undefined }));
}

function valuesRow(node: SyntaxNode, scope: Scope): Field[] {
  const value = resolveValue(node, scope);
  return (membersOf(value) ?? [value]).map(({ uses, type }) => ({ uses, type, place: placeOf(node) }));
}

/** The keys of GROUP BY or ORDER BY, where a number stands for an output column. */
function keyUses(
  kind: IndirectKind,
  keys: readonly SyntaxNode[],
  outputs: readonly Field[],
  scope: Scope,
): Use[] {
  return keys.flatMap((key) => {
    const index = indexOf(key);
    if (index === undefined) return usesIn(kind, [key], scope);
    const output = outputs.slice(0, index + 1).some(({ isOpen }) => isOpen) ? undefined : outputs[index];
    const uses =
      output?.uses ?? uncertain(`Which column has position ${index + 1} cannot be told.`, usesOf(outputs));
    return usedAt(kind, placeOf(key), uses);
  });
}

/** A chain leans to the left, and may be too long for recursion. */
function setOperations(last: SyntaxNode, scope: Scope): Relation {
  const chain: SyntaxNode[] = [];
  let first = last;
  for (; first.type === 'setOperation' && first.children[0]; first = first.children[0]) chain.push(first);
  const start = queryRelation(first, scope);
  const rows = [start.rows];
  let lists = [start.fields];
  // Only the last of a run of operations that compare rows has to see all the columns.
  let compared: { node: SyntaxNode; count: number } | undefined;
  const settle = (): void => {
    if (compared)
      rows.push(
        usedAt('set operation', operatorPlace(compared.node), usesOf(lists.slice(0, compared.count).flat())),
      );
    compared = undefined;
  };
  for (const node of chain.reverse()) {
    const right = queryRelation(node.children.at(-1) ?? node, scope);
    let { fields } = right;
    const corresponding = childOf(node, 'corresponding');
    if (corresponding) {
      settle();
      const [left = [], matched = []] = byName([stacked(lists), fields], corresponding, scope);
      [lists, fields] = [[left], matched];
    }
    rows.push(right.rows);
    if (hasKeyword(node, 'EXCEPT')) rows.push(usedAt('set operation', operatorPlace(node), usesOf(fields)));
    else lists.push(fields);
    if (!hasKeyword(node, 'UNION') || !hasKeyword(childOf(node, 'setQuantifier'), 'ALL'))
      compared = { node, count: lists.length };
  }
  settle();
  return { fields: stacked(lists), rows: uniqueUses(rows.flat()) };
}

function operatorPlace(node: SyntaxNode): Use['place'] {
  return placeOf({ ...node, start: node.children[0]?.end ?? node.start });
}

/** The columns that CORRESPONDING keeps of each side. */
function byName(sides: readonly (readonly Field[])[], clause: SyntaxNode, scope: Scope): Field[][] {
  const listed = namePartsOf(childOf(clause, 'columnAliases'));
  if (listed.length === 0 && sides.flat().some(({ isOpen }) => isOpen))
    throw new Unresolvable('CORRESPONDING has a table whose columns are not known.');
  const [left = [], right = []] = sides.map((fields) => fields.flatMap(({ name }) => name ?? []));
  const names = listed.length > 0 ? listed : left.filter((name) => right.includes(name));
  const place = placeOf(clause);
  return sides.map((fields) =>
    names.map((name) => ({
      name,
      place,
      uses: resolveName({ ...scope, outer: undefined, fields }, [name], place).uses,
    })),
  );
}
