import { compose } from './compose.ts';
import type { Tokens } from './lexer.ts';
import { byClause, ctesOf, outerLevel } from './query-shape.ts';
import { quoteIdentifier } from './quote.ts';
import { flatten, inParentheses, type Nodes, nest } from './token-groups.ts';

/** The lower-case names of the outer query's CTEs, in order. */
export function cteNames(tokens: Tokens): string[] {
  return ctesOf(unwrap(nest(tokens))).map(({ name }) => name);
}

/** A query for the rows of one of the outer query's CTEs, if it has one of that name. */
export function selectCte(tokens: Tokens, name: string): Tokens | undefined {
  const nodes = unwrap(nest(tokens));
  const cte = ctesOf(nodes).find((candidate) => candidate.name === name.toLowerCase());
  if (!cte) return undefined;
  return flatten(compose(cte.body)`${nodes.slice(0, cte.end)} SELECT * FROM ${quoteIdentifier(cte.name)}`);
}

/** Whether the query promises an order for its rows. */
export function hasOuterOrderBy(tokens: Tokens): boolean {
  return byClause(outerLevel(nest(tokens)), 0, 'ORDER') !== undefined;
}

function unwrap(nodes: Nodes): Nodes {
  const inner = nodes.length === 1 ? inParentheses(nodes[0]) : undefined;
  return inner ? unwrap(inner) : nodes;
}
