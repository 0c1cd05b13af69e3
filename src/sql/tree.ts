import { closes, MAX_NESTING, opens, pairBrackets, tooDeep } from './brackets.ts';
import type { Token, Tokens } from './lexer.ts';

/** `( … )`, `[ … ]` or `CASE … END`. Its key is that of `open`. */
export interface Group {
  readonly kind: 'group';
  readonly key: string;
  readonly open: Token;
  readonly nodes: Nodes;
  readonly close: Token;
}

export type Node = Token | Group;

/** One level of a statement. All the structure that ldk needs is in how these nest. */
export type Nodes = readonly Node[];

export function nest(tokens: Tokens): Nodes {
  pairBrackets(tokens);
  const nodes: Node[] = [];
  const starts: number[] = [];
  const innermost = (): string => keyAt(nodes, starts.at(-1) ?? -1);
  for (const token of tokens) {
    const isField = keyAt(nodes, nodes.length - 1) === '.';
    // A CASE with no END stays ungrouped, for Trino to report.
    while (closes(token) && innermost() === 'CASE') starts.pop();
    if (closes(token) || (token.key === 'END' && !isField && innermost() === 'CASE')) {
      const [open = token, ...inner] = nodes.splice(starts.pop() ?? 0);
      nodes.push({ kind: 'group', key: open.key, open: firstToken(open), nodes: inner, close: token });
      continue;
    }
    if (opens(token) || (token.key === 'CASE' && !isField)) starts.push(nodes.length);
    if (starts.length > MAX_NESTING) throw tooDeep(token);
    nodes.push(token);
  }
  return nodes;
}

export function flatten(nodes: Nodes, into: Token[] = []): Token[] {
  for (const node of nodes) {
    if (node.kind === 'group') {
      into.push(node.open);
      flatten(node.nodes, into).push(node.close);
    } else {
      into.push(node);
    }
  }
  return into;
}

export function firstToken(node: Node): Token {
  return node.kind === 'group' ? node.open : node;
}

export function lastToken(node: Node): Token {
  return node.kind === 'group' ? node.close : node;
}

/** What is inside `node`, if it is a pair of round brackets. */
export function inParentheses(node: Node | undefined): Nodes | undefined {
  return node?.kind === 'group' && node.key === '(' ? node.nodes : undefined;
}

/** Empty past either end. */
export function keyAt(nodes: Nodes, index: number): string {
  // Reading a negative index is many times slower than testing for one.
  return index < 0 ? '' : (nodes[index]?.key ?? '');
}

export function hasKeys(nodes: Nodes, start: number, ...keys: readonly string[]): boolean {
  return keys.every((key, index) => keyAt(nodes, start + index) === key);
}

/** The items of a comma-separated list. A trailing comma adds none. */
export function listItems(nodes: Nodes): Nodes[] {
  const items: Node[][] = [[]];
  for (const node of nodes) {
    if (node.key === ',') items.push([]);
    else items.at(-1)?.push(node);
  }
  return items.at(-1)?.length === 0 ? items.slice(0, -1) : items;
}
