import type { Token, Tokens } from './lexer.ts';
import { isName, nameOf } from './tokens.ts';

/**
 * A part of a statement, as Trino's grammar (SqlBase.g4) sees it. It is for analysis only: Trino gets the user's text.
 * Brackets nest at most `MAX_NESTING` deep, but a chain such as `a OR b OR …` adds a level for each term,
 * so walk with `descendants` or `operands`, which use no recursion.
 */
export interface SyntaxNode {
  /** The grammar's rule, such as `primaryExpression`. */
  readonly rule: string;
  /** The label of the rule's alternative, such as `functionCall`. It is the rule's name where there is none. */
  readonly type: string;
  /** Nodes and tokens, in order. A rule that only hands on to another is left out. */
  readonly parts: readonly (SyntaxNode | Token)[];
  /** The nodes among `parts`. */
  readonly children: readonly SyntaxNode[];
  readonly parent: SyntaxNode | undefined;
  /** The whole statement's tokens, of which this node has those from `start` up to `end`. */
  readonly source: Tokens;
  readonly start: number;
  readonly end: number;
}

export function isNode(part: SyntaxNode | Token): part is SyntaxNode {
  return 'rule' in part;
}

export function tokensIn({ source, start, end }: SyntaxNode): Tokens {
  return source.slice(start, end);
}

/** The children of that type or rule. */
export function childrenOf(node: SyntaxNode | undefined, name: string): SyntaxNode[] {
  return node?.children.filter(({ type, rule }) => type === name || rule === name) ?? [];
}

export function childOf(node: SyntaxNode | undefined, name: string): SyntaxNode | undefined {
  return childrenOf(node, name)[0];
}

/** Whether the node itself has the keyword, and not just a node below it. */
export function hasKeyword(node: SyntaxNode | undefined, key: string): boolean {
  return node?.parts.some((part) => !isNode(part) && part.key === key) ?? false;
}

/** The child that follows one of the node's own keywords, as the condition follows WHERE. */
export function childAfter({ parts }: SyntaxNode, key: string): SyntaxNode | undefined {
  const index = parts.findIndex((part) => !isNode(part) && part.key === key);
  return index < 0 ? undefined : parts.slice(index).find(isNode);
}

/** The node and all below it, in the order of the text. The walk goes into a node only if `enters` says so. */
export function descendants(
  root: SyntaxNode,
  enters: (node: SyntaxNode) => boolean = () => true,
): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    found.push(node);
    if (enters(node)) for (const child of node.children.toReversed()) pending.push(child);
  }
  return found;
}

/** What nodes of these types join together: `operands(node, 'and')` gives a, b and c for `a AND b AND c`. */
export function operands(root: SyntaxNode, ...types: readonly string[]): SyntaxNode[] {
  const joins = ({ type }: SyntaxNode): boolean => types.includes(type);
  return descendants(root, joins).filter((node) => !joins(node));
}

/** From the parent outwards. */
export function ancestors(node: SyntaxNode): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  for (let outer = node.parent; outer; outer = outer.parent) found.push(outer);
  return found;
}

/** The parts of an identifier or a dotted name, as Trino stores them. */
export function namePartsOf(node: SyntaxNode | undefined): string[] {
  return node ? tokensIn(node).filter(isName).map(nameOf) : [];
}
