import { childOf, childrenOf, descendants, hasKeyword, namePartsOf, type SyntaxNode } from '../syntax.ts';
import { computedFrom, dottedNameOf, resolveValue, usesIn, withLabels } from './expressions.ts';
import { type Field, type Relation, renamed, usesOf, type Value } from './fields.ts';
import { mention, placeOf, resolveName, type Scope, Unresolvable, within } from './scope.ts';
import { through, uncertain, uniqueUses, usedAt } from './uses.ts';

/** Stars over joins can double the columns at each step. */
const MAX_COLUMNS = 20_000;

const SEE_LEFT = ['unnest', 'lateral', 'jsonTable'];

type Reader = (node: SyntaxNode, scope: Scope) => Relation;

const READERS: Readonly<Record<string, Reader>> = {
  tableName: (node, scope) => tableOf(node, scope),
  tableArgumentTable: (node, scope) => aliased(node, tableOf(node, scope)),
  tableArgumentQuery: (node, scope) => aliased(node, subquery(node, scope)),
  subqueryRelation: subquery,
  lateral: subquery,
  parenthesizedRelation: firstChild,
  aliasedRelation: (node, scope) => aliased(node, firstChild(node, scope)),
  sampledRelation: (node, scope) => {
    const { fields, rows } = firstChild(node, scope);
    return { fields, rows: [...rows, ...usesIn('filter', node.children.slice(1), scope)] };
  },
  joinRelation: (node, scope) => {
    const right = node.children.slice(1).find(({ type }) => type in READERS) ?? node;
    return join(firstChild(node, scope), right, scope, node);
  },
  unnest,
  jsonTable,
  patternRecognition,
  tableFunctionInvocation: tableFunction,
};

/** The relations of a SELECT's FROM clause, joined. */
export function fromClause(select: SyntaxNode, scope: Scope): Relation {
  return select.children
    .filter(({ type }) => type in READERS)
    .reduce<Relation>((left, right) => join(left, right, scope), { fields: [], rows: [] });
}

/** The table or CTE that a node names. */
export function tableOf(node: SyntaxNode, scope: Scope): Relation {
  const parts = namePartsOf(childOf(node, 'qualifiedName'));
  const cte = parts.length === 1 ? scope.ctes.get(parts.join()) : undefined;
  if (!cte) return scope.analysis.table(parts, placeOf(node));
  return { ...cte, fields: cte.fields.map((field) => ({ ...field, qualifier: parts })) };
}

function relationOf(node: SyntaxNode | undefined, scope: Scope): Relation {
  const read = node && READERS[node.type];
  if (!read) throw new Unresolvable('The query has a kind of relation that ldk does not know.');
  return read(node, scope);
}

function firstChild({ children }: SyntaxNode, scope: Scope): Relation {
  return relationOf(children[0], scope);
}

function subquery(node: SyntaxNode, scope: Scope): Relation {
  return scope.analysis.query(childOf(node, 'query') ?? node, scope);
}

function aliased(node: SyntaxNode, relation: Relation): Relation {
  const qualifier = namePartsOf(childOf(node, 'identifier'));
  if (qualifier.length === 0) return relation;
  const fields = renamed(relation.fields, namePartsOf(childOf(node, 'columnAliases')));
  return { ...relation, fields: fields.map((field) => ({ ...field, qualifier })) };
}

/** A comma has no `node`. */
function join(left: Relation, rightNode: SyntaxNode, scope: Scope, node?: SyntaxNode): Relation {
  const right = relationOf(rightNode, seesLeft(rightNode) ? within(scope, left.fields) : scope);
  const [fields, rows] = [[...left.fields, ...right.fields], uniqueUses([...left.rows, ...right.rows])];
  if (fields.length > MAX_COLUMNS) throw new Unresolvable(`A join has more than ${MAX_COLUMNS} columns.`);
  if (!node) return { fields, rows };
  const criteria = childOf(node, 'joinCriteria');
  if (hasKeyword(criteria, 'ON')) {
    const [nodes, inner] = [criteria?.children ?? [], within(scope, fields)];
    scope.analysis.conditions?.push(...nodes.map((each) => ({ node: each, scope: inner })));
    return { fields, rows: [...rows, ...usesIn('join', nodes, inner)] };
  }

  const isNatural = hasKeyword(node, 'NATURAL');
  if (isNatural && fields.some(({ isOpen }) => isOpen))
    throw new Unresolvable('A NATURAL join has a table whose columns are not known.');
  const shared = left.fields.flatMap(({ name }) =>
    name && right.fields.some((field) => field.name === name) ? name : [],
  );
  const names = isNatural ? shared : childrenOf(criteria, 'identifier').flatMap(namePartsOf);
  const place = placeOf(criteria ?? rightNode);
  const merged = names.map((name) => {
    const on = (side: Relation): Value =>
      resolveName({ ...scope, outer: undefined, fields: side.fields }, [name], place);
    const branches = [on(left), on(right)] as const;
    return { name, place, uses: usesOf(branches), branches };
  });
  scope.analysis.conditions?.push({ using: merged.map(({ branches }) => branches) });
  return {
    fields: [...merged, ...fields.filter(({ name }) => name === undefined || !names.includes(name))],
    rows: [...rows, ...usedAt('join', place, usesOf(merged))],
  };
}

