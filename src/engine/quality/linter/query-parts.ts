import {
  dottedName,
  isIdentifier,
  keywords,
  SET_OPERATORS,
  startsClause,
} from '../../../core/sql/grammar.ts';
import { selectItems } from '../../../core/sql/query-shape.ts';
import { nameOf } from '../../../core/sql/tokens.ts';
import { inParentheses, keyAt, listItems, type Nodes } from '../../../core/sql/tree.ts';

// Just enough structure for the linter. Whatever is not recognised here is left for Trino to judge.

export interface Select {
  readonly items: readonly Nodes[];
  readonly from: readonly FromItem[];
  /** The conditions of joins, WHERE, GROUP BY and HAVING. */
  readonly expressions: readonly Nodes[];
  /** USING and NATURAL make one column of two. */
  readonly mergesColumns: boolean;
}

/** With neither `table` nor `query`, it is something that is not recognised, such as UNNEST. */
export interface FromItem {
  readonly table?: readonly string[];
  readonly query?: Nodes;
  readonly alias?: string | undefined;
  readonly columnAliases?: readonly string[] | undefined;
}

const JOIN_WORDS = keywords(', JOIN INNER LEFT RIGHT FULL OUTER CROSS NATURAL');
const CHECKED_CLAUSES = keywords('WHERE GROUP HAVING');

export function isQuery(nodes: Nodes): boolean {
  return ['SELECT', 'WITH', 'VALUES', 'TABLE'].includes(keyAt(nodes, 0));
}

/** The operands of UNION, INTERSECT and EXCEPT, or the whole query if it has none. */
export function branchesOf(nodes: Nodes): Nodes[] {
  return splitWhere(nodes, (index) => SET_OPERATORS.has(keyAt(nodes, index))).map((branch) =>
    branch.slice(
      branch.findIndex(({ key }) => !SET_OPERATORS.has(key) && key !== 'ALL' && key !== 'DISTINCT'),
    ),
  );
}

/** `nodes` start with SELECT. */
export function readSelect(nodes: Nodes): Select {
  const spans = selectItems(nodes, 0);
  const rest = nodes.slice(spans.at(-1)?.end);
  const clauses = splitWhere(rest, (index) => startsClause(rest, index));
  const from = clauses.find((clause) => keyAt(clause, 0) === 'FROM')?.slice(1) ?? [];
  const isJoinWord = (index: number): boolean =>
    JOIN_WORDS.has(keyAt(from, index)) && keyAt(from, index - 1) !== '.';
  const joined = splitWhere(from, isJoinWord)
    .map((part) => (JOIN_WORDS.has(keyAt(part, 0)) ? part.slice(1) : part))
    .filter((part) => part.length > 0)
    .map((part) => splitWhere(part, (index) => ['ON', 'USING'].includes(keyAt(part, index))));
  return {
    items: spans.map(({ start, end }) => nodes.slice(start, end)),
    from: joined.map(([relation = []]) => readFromItem(relation)),
    expressions: [
      ...joined.flatMap((parts) => parts.filter((part) => keyAt(part, 0) === 'ON')),
      ...clauses.filter((clause) => CHECKED_CLAUSES.has(keyAt(clause, 0))),
    ],
    mergesColumns: from.some(({ key }) => key === 'USING' || key === 'NATURAL'),
  };
}

export function namesIn(list: Nodes | undefined): string[] | undefined {
  return list && listItems(list).flatMap(([name]) => (isIdentifier(name) ? [nameOf(name)] : []));
}

function readFromItem(nodes: Nodes): FromItem {
  const [table, query] = [dottedName(nodes, 0), inParentheses(nodes[0])];
  const end = query ? 1 : table.length * 2 - 1;
  const [alias, columns, surplus] = nodes.slice(keyAt(nodes, end) === 'AS' ? end + 1 : end);
  const isPlain = end > 0 && !surplus && (!alias || isIdentifier(alias)) && (!columns || columns.key === '(');
  if (!isPlain || (query && !isQuery(query))) return {};
  return {
    ...(query ? { query } : { table }),
    alias: isIdentifier(alias) ? nameOf(alias) : table.at(-1),
    columnAliases: namesIn(inParentheses(columns)),
  };
}

function splitWhere(nodes: Nodes, startsPart: (index: number) => boolean): Nodes[] {
  const starts = [...nodes.keys()].filter((index) => index === 0 || startsPart(index));
  return starts.map((start, position) => nodes.slice(start, starts[position + 1]));
}
