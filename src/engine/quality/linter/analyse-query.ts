import type { Place } from '../../../core/errors.ts';
import { dottedName } from '../../../core/sql/grammar.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { isStar, itemName, readCtes } from '../../../core/sql/query-shape.ts';
import { inParentheses, keyAt, type Nodes, nest } from '../../../core/sql/tree.ts';
import { didYouMean } from '../../../core/words.ts';
import { type ColumnReference, usesOf } from './column-references.ts';
import { branchesOf, type FromItem, namesIn, readSelect, type Select } from './query-parts.ts';

/** What is known of a relation's columns without a cluster. */
export interface Shape {
  /** Absent unless all of them are known. */
  readonly columns?: readonly string[] | undefined;
  /** The tables whose columns it takes over, and which nothing declares. */
  readonly undeclared: readonly string[];
}

export interface Fault {
  readonly message: string;
  readonly place: Place;
  readonly fix: string;
}

export interface Analysis {
  readonly shape: Shape;
  /** Columns that are surely unknown or ambiguous. */
  readonly faults: readonly Fault[];
}

interface Context {
  readonly shapeOf: (table: readonly string[]) => Shape;
  readonly faults: Fault[];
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
  readonly alias: string | undefined;
}

export const UNKNOWN_SHAPE: Shape = { undeclared: [] };

export function analyseQuery(tokens: Tokens, shapeOf: Context['shapeOf']): Analysis {
  const faults: Fault[] = [];
  return { shape: queryShape(nest(tokens), { shapeOf, faults, ctes: new Map(), scopes: [] }), faults };
}

function queryShape(nodes: Nodes, outer: Context): Shape {
  const ctes = new Map(outer.ctes);
  const context = { ...outer, ctes };
  const defined = readCtes(nodes, 0);
  for (const { name, body, end } of defined) {
    const columns = namesIn(inParentheses(nodes[end - 3]));
    if (keyAt(nodes, 1) === 'RECURSIVE') ctes.set(name, { columns, undeclared: [] });
    const shape = queryShape(body.nodes, context);
    ctes.set(name, columns ? { columns, undeclared: [] } : shape);
  }
  const [first = UNKNOWN_SHAPE] = branchesOf(nodes.slice(defined.at(-1)?.end ?? 0)).map((branch) => {
    const inner = inParentheses(branch[0]);
    if (inner) return queryShape(inner, context);
    return keyAt(branch, 0) === 'SELECT' ? selectShape(readSelect(branch), context) : UNKNOWN_SHAPE;
  });
  return nodes.some(({ key }) => key === 'CORRESPONDING') ? UNKNOWN_SHAPE : first;
}

function selectShape({ items, from, expressions, mergesColumns }: Select, outer: Context): Shape {
  const sources = from.map((item) => ({ ...sourceShape(item, outer), alias: item.alias }));
  const aliases = new Set(
    items.filter((item) => dottedName(item, 0).length * 2 - 1 < item.length).map(itemName),
  );
  const context = { ...outer, scopes: [{ sources, aliases, mergesColumns }, ...outer.scopes] };
  for (const [index, expression] of [...items, ...expressions].entries()) {
    const { columns, subqueries } = usesOf(expression);
    // A join's condition sees only the tables up to it, so what is ambiguous elsewhere may not be there.
    const mayBeAmbiguous = keyAt(expression, 0) !== 'ON' || from.length === 2;
    const own = index < items.length ? itemName(expression) : undefined;
    context.faults.push(
      ...columns.flatMap((column) => faultOf(column, context.scopes, own, mayBeAmbiguous) ?? []),
    );
    for (const subquery of subqueries) queryShape(subquery, context);
  }
  const shapes = items.map((item) =>
    isStar(item) ? starShape(item, sources) : { columns: [itemName(item) ?? ''], undeclared: [] },
  );
  const shape = joinShapes(shapes);
  return { ...shape, columns: shape.columns && mergesColumns ? [...new Set(shape.columns)] : shape.columns };
}

function sourceShape({ table, query, columnAliases }: FromItem, context: Context): Shape {
  const cte = table?.length === 1 ? context.ctes.get(table[0] ?? '') : undefined;
  const shape = query
    ? queryShape(query, context)
    : (cte ?? (table ? context.shapeOf(table) : UNKNOWN_SHAPE));
  return columnAliases ? { columns: columnAliases, undeclared: [] } : shape;
}

function starShape(item: Nodes, sources: readonly Source[]): Shape {
  if (item.length === 1) return joinShapes(sources);
  const source =
    item.length === 3 ? sources.find(({ alias }) => alias === dottedName(item, 0)[0]) : undefined;
  return source ?? UNKNOWN_SHAPE;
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
  { parts, place }: ColumnReference,
  scopes: readonly Scope[],
  own: string | undefined,
  mayBeAmbiguous: boolean,
): Fault | undefined {
  const [name = '', field] = parts;
  const sources = scopes.flatMap((scope) => scope.sources);
  const unknown = (column: string, among: readonly Source[], message: string): Fault => ({
    message,
    place,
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
    return { message, place, fix: `Say which one is meant, as in ${first.alias ?? 'alias'}.${name}.` };
  }
  if (holders(sources).length > 0 || sources.some(({ columns }) => !columns)) return undefined;
  return unknown(name, sources, `No table in this query has a column ${name}.`);
}
