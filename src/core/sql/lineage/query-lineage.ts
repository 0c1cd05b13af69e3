import type { Place } from '../../errors.ts';
import type { Tokens } from '../lexer.ts';
import { type TableName, tableKey } from '../names.ts';
import { queryOf } from '../select-scope.ts';
import type { SyntaxNode } from '../syntax.ts';
import { printType } from '../type-syntax.ts';
import { shapeOf } from '../types.ts';
import type { Field, Relation } from './fields.ts';
import { queryRelation } from './queries.ts';
import { type Analysis, Unresolvable } from './scope.ts';
import { type Use, uniqueUses } from './uses.ts';

/** A type lets `row.*` and UNNEST be taken apart. */
export interface KnownColumn {
  readonly name: string;
  readonly type?: string | undefined;
}

export interface Tables {
  /** For names that leave it out. */
  readonly catalog: string;
  readonly schema?: string | undefined;
  /** All of them, in order, or undefined if they are not known. */
  readonly columnsOf: (table: TableName) => readonly KnownColumn[] | undefined;
  /** By key: the queries to see through, as if they were CTEs. */
  readonly relations?: ReadonlyMap<string, Relation>;
}

export interface OutputLineage {
  /** Absent for an expression without an alias, and when `isOpen`. */
  readonly name?: string;
  /** Only of a ROW, an array or a map, and only where the text tells. */
  readonly type?: string;
  /** Its select item. */
  readonly place: Place;
  /** Its direct sources, and the indirect ones that only it has: those of its window, FILTER or subquery. */
  readonly uses: readonly Use[];
  /** It stands for one or more columns whose names are not known. */
  readonly isOpen?: true;
  /** Those columns are this table's, under their own names. */
  readonly copies?: string;
  /** Apart from these. */
  readonly lacks?: readonly string[];
}

/**
 * Plain JSON. An output's values depend on nothing but its own `uses` and the query's `rows`. A use that is only
 * possible is listed too, marked `unknown`, so test with `mayRead`. The answer holds for the columns that the tables
 * were said to have: with one more or one fewer, a star or a name can mean something else.
 */
export interface QueryLineage {
  readonly outputs: readonly OutputLineage[];
  /** What decides which rows there are, and so is an indirect source of every output. */
  readonly rows: readonly Use[];
  /** Every column that a name or a star reads, even where nothing comes of it, as in an unused CTE. */
  readonly mentions: readonly Use[];
}

/** Where each column of a query comes from. The query has no macros. */
export function queryLineage(tokens: Tokens, tables: Tables): QueryLineage {
  const query = queryOf(tokens);
  if (query) return treeLineage(query, tables);
  return unknownLineage('ldk cannot parse the query.', tokens[0]?.place ?? { file: '' });
}

/**
 * The same for a `query` node, which may be part of another statement. Each select item in `opaque` gains a use of
 * no table, which shows where its value goes.
 */
export function treeLineage(
  query: SyntaxNode,
  tables: Tables,
  opaque: ReadonlySet<SyntaxNode> = new Set(),
): QueryLineage {
  const place = query.source[query.start]?.place ?? { file: '' };
  const mentions: Use[] = [];
  try {
    const { fields, rows } = resolveQuery(query, tables, { mentions, opaque });
    const outputs = fields.map((field) => outputOf(field, place));
    return { outputs, rows: uniqueUses(rows), mentions: uniqueUses(mentions) };
  } catch (error) {
    if (error instanceof Unresolvable) return unknownLineage(error.message, place);
    if (error instanceof RangeError) return unknownLineage('The query is nested too deeply.', place);
    throw error;
  }
}

/** Throws `Unresolvable` where a lineage would be unknown. */
export function resolveQuery(
  query: SyntaxNode,
  tables: Tables,
  notes: Omit<Analysis, 'table' | 'query'>,
): Relation {
  return queryRelation(query, {
    analysis: { ...notes, table: (parts, at) => tableRelation(parts, at, tables), query: queryRelation },
    outer: undefined,
    fields: [],
    ctes: new Map(),
    windows: new Map(),
    labels: [],
  });
}

/** Of a query that may do anything with any column. */
export function unknownLineage(unknown: string, place: Place): QueryLineage {
  const uses: Use[] = [{ kind: 'expression', place, unknown }];
  return {
    outputs: [{ place, uses, isOpen: true }],
    rows: [{ kind: 'filter', place, unknown }],
    mentions: uses,
  };
}

function outputOf(
  { name, type, place, uses, isOpen, isStored, lacks }: Field,
  fallback: Place,
): OutputLineage {
  const copies = isOpen && isStored ? uses[0]?.table : undefined;
  return {
    ...(name !== undefined && { name }),
    ...(type?.members.length && { type: printType(type) }),
    place: place ?? fallback,
    uses: uniqueUses(uses),
    ...(isOpen && { isOpen }),
    ...(copies && { copies }),
    ...(isOpen && lacks && { lacks }),
  };
}

function tableRelation(parts: readonly string[], place: Place, tables: Tables): Relation {
  const [last = '', schema = tables.schema ?? '', catalog = tables.catalog] = parts.toReversed();
  const name = { catalog, schema, table: last };
  const [table, qualifier] = [tableKey(name), [catalog, schema, last]];
  const query = tables.relations?.get(table);
  if (query) return { ...query, fields: query.fields.map((field) => ({ ...field, qualifier })) };
  const fields = tables.columnsOf(name)?.map(
    ({ name: column, type }): Field => ({
      name: column,
      namedBy: table,
      qualifier,
      uses: [{ table, column, kind: 'copy', place }],
      type: type && /^(?:row|array|map)\b/i.test(type) ? shapeOf(type) : undefined,
      isStored: true,
    }),
  );
  const unknown = `The columns of ${table} are not known.`;
  const open: Field = {
    namedBy: table,
    qualifier,
    uses: [{ table, kind: 'copy', place, unknown }],
    isStored: true,
    isOpen: true,
  };
  return { fields: fields ?? [open], rows: [] };
}
