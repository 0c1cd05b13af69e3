import type { Tokens } from './lexer.ts';
import {
  ancestors,
  childOf,
  childrenOf,
  descendants,
  hasKeyword,
  namePartsOf,
  operands,
  type SyntaxNode,
} from './syntax.ts';
import { parseStatement } from './syntax-parser.ts';

/** One item of a FROM clause. */
export interface FromItem {
  readonly alias: string | undefined;
  /** Of a subquery or a CTE. */
  readonly query: SyntaxNode | undefined;
  readonly columnAliases: readonly string[] | undefined;
}

/** Where an output column comes from in one SELECT: an expression, or a `*` that may hand it on. */
export type OutputSource = { readonly select: SyntaxNode } & (
  | { readonly expression: SyntaxNode }
  | { readonly expression?: undefined; readonly qualifier: string | undefined }
);

/** The tree of a statement that is a query and parses, less any functions and settings in front of it. */
export function queryOf(tokens: Tokens): SyntaxNode | undefined {
  const { tree } = parseStatement(tokens);
  return (
    tree && descendants(tree, ({ rule }) => rule.startsWith('rootQuery')).find(({ type }) => type === 'query')
  );
}

/** The innermost first. */
export function enclosingSelects(node: SyntaxNode): SyntaxNode[] {
  return [node, ...ancestors(node)].filter(({ type }) => type === 'querySpecification');
}

export function relationsOf(select: SyntaxNode): SyntaxNode[] {
  return select.children.filter(({ rule }) =>
    /^(?:(?:aliased|sampled)R|r)elation$|^patternRecognition$/.test(rule),
  );
}

/** Each column of a long chain of CTEs asks again. */
const knownItems = new WeakMap<SyntaxNode, readonly FromItem[]>();

export function fromItems(select: SyntaxNode): readonly FromItem[] {
  const items = knownItems.get(select) ?? readFromItems(select);
  knownItems.set(select, items);
  return items;
}

function readFromItems(select: SyntaxNode): FromItem[] {
  const joins = ({ type, children }: SyntaxNode): boolean =>
    ['joinRelation', 'parenthesizedRelation', 'sampledRelation'].includes(type) ||
    (children.length === 1 && children[0]?.type === 'parenthesizedRelation');
  return relationsOf(select)
    .flatMap((relation) => descendants(relation, joins))
    .filter((node) => ['aliasedRelation', 'patternRecognition'].includes(node.type) && !joins(node))
    .map((node) => {
      const table = namePartsOf(childOf(childOf(node, 'tableName'), 'qualifiedName'));
      const cte = visibleCtes(select).findLast(
        ({ children }) => namePartsOf(children[0])[0] === table.join('.'),
      );
      const aliases = childOf(node, 'columnAliases') ?? childOf(cte, 'columnAliases');
      return {
        alias: namePartsOf(childOf(node, 'identifier'))[0] ?? table.at(-1),
        query: childOf(cte ?? childOf(node, 'subqueryRelation') ?? childOf(node, 'lateral'), 'query'),
        columnAliases: aliases && namePartsOf(aliases),
      };
    });
}

/** Those that end before the node, outermost first. */
export function visibleCtes(node: SyntaxNode): SyntaxNode[] {
  return ancestors(node)
    .reverse()
    .flatMap((outer) => childrenOf(childOf(outer, 'with'), 'namedQuery'))
    .filter(({ end }) => end <= node.start);
}

/** The SELECTs whose rows a query gives. None if it has another kind of part, such as VALUES or EXCEPT. */
export function unitedSelects(query: SyntaxNode): SyntaxNode[] {
  const joining = ['query', 'queryNoWith', 'setOperation', 'subquery'];
  const subtracts = descendants(query, ({ type }) => joining.includes(type)).some((node) =>
    hasKeyword(node, 'EXCEPT'),
  );
  const terms = operands(query, ...joining).filter(({ rule }) =>
    /^query(?:Primary|Specification)$/.test(rule),
  );
  return !subtracts && terms.every(({ type }) => type === 'querySpecification') ? terms : [];
}

/** One source for each SELECT of a union, or none if that cannot be told from the text. */
export function outputSources(
  query: SyntaxNode,
  name: string,
  columnAliases?: readonly string[],
): OutputSource[] {
  const selects = unitedSelects(query);
  const position = (columnAliases ?? childrenOf(selects[0], 'selectItem').map(outputName)).indexOf(name);
  const sources = selects.flatMap((select): OutputSource[] => {
    const items = childrenOf(select, 'selectItem');
    const stars = items.filter(({ type }) => type === 'selectAll');
    if (position < 0) {
      const qualifier = stars.length === 1 ? namePartsOf(stars[0]?.children[0]).at(-1) : undefined;
      return stars.length > 0 && !columnAliases ? [{ select, qualifier }] : [];
    }
    const goesByPosition = selects.length > 1 || columnAliases !== undefined;
    const isShifted = goesByPosition && items.slice(0, position + 1).some((item) => stars.includes(item));
    const expression = items[position]?.children[0];
    return expression && !isShifted ? [{ select, expression }] : [];
  });
  return sources.length === selects.length ? sources : [];
}

/** The parts of `a` or `a.b.c`, and nothing for any other expression. */
export function columnName(node: SyntaxNode): string[] | undefined {
  let base: SyntaxNode | undefined = node;
  while (base?.type === 'dereference') base = base.children[0];
  return base?.type === 'columnReference' ? namePartsOf(node) : undefined;
}

/** The name that Trino gives to a select item: its alias, or the column or field that it is. */
export function outputName({ type, children: [expression, alias] }: SyntaxNode): string | undefined {
  if (type !== 'selectSingle' || !expression) return undefined;
  const isNamed = alias || expression.type === 'columnReference' || expression.type === 'dereference';
  return isNamed ? namePartsOf(alias ?? expression).at(-1) : undefined;
}
