import type { Cursor } from './cursor.ts';
import { lacks, USE_PLAIN_SQL } from './errors.ts';

export type Comparator = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** A typed literal such as `DATE '2026-03-01'` is `text`. A boolean's value is `true` or `false`. */
export interface Literal {
  readonly kind: 'literal';
  readonly type: 'text' | 'number' | 'boolean' | 'null';
  readonly value: string;
}

/** `NOT IN`, `NOT LIKE` and the like become a `not` around the plain form, and BETWEEN two comparisons. */
type Node =
  | Literal
  | { readonly kind: 'name'; readonly parts: readonly string[]; readonly doubleQuoted: boolean }
  | { readonly kind: 'star'; readonly table: readonly string[] }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'call'; readonly name: string; readonly distinct: boolean; readonly args: Expressions }
  | {
      readonly kind: 'compare';
      readonly by: Comparator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly kind: 'in'; readonly operand: Expression; readonly values: Expressions }
  | { readonly kind: 'is'; readonly operand: Expression; readonly what: 'NULL' | 'TRUE' | 'FALSE' }
  | Like
  | { readonly kind: 'not'; readonly operand: Expression }
  | { readonly kind: 'and' | 'or'; readonly operands: Expressions };

interface Like {
  readonly kind: 'like';
  readonly operand: Expression;
  readonly pattern: Expression;
  readonly escape: string | undefined;
  readonly ignoresCase: boolean;
}

/** `text` is as written, for messages and for the names of columns. */
export type Expression<Kind extends Node['kind'] = Node['kind']> = Node & {
  readonly kind: Kind;
  readonly text: string;
};
type Expressions = readonly Expression[];

const ARITHMETIC = ['+', '-', '*', '/', '%', '||', 'DIV', 'MOD'];
const SPECIAL_FORMS = ['CAST', 'CONVERT', 'EXTRACT', 'SUBSTRING', 'TRIM', 'POSITION', 'EXISTS'];

export function readExpression(cursor: Cursor): Expression {
  const readAnd = (): Expression => readChain(cursor, 'and', () => readNot(cursor));
  return cursor.nested(() => readChain(cursor, 'or', readAnd));
}

function readChain(cursor: Cursor, kind: 'and' | 'or', read: () => Expression): Expression {
  const first = cursor.peek();
  const operands = cursor.list(read, kind.toUpperCase());
  return (operands.length === 1 && operands[0]) || { kind, operands, text: cursor.textSince(first) };
}

function readNot(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (!cursor.accept('NOT')) return readPredicate(cursor);
  return { kind: 'not', operand: cursor.nested(() => readNot(cursor)), text: cursor.textSince(first) };
}

function readPredicate(cursor: Cursor): Expression {
  const first = cursor.peek();
  const operand = readOperand(cursor);
  const is = cursor.accept('IS');
  const negated = cursor.accept('NOT');
  const finish = (node: Node): Expression => {
    const text = cursor.textSince(first);
    return negated ? { kind: 'not', operand: { ...node, text }, text } : { ...node, text };
  };
  if (is) {
    const what = cursor.acceptAny('NULL', 'TRUE', 'FALSE');
    if (!what) throw cursor.expected('NULL, TRUE or FALSE');
    return finish({ kind: 'is', operand, what });
  }
  if (cursor.accept('IN')) return finish({ kind: 'in', operand, values: readList(cursor) });
  if (cursor.accept('BETWEEN')) {
    const low = readOperand(cursor);
    cursor.expect('AND');
    const high = readOperand(cursor);
    const compare = { kind: 'compare', left: operand, text: cursor.textSince(first) } as const;
    const operands = [
      { ...compare, by: '>=', right: low } as const,
      { ...compare, by: '<=', right: high } as const,
    ];
    return finish({ kind: 'and', operands });
  }
  const like = cursor.acceptAny('LIKE', 'ILIKE');
  if (like) return finish(readLike(cursor, operand, like === 'ILIKE'));
  if (negated) throw cursor.expected('IN, BETWEEN or LIKE');
  const by = cursor.accept('!=') ? '<>' : cursor.acceptAny('=', '<>', '<', '<=', '>', '>=');
  return by ? finish({ kind: 'compare', by, left: operand, right: readOperand(cursor) }) : operand;
}

function readLike(cursor: Cursor, operand: Expression, ignoresCase: boolean): Like {
  const pattern = readOperand(cursor);
  const escaper = cursor.accept('ESCAPE')
    ? cursor.take('one character in quotes', ({ kind, value }) => kind === 'string' && value.length <= 1)
        .value
    : undefined;
  return { kind: 'like', operand, pattern, escape: escaper, ignoresCase };
}

function readList(cursor: Cursor): Expression[] {
  cursor.expect('(');
  const items = cursor.list(() => readExpression(cursor));
  cursor.expect(')');
  return items;
}

function readOperand(cursor: Cursor): Expression {
  const first = cursor.peek();
  const node = readLiteral(cursor) ?? readReference(cursor);
  const operator = cursor.acceptAny(...ARITHMETIC, '<=>', 'REGEXP', 'RLIKE', 'COLLATE');
  if (operator) throw lacks(`operator ${operator}`, USE_PLAIN_SQL);
  return { ...node, text: cursor.textSince(first) };
}

function readLiteral(cursor: Cursor): Literal | undefined {
  const literal = (type: Literal['type'], value: string): Literal => ({ kind: 'literal', type, value });
  if (cursor.accept('NULL')) return literal('null', '');
  const truth = cursor.acceptAny('TRUE', 'FALSE');
  if (truth) return literal('boolean', truth.toLowerCase());
  if (cursor.peek(1)?.kind === 'string') cursor.acceptAny('DATE', 'TIMESTAMP', 'N', '_UTF8', '_UTF8MB4');
  if (cursor.peek()?.kind === 'string') return literal('text', cursor.take('text').value);
  const sign = cursor.peek(1)?.kind === 'number' && cursor.acceptAny('-', '+') === '-' ? '-' : '';
  return cursor.peek()?.kind === 'number'
    ? literal('number', sign + cursor.take('a number').value)
    : undefined;
}

function readReference(cursor: Cursor): Node {
  const { kind, key = '' } = cursor.peek() ?? {};
  if (key === 'SELECT' || key === 'WITH') throw lacks('subqueries', USE_PLAIN_SQL);
  if (key === 'CASE' || (SPECIAL_FORMS.includes(key) && cursor.sees(key, '(')))
    throw lacks(key, USE_PLAIN_SQL);
  if (cursor.accept('*')) return { kind: 'star', table: [] };
  if (cursor.accept('(')) {
    const inner = readExpression(cursor);
    cursor.expect(')');
    return inner;
  }
  if (kind === 'variable') return { kind, name: cursor.take('a variable').value };
  if (kind === 'word' && cursor.accept(key, '(')) return readCall(cursor, key);
  if (!cursor.seesName()) throw cursor.expected('a name or a value');
  const parts = cursor.takeName();
  if (cursor.accept('.', '*')) return { kind: 'star', table: parts };
  return { kind: 'name', parts, doubleQuoted: kind === 'double-quoted' && parts.length === 1 };
}

function readCall(cursor: Cursor, name: string): Node {
  const distinct = cursor.accept('DISTINCT');
  const args = cursor.sees(')') ? [] : cursor.list(() => readExpression(cursor));
  cursor.expect(')');
  if (cursor.sees('OVER')) throw lacks('window functions', USE_PLAIN_SQL);
  return { kind: 'call', name, distinct, args };
}
