import { columnReferences } from '../../../core/sql/column-references.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { columnName, outputName, queryOf, relationsOf } from '../../../core/sql/select-scope.ts';
import {
  childOf,
  childrenOf,
  descendants,
  hasKeyword,
  namePartsOf,
  operands,
  type SyntaxNode,
} from '../../../core/sql/syntax.ts';
import { didYouMean } from '../../../core/words.ts';

/** What is known of a relation's columns without a cluster. */
export interface Shape {
  /** Absent unless all of them are known. */
  readonly columns?: readonly string[] | undefined;
  /** The tables whose columns it takes over, and which nothing declares. */
  readonly undeclared: readonly string[];
}

interface ColumnFault {
  readonly message: string;
  /** The index of a token. */
  readonly at: number;
  readonly fix: string;
}

export interface Analysis {
  readonly shape: Shape;
  /** Columns that are surely unknown or ambiguous. */
  readonly faults: readonly ColumnFault[];
}

interface Context {
  readonly shapeOf: (table: readonly string[]) => Shape;
  readonly faults: ColumnFault[];
  readonly ctes: ReadonlyMap<string, Shape>;
  /** The selects around this one, innermost first. */
  readonly scopes: readonly Scope[];
}

interface Scope {
  readonly sources: readonly Source[];
  /** The Python tools let a query use its own aliases anywhere. */
  readonly aliases: ReadonlySet<string | undefined>;
  readonly mergesColumns: boolean;
}

interface Source extends Shape {
  readonly alias?: string | undefined;
}

export const UNKNOWN_SHAPE: Shape = { undeclared: [] };
const UNCHECKED = ['selectAll', 'windowDefinition'];

/** Of a query that does not parse, nothing is known: Trino will judge it. */
export function analyseQuery(tokens: Tokens, shapeOf: Context['shapeOf']): Analysis {
  const faults: ColumnFault[] = [];
  return { shape: queryShape(queryOf(tokens), { shapeOf, faults, ctes: new Map(), scopes: [] }), faults };
}

function queryShape(query: SyntaxNode | undefined, outer: Context): Shape {
  if (!query) return UNKNOWN_SHAPE;
  const ctes = new Map(outer.ctes);
  const context = { ...outer, ctes };
  for (const cte of childrenOf(childOf(query, 'with'), 'namedQuery')) {
    const [name = ''] = namePartsOf(cte.children[0]);
    if (hasKeyword(cte.parent, 'RECURSIVE')) ctes.set(name, renamed(UNKNOWN_SHAPE, cte));
    ctes.set(name, renamed(queryShape(childOf(cte, 'query'), context), cte));
  }
  const parts = operands(query, 'query', 'queryNoWith', 'setOperation', 'subquery');
  const [first = UNKNOWN_SHAPE] = parts
    .filter(({ rule }) => rule === 'querySpecification' || rule === 'queryPrimary')
    .map((branch) => (branch.type === 'querySpecification' ? selectShape(branch, context) : UNKNOWN_SHAPE));
  return parts.some(({ type }) => type === 'corresponding') ? UNKNOWN_SHAPE : first;
}

/** By the list in `name (a, b)`, if `owner` has one. */
function renamed(shape: Shape, owner: SyntaxNode): Shape {
  const aliases = childOf(owner, 'columnAliases');
  return aliases ? { columns: namePartsOf(aliases), undeclared: [] } : shape;
}

function selectShape(select: SyntaxNode, outer: Context): Shape {
  const [items, relations] = [childrenOf(select, 'selectItem'), relationsOf(select)];
  const from = relations.flatMap((relation) => descendants(relation, ({ type }) => type === 'joinRelation'));
  const sources = from.filter(({ type }) => !type.startsWith('join')).map((item) => sourceOf(item, outer));
  const mergesColumns = from.some((node) => hasKeyword(node, 'USING') || hasKeyword(node, 'NATURAL'));
  const aliases = new Set(
    items.filter(({ children: [value, alias] }) => alias || (value && !columnName(value))).map(outputName),
  );
  const context = { ...outer, scopes: [{ sources, aliases, mergesColumns }, ...outer.scopes] };
  const conditions = from.filter(({ type }) => type === 'joinCriteria');
  const clauses = select.children.filter(
    (node) => !relations.includes(node) && !UNCHECKED.includes(node.type),
  );
  for (const clause of [...clauses, ...conditions].sort((a, b) => a.start - b.start)) {
    // A join's condition sees only the tables up to it, so what is ambiguous elsewhere may not be there.
    const mayBeAmbiguous = !conditions.includes(clause) || sources.length === 2;
    const own = outputName(clause);
    for (const column of columnReferences(clause, isOfThisSelect)) {
      const fault = faultOf(column, context.scopes, own, mayBeAmbiguous);
      if (fault) context.faults.push(fault);
    }
    for (const node of descendants(clause, isOfThisSelect))
      if (node.type === 'query') queryShape(node, context);
  }
  const shape = joinShapes(items.map((item) => itemShape(item, sources)));
  return { ...shape, columns: shape.columns && mergesColumns ? [...new Set(shape.columns)] : shape.columns };
}

