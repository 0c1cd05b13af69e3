import { keywords, SET_OPERATORS } from './grammar.ts';
import type { Tokens } from './lexer.ts';
import { canonicalText } from './print.ts';
import { byClause, itemName, selectItems } from './query-shape.ts';
import { isName, nameOf } from './tokens.ts';
import { flatten, inParentheses, keyAt, listItems, type Nodes, nest } from './tree.ts';

interface PlainSelect {
  readonly items: readonly Nodes[];
  /** The clauses after the select list. */
  readonly clauses: Nodes;
  /** The whole query but for its select list. */
  readonly frame: string;
}

/** A call of anything else may be an aggregate, since plugins can add their own. */
const SCALAR_CALLS = keywords(`
  ABS AND ARRAY ARRAY_JOIN AS BETWEEN CARDINALITY CAST CEIL CEILING CHAR COALESCE CONCAT CONCAT_WS CONTAINS DATE
  DATE_ADD DATE_DIFF DATE_FORMAT DATE_PARSE DATE_TRUNC DAY DAY_OF_WEEK DECIMAL ELEMENT_AT ELSE EXISTS EXTRACT
  FLOOR FORMAT FORMAT_DATETIME FROM_UNIXTIME GREATEST HOUR IF IN JSON_EXTRACT JSON_EXTRACT_SCALAR JSON_FORMAT
  LEAST LENGTH LN LOWER LPAD LTRIM MAP MD5 MINUTE MOD MONTH NOT NOW NULLIF OR POWER QUARTER REGEXP_EXTRACT
  REGEXP_LIKE REGEXP_REPLACE REPLACE REVERSE ROUND ROW RPAD RTRIM SHA256 SIGN SPLIT SPLIT_PART SQRT STARTS_WITH
  STRPOS SUBSTR SUBSTRING THEN TIME TIMESTAMP TO_HEX TO_UNIXTIME TO_UTF8 TRIM TRY TRY_CAST UPPER VARCHAR WEEK
  WHEN YEAR`);

const COMMON_AGGREGATES = keywords('AVG COUNT COUNT_IF MAX MIN SUM');

/** True only when `after` surely has the rows and columns of `before`, and at least one new column. */
export function onlyAddsColumns(before: Tokens, after: Tokens): boolean {
  const [old, current] = [plainSelect(before), plainSelect(after)];
  if (!old || !current || old.frame !== current.frame) return false;
  const added = addedItems(old.items, current.items);
  if (!added?.length) return false;

  const [groupBy, orderBy] = [byClause(old.clauses, 0, 'GROUP'), byClause(old.clauses, 0, 'ORDER')];
  if (groupBy?.some(({ key }) => key === 'AUTO' || key === 'ALL')) return false;
  const firstAdded = current.items.indexOf(added[0] ?? []);
  if ([groupBy, orderBy].some((clause) => clause && highestPosition(clause) > firstAdded)) return false;

  // ORDER BY prefers an output column to an input column of the same name.
  const sortNames = flatten(orderBy ?? [])
    .filter(isName)
    .map(nameOf);
  const taken = new Set([...old.items.map(itemName), ...sortNames]);
  const aggregates = groupBy !== undefined || old.items.some(isPlainAggregate);
  return added.every((item) => {
    const name = itemName(item);
    return name !== undefined && !taken.has(name) && (aggregates || !mayAggregate(item));
  });
}

function plainSelect(tokens: Tokens): PlainSelect | undefined {
  const nodes = nest(tokens);
  const select = nodes.findIndex(({ key }) => key === 'SELECT');
  if (select < 0 || keyAt(nodes, select + 1) === 'DISTINCT') return undefined;
  if (nodes.some(({ key }) => SET_OPERATORS.has(key))) return undefined;
  const spans = selectItems(nodes, select);
  const clauses = nodes.slice(spans.at(-1)?.end);
  return {
    items: spans.map(({ start, end }) => nodes.slice(start, end)),
    clauses,
    frame: textOf([...nodes.slice(0, select + 1), ...clauses]),
  };
}

/** The new items, if all the old ones are still there and in order. */
function addedItems(old: readonly Nodes[], current: readonly Nodes[]): Nodes[] | undefined {
  const texts = old.map(textOf);
  const added: Nodes[] = [];
  for (const [index, item] of current.entries()) {
    if (textOf(item) !== texts[index - added.length]) added.push(item);
  }
  return current.length - added.length === old.length ? added : undefined;
}

function highestPosition(clause: Nodes): number {
  return listItems(clause).reduce((highest, item) => {
    const first = item.find(({ key }) => key !== 'DISTINCT');
    const inner = inParentheses(first);
    const position = first?.kind === 'number' ? Number(first.text) : inner ? highestPosition(inner) : 0;
    return Math.max(highest, position);
  }, 0);
}

function isPlainAggregate(item: Nodes): boolean {
  const isWindowed = item.some(({ key }) => key === 'OVER');
  return COMMON_AGGREGATES.has(keyAt(item, 0)) && keyAt(item, 1) === '(' && !isWindowed;
}

function mayAggregate(nodes: Nodes): boolean {
  return nodes.some((node, index) => {
    if (node.kind === 'group') return keyAt(node.nodes, 0) !== 'SELECT' && mayAggregate(node.nodes);
    if (!isName(node) || keyAt(nodes, index + 1) !== '(') return false;
    return node.key !== 'OVER' && keyAt(nodes, index + 2) !== 'OVER' && !SCALAR_CALLS.has(node.key);
  });
}

function textOf(nodes: Nodes): string {
  return canonicalText(flatten(nodes));
}
