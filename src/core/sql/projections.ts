import type { Place } from '../errors.ts';
import type { Token, Tokens } from './lexer.ts';
import { isStar, itemName, outerLevel, selectItems } from './query-shape.ts';
import { firstToken, inParentheses, lastToken, type Nodes, nest } from './token-groups.ts';
import { commentsIn } from './tokens.ts';

export interface OutputColumn {
  /** Lower-case. Absent for a star, and for an expression without an alias. */
  readonly name: string | undefined;
  readonly star: boolean;
  /** The comment after it, on the same line. */
  readonly comment: string | undefined;
  readonly place: Place;
}

/** The outer select list; in a set operation, the first. Empty for `VALUES` and `TABLE t`. */
export function outputColumns(tokens: Tokens): OutputColumn[] {
  const nodes = firstBranch(outerLevel(nest(tokens)));
  const select = nodes.findIndex(({ key }) => key === 'SELECT');
  if (select < 0) return [];
  return selectItems(nodes, select).flatMap(({ start, end }) => {
    const item = nodes.slice(start, end);
    const [first, last] = [item[0], item.at(-1)];
    if (!first || !last) return [];
    const comment = trailingComment(lastToken(last), nodes.slice(end, end + 2).map(firstToken));
    return [{ name: itemName(item), star: isStar(item), comment, place: firstToken(first).place }];
  });
}

function firstBranch(nodes: Nodes): Nodes {
  const inner = inParentheses(nodes[0]);
  return inner ? firstBranch(outerLevel(inner)) : nodes;
}

/** The comment may come before or after the item's comma. */
function trailingComment(last: Token, [next, afterNext]: Tokens): string | undefined {
  const gap = next ? next.before + (next.key === ',' ? (afterNext?.before ?? '') : '') : last.after;
  return /^[^\S\r\n]*(?:--|\/\*)/.test(gap) ? commentsIn(gap)[0] || undefined : undefined;
}

/** Whether the columns of any part of the query follow from the columns of a table. */
export function usesStar(tokens: Tokens): boolean {
  return hasStar(nest(tokens));
}

function hasStar(nodes: Nodes): boolean {
  return nodes.some((node, index) => {
    if (node.kind === 'group') return hasStar(node.nodes);
    if (node.key !== 'SELECT')
      return node.key === 'TABLE' || node.key === 'MATCH_RECOGNIZE' || node.key === 'NATURAL';
    return selectItems(nodes, index).some(({ start, end }) => isStar(nodes.slice(start, end)));
  });
}