/** A window's frame may have a row pattern, whose variables look like columns. */
function isOfThisSelect({ type }: SyntaxNode): boolean {
  return type !== 'query' && type !== 'windowFrame';
}

/** Only a table's present rows and a subquery are looked into: not UNNEST, a sample or a table function. */
function sourceOf(item: SyntaxNode, context: Context): Source {
  const [table, subquery] = [childOf(item, 'tableName'), childOf(item, 'subqueryRelation')];
  if (!subquery && table?.children.length !== 1) return UNKNOWN_SHAPE;
  const name = namePartsOf(table);
  const cte = name.length === 1 ? context.ctes.get(name.join()) : undefined;
  const shape = subquery ? queryShape(subquery.children[0], context) : (cte ?? context.shapeOf(name));
  return { ...renamed(shape, item), alias: namePartsOf(childOf(item, 'identifier'))[0] ?? name.at(-1) };
}

function itemShape(item: SyntaxNode, sources: readonly Source[]): Shape {
  if (item.type === 'selectSingle') return { columns: [outputName(item) ?? ''], undeclared: [] };
  const [qualifier, columnAliases] = item.children;
  if (!qualifier) return joinShapes(sources);
  const isAlias = qualifier.type === 'columnReference' && !columnAliases;
  return sources.find(({ alias }) => isAlias && alias === namePartsOf(qualifier)[0]) ?? UNKNOWN_SHAPE;
}

function joinShapes(shapes: readonly Shape[]): Shape {
  return {
    columns: shapes.every(({ columns }) => columns)
      ? atMostTwice(shapes.flatMap(({ columns }) => columns ?? []))
      : undefined,
    undeclared: [...new Set(shapes.flatMap(({ undeclared }) => undeclared))],
  };
}

/** Twice shows that a name is ambiguous. With no bound, each `SELECT * FROM a x, a y` in a chain would double the list. */
function atMostTwice(names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  return names.filter((name) => {
    const earlier = counts.get(name) ?? 0;
    counts.set(name, earlier + 1);
    return earlier < 2;
  });
}

/** `own` is the name of the select item that holds the reference, which cannot be what it means. */
function faultOf(
  reference: SyntaxNode,
  scopes: readonly Scope[],
  own: string | undefined,
  mayBeAmbiguous: boolean,
): ColumnFault | undefined {
  let whole = reference;
  while (whole.parent?.type === 'dereference') whole = whole.parent;
  const [parts, at] = [namePartsOf(whole), reference.start];
  // No table declares its hidden columns, such as "$path".
  if (parts.some((part) => part.startsWith('$'))) return undefined;
  const [name = '', field] = parts;
  const sources = scopes.flatMap((scope) => scope.sources);
  const unknown = (column: string, among: readonly Source[], message: string): ColumnFault => ({
    message,
    at,
    fix: `${didYouMean(
      column,
      among.flatMap(({ columns }) => columns ?? []),
    )}Correct the name, or add the column to the table that should have it.`,
  });
  const holders = (among: readonly Source[]): Source[] =>
    among.filter(({ columns }) => columns?.includes(name));
  if (field !== undefined) {
    const named = sources.filter(({ alias }) => alias === name);
    const mayExist = named.some(({ columns }) => !columns || columns.includes(field)) || parts.length > 2;
    if (named.length === 0 || mayExist || holders(sources).length > 0) return undefined;
    return unknown(field, named, `${name} has no column ${field}.`);
  }
  const [scope] = scopes;
  if (!scope || (name !== own && scope.aliases.has(name))) return undefined;
  const [first, second] = holders(scope.sources);
  if (first && second && mayBeAmbiguous && !scope.mergesColumns) {
    const message = `The column ${name} is in both ${first.alias ?? 'a subquery'} and ${second.alias ?? 'a subquery'}.`;
    return { message, at, fix: `Say which one is meant, as in ${first.alias ?? 'alias'}.${name}.` };
  }
  if (holders(sources).length > 0 || sources.some(({ columns }) => !columns)) return undefined;
  return unknown(name, sources, `No table in this query has a column ${name}.`);
}
