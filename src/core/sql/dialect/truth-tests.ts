import { compose } from '../compose.ts';
import { keywords, valueEnd } from '../grammar.ts';
import { hasKeys, keyAt, type Node, type Nodes } from '../token-groups.ts';
import type { Splice } from './rewrite.ts';

const BINARY = keywords('= <> != < <= > >= IN LIKE');

/** `IS [NOT] TRUE` and `IS [NOT] FALSE`, which never give NULL. */
export function rewriteTruthTest(nodes: Nodes, start: number, first: Node): Splice | number {
  const test = truthTestAt(nodes, start);
  if (test) {
    const written = `IS ${test.negated ? '' : 'NOT '}DISTINCT FROM ${test.truth}`;
    return { end: start + (test.negated ? 3 : 2), nodes: compose(first)`${written}` };
  }
  const left = valueEnd(nodes, start);
  const end = left > start ? predicateEnd(nodes, left) : left;
  if (end === left || !truthTestAt(nodes, end) || isAssignment(nodes, start)) return left;
  // Trino chains no predicates, so the one in `a > 1 IS TRUE` needs brackets.
  return { end, nodes: compose(first)`(${nodes.slice(start, end)})` };
}

export function truthTestAt(nodes: Nodes, index: number): { negated: boolean; truth: string } | undefined {
  const negated = keyAt(nodes, index + 1) === 'NOT';
  const truth = keyAt(nodes, index + (negated ? 2 : 1));
  return keyAt(nodes, index) === 'IS' && (truth === 'TRUE' || truth === 'FALSE')
    ? { negated, truth }
    : undefined;
}

/** The end of the predicate whose left side ends at `left`. `left` if there is none. */
function predicateEnd(nodes: Nodes, left: number): number {
  const operator = left + (keyAt(nodes, left) === 'IS' ? 1 : 0);
  const word = operator + (keyAt(nodes, operator) === 'NOT' ? 1 : 0);
  if (keyAt(nodes, word) === 'NULL') return word + 1;
  if (hasKeys(nodes, word, 'DISTINCT', 'FROM')) return valueEnd(nodes, word + 2);
  const end = valueEnd(nodes, word + 1);
  if (keyAt(nodes, word) === 'BETWEEN' || keyAt(nodes, end) === 'ESCAPE') return valueEnd(nodes, end + 1);
  return BINARY.has(keyAt(nodes, word)) ? end : left;
}

/** As in `UPDATE SET a = b IS TRUE`. */
function isAssignment(nodes: Nodes, start: number): boolean {
  return ['SET', ','].includes(keyAt(nodes, start - 1)) && nodes.some(({ key }) => key === 'SET');
}
