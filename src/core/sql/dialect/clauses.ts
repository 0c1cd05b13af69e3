import { compose } from '../compose.ts';
import { isReserved, isSyntaxWord, startsClause } from '../grammar.ts';
import { quoteIdentifier } from '../quote.ts';
import { keyAt, type Node, type Nodes } from '../token-groups.ts';
import type { Splice } from './rewrite.ts';

/** A comma that ends a list. A comment on the item before it is kept. */
export function dropTrailingComma(nodes: Nodes, index: number, comma: Node): Splice | undefined {
  if (comma.kind !== 'symbol' || comma.key !== ',' || index === 0) return undefined;
  const next = nodes[index + 1];
  if (!next) return { end: index + 1, nodes: [] };
  if (next.kind === 'group' || !startsClause(nodes, index + 1)) return undefined;
  return { end: index + 2, nodes: [{ ...next, before: comma.before + next.before }] };
}

/** Trino wants OFFSET before LIMIT. */
export function swapLimitAndOffset(nodes: Nodes, index: number, limit: Node): Splice | undefined {
  if (limit.key !== 'LIMIT' || keyAt(nodes, index + 2) !== 'OFFSET') return undefined;
  if (!startsClause(nodes, index) || !startsClause(nodes, index + 2)) return undefined;
  const end = index + (['ROW', 'ROWS'].includes(keyAt(nodes, index + 4)) ? 5 : 4);
  return { end, nodes: compose(limit)`${nodes.slice(index + 2, end)} ${nodes.slice(index, index + 2)}` };
}

/** SQLMesh quotes every name, so it accepts `shop.order`, `x AS values` and `größe`. */
export function quoteName(nodes: Nodes, index: number, word: Node): Splice | undefined {
  if (word.kind !== 'word') return undefined;
  const previous = keyAt(nodes, index - 1);
  const isField = previous === '.' && word.before === '' && isReserved(word.key);
  const isAlias =
    previous === 'AS' && isSyntaxWord(word.key) && [',', 'FROM'].includes(keyAt(nodes, index + 1));
  if (!isField && !isAlias && !/\W/.test(word.text)) return undefined;
  return { end: index + 1, nodes: [{ ...word, kind: 'quoted', key: '', text: quoteIdentifier(word.text) }] };
}
