import { compose } from '../compose.ts';
import { endsValue, isIdentifier, primaryEnd, startsClause, valueEnd } from '../grammar.ts';
import { quoteString } from '../quote.ts';
import { inParentheses, keyAt, type Node, type Nodes } from '../token-groups.ts';
import { unquote } from '../tokens.ts';
import type { Splice } from './rewrite.ts';

/** `==` and `<=>`. */
export function rewriteOperator(_nodes: Nodes, index: number, operator: Node): Splice | undefined {
  if (operator.key === '==') return { end: index + 1, nodes: compose(operator)`=` };
  return operator.key === '<=>'
    ? { end: index + 1, nodes: compose(operator)`IS NOT DISTINCT FROM` }
    : undefined;
}

/** `document ->> 'key'`. */
export function rewriteJsonArrow(nodes: Nodes, start: number, first: Node): Splice | number | undefined {
  const arrow = primaryEnd(nodes, start);
  const key = nodes[arrow + 1];
  if (arrow === start || keyAt(nodes, arrow) !== '->>' || key?.kind !== 'string') return arrow;
  const name = unquote(key);
  const path = name.startsWith('$') ? name : /^\w+$/.test(name) ? `$.${name}` : `$[${JSON.stringify(name)}]`;
  return {
    end: arrow + 2,
    nodes: compose(first)`JSON_EXTRACT_SCALAR(${nodes.slice(start, arrow)}, ${quoteString(path)})`,
  };
}

/** `ILIKE` and `RLIKE`. Trino reserves neither, so with no pattern after it the word is an alias. */
export function rewritePatternMatch(nodes: Nodes, start: number, first: Node): Splice | number {
  const leftEnd = valueEnd(nodes, start);
  const not = keyAt(nodes, leftEnd) === 'NOT' ? 'NOT ' : '';
  const operator = leftEnd + (not ? 1 : 0);
  const key = keyAt(nodes, operator);
  if (leftEnd === start || (key !== 'ILIKE' && key !== 'RLIKE') || !endsValue(nodes, leftEnd - 1))
    return leftEnd;
  const end = valueEnd(nodes, operator + 1);
  if (end === operator + 1 || startsClause(nodes, operator + 1) || isTableAlias(nodes, start, operator))
    return leftEnd;
  const [value, pattern] = [nodes.slice(start, leftEnd), nodes.slice(operator + 1, end)];
  const write = compose(first);
  return {
    end,
    nodes:
      key === 'ILIKE'
        ? write`LOWER(${value}) ${not}LIKE LOWER(${pattern})`
        : write`${not}REGEXP_LIKE(${value}, ${pattern})`,
  };
}

/** As in `FROM t ilike (a, b)`. */
function isTableAlias(nodes: Nodes, start: number, word: number): boolean {
  const columns = inParentheses(nodes[word + 1]);
  const followsFrom = ['FROM', 'JOIN', ','].includes(keyAt(nodes, start - 1));
  return followsFrom && (columns?.every((node) => isIdentifier(node) || node.key === ',') ?? false);
}
