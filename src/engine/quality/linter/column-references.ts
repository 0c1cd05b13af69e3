import type { Place } from '../../../core/errors.ts';
import { dottedName, isIdentifier, keywords } from '../../../core/sql/grammar.ts';
import { nameOf } from '../../../core/sql/tokens.ts';
import { firstToken, flatten, keyAt, type Nodes } from '../../../core/sql/tree.ts';
import { isQuery } from './query-parts.ts';

export interface ColumnReference {
  readonly parts: readonly string[];
  readonly place: Place;
}

interface ExpressionUses {
  readonly columns: ColumnReference[];
  readonly subqueries: Nodes[];
}

// Many keywords are also legal names, so a word counts as a column only between an operand's usual neighbours.
const OPERATORS = ', + - * / % || = <> != < <= > >= AND OR NOT BETWEEN LIKE WHEN THEN ELSE';
const BEFORE_OPERAND = keywords(`${OPERATORS} WHERE HAVING ON BY DISTINCT`);
const AFTER_OPERAND = keywords(`${OPERATORS} AS IS IN ASC DESC ORDER [`);

/** Words that can stand where an operand could, as in `ARRAY[…]`, `GROUP BY AUTO` and `ROWS BETWEEN`. */
const NOT_COLUMNS = keywords('ALL ARRAY AUTO ROWS RANGE GROUPS');

/** Calls whose arguments have a syntax of their own. */
const SPECIAL_CALL = /^(?:EXTRACT|TRIM|NORMALIZE|LISTAGG|JSON_(?:ARRAY|OBJECT|EXISTS|QUERY|VALUE))$/;

/** The names in an expression that are surely columns. It may miss some. */
export function usesOf(expression: Nodes): ExpressionUses {
  const uses: ExpressionUses = { columns: [], subqueries: [] };
  const parameters = new Set<string>();
  collect(expression, uses, parameters);
  return { ...uses, columns: uses.columns.filter(({ parts }) => !parameters.has(parts[0] ?? '')) };
}

function collect(nodes: Nodes, uses: ExpressionUses, parameters: Set<string>): void {
  for (const [index, node] of nodes.entries()) {
    // What follows is an alias or a type.
    if (node.key === 'AS') return;
    if (keyAt(nodes, index + 1) === '->') {
      for (const token of flatten([node])) if (isIdentifier(token)) parameters.add(nameOf(token));
    } else if (node.kind !== 'group') {
      const parts = columnAt(nodes, index);
      if (parts) uses.columns.push({ parts, place: firstToken(node).place });
    } else if (isQuery(node.nodes)) {
      uses.subqueries.push(node.nodes);
    } else if (isPlainGroup(keyAt(nodes, index - 1), node.nodes)) {
      collect(node.nodes, uses, parameters);
    }
  }
}

function isPlainGroup(before: string, inner: Nodes): boolean {
  const hasSetOperator = inner.some(({ key }) => key === 'UNION' || key === 'INTERSECT' || key === 'EXCEPT');
  const isPlainWindow =
    ['PARTITION', 'ORDER'].includes(keyAt(inner, 0)) && !inner.some(({ key }) => key === 'PATTERN');
  return !hasSetOperator && !SPECIAL_CALL.test(before) && (before !== 'OVER' || isPlainWindow);
}

function columnAt(nodes: Nodes, index: number): string[] | undefined {
  if (index > 0 && !BEFORE_OPERAND.has(keyAt(nodes, index - 1))) return undefined;
  const parts = dottedName(nodes, index);
  const end = index + parts.length * 2 - 1;
  const isHidden = parts.some((part) => part.startsWith('$'));
  if (parts.length === 0 || isHidden || NOT_COLUMNS.has(keyAt(nodes, index))) return undefined;
  return end === nodes.length || AFTER_OPERAND.has(keyAt(nodes, end)) ? parts : undefined;
}