function seesLeft({ type, children: [first] }: SyntaxNode): boolean {
  const wraps = type === 'aliasedRelation' || type === 'parenthesizedRelation';
  return wraps && first ? seesLeft(first) : SEE_LEFT.includes(type);
}

function unnest(node: SyntaxNode, scope: Scope): Relation {
  const place = placeOf(node);
  const values = node.children.map((child) => resolveValue(child, scope));
  const ordinality = hasKeyword(node, 'ORDINALITY') ? [{ uses: through('expression', usesOf(values)) }] : [];
  const fields = [...values.flatMap(elementsOf), ...ordinality].map((field) => ({ ...field, place }));
  return { fields, rows: usedAt('unnest', place, usesOf(values)) };
}

/** A map gives two columns, an array of rows one for each field, and any other array one. */
function elementsOf(value: Value): Field[] {
  const uses = through('expression', value.uses);
  const [first, second] = value.type?.members ?? [];
  if (!first) return [{ uses, isOpen: true }];
  const members = second ? [first, second] : first.type.name === 'row' ? first.type.members : [first];
  return members.map((member) => ({ ...member, uses }));
}

function jsonTable(node: SyntaxNode, scope: Scope): Relation {
  const place = placeOf(node);
  const uses = computedFrom(node.children, scope);
  const fields = descendants(node, (inner) => inner === node || inner.type === 'nestedColumns')
    .filter(({ rule, type }) => rule === 'jsonTableColumn' && type !== 'nestedColumns')
    .map(({ children }) => ({ name: namePartsOf(children[0])[0], place, uses }));
  return { fields, rows: usedAt('unnest', place, uses) };
}

function patternRecognition(node: SyntaxNode, scope: Scope): Relation {
  const input = firstChild(node, scope);
  const inner = withLabels(node, within(scope, input.fields));
  const columns = (nodes: readonly SyntaxNode[]): Field[] =>
    nodes.map((key) => ({
      ...resolveValue(key, inner),
      name: dottedNameOf(key)?.at(-1),
      place: placeOf(key),
    }));
  const partition = node.children.filter((child) => dottedNameOf(child));
  const order = childrenOf(childOf(node, 'orderBy') ?? node, 'sortItem').flatMap(({ children }) =>
    children.slice(0, 1),
  );
  const measures = childrenOf(node, 'measureDefinition').map((measure) => ({
    name: namePartsOf(measure.children[1])[0],
    place: placeOf(measure),
    uses: computedFrom([measure], inner),
  }));
  const hasAllRows = hasKeyword(childOf(node, 'rowsPerMatch'), 'ALL');
  const keys = columns(hasAllRows ? [...partition, ...order] : partition);
  const others = hasAllRows ? input.fields.filter(({ name }) => !keys.some((key) => key.name === name)) : [];
  const matching = usesIn(
    'pattern',
    [...partition, ...order, ...childrenOf(node, 'variableDefinition')],
    inner,
  );
  const fields = [...keys, ...measures, ...others.map((field) => ({ ...field, qualifier: undefined }))];
  return aliased(node, { fields, rows: [...input.rows, ...matching] });
}

/** Only Trino's own two functions are understood. Any other may do anything with the tables that it is given. */
function tableFunction(node: SyntaxNode, scope: Scope): Relation {
  const place = placeOf(node);
  const call = childOf(node, 'tableFunctionCall');
  const name = namePartsOf(childOf(call, 'qualifiedName')).join('.');
  const parts = childrenOf(call, 'tableFunctionArgument').flatMap(({ children }) => children.slice(-1));
  const inputs = parts
    .filter(({ type }) => type === 'tableArgument')
    .map((table) => firstChild(table, scope));
  const fields = inputs.flatMap((input) => input.fields);
  const rows = inputs.flatMap((input) => input.rows);
  const builtIn = name.replace(/^(?:system\.)?builtin\./, '');
  if (builtIn === 'sequence') return { fields: [{ name: 'sequential_number', place, uses: [] }], rows };
  if (builtIn === 'exclude_columns') {
    const excluded = parts
      .flatMap((part) => childrenOf(part, 'descriptorField'))
      .flatMap(({ children }) => namePartsOf(children[0]));
    const kept = fields.filter((field) => field.name === undefined || !excluded.includes(field.name));
    return {
      fields: kept.map((field) => ({ ...field, lacks: [...(field.lacks ?? []), ...excluded] })),
      rows,
    };
  }
  const unknown = `What the table function ${name} does is not known.`;
  const given = usesOf(fields.map((field) => mention(scope, place, field)));
  const uses = [
    ...uncertain(unknown, through('expression', given)),
    { kind: 'expression' as const, place, unknown },
  ];
  return {
    fields: [{ uses, place, isOpen: true }],
    rows: [...rows, ...usedAt('table function', place, [...given, ...uses.slice(-1)])],
  };
}
