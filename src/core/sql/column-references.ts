import { asDottedName, isIdentifier } from './grammar.ts';
import type { Tokens } from './lexer.ts';
import { childrenOf, descendants, namePartsOf, type SyntaxNode } from './syntax.ts';
import { parseExpression } from './syntax-parser.ts';
import { keyAt } from './token-groups.ts';

/** Each `a`, alone or as the start of `a.b`, that is not a lambda's parameter. `enters` is as for `descendants`. */
export function columnReferences(root: SyntaxNode, enters?: (node: SyntaxNode) => boolean): SyntaxNode[] {
  const nodes = descendants(root, enters);
  const lambdas = nodes.filter(({ type }) => type === 'lambda');
  const isParameter = (node: SyntaxNode): boolean =>
    lambdas
      .filter(({ start, end }) => start < node.start && node.start < end)
      .some((lambda) =>
        childrenOf(lambda, 'identifier').flatMap(namePartsOf).includes(namePartsOf(node).join()),
      );
  return nodes.filter((node) => node.type === 'columnReference' && !isParameter(node));
}

/**
 * The indexes at which an expression names a column, or the table of one. A plain name needs no grammar.
 * In a newer Trino's syntax, any name counts that is not plainly a field, a function or a type.
 */
export function columnStarts(expression: Tokens): Set<number> {
  const tree = asDottedName(expression) ? undefined : parseExpression(expression).tree;
  if (tree) return new Set(columnReferences(tree).map(({ start }) => start));
  const mayBeColumn = (index: number): boolean =>
    isIdentifier(expression[index]) &&
    !['.', 'AS'].includes(keyAt(expression, index - 1)) &&
    keyAt(expression, index + 1) !== '(' &&
    expression[index + 1]?.kind !== 'string';
  return new Set([...expression.keys()].filter(mayBeColumn));
}
