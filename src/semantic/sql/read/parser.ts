import { inexact, lacks, USE_PLAIN_SQL } from '../errors.ts';
import { readCall, readCase, readInterval } from './calls.ts';
import type { Cursor } from './cursor.ts';
import { readQuery, seesQuery } from './select.ts';
import type { Expression, Literal, Node, Select } from './tree.ts';

/** From the loosest to the tightest. */
const ARITHMETIC = [
  ['+', '-'],
  ['*', '/', '%', 'DIV', 'MOD'],
];
const WITHOUT_BRACKETS = [
  'CURRENT_DATE',
  'CURRENT_TIME',
  'CURRENT_TIMESTAMP',
  'CURRENT_USER',
  'LOCALTIMESTAMP',
  'UTC_DATE',
  'UTC_TIMESTAMP',
];

/** Reads a whole statement. */
export function readSelect(cursor: Cursor): Select {
  const select = readQuery(cursor, () => readExpression(cursor));
  cursor.expectEnd();
  return select;
}

export function readExpression(cursor: Cursor): Expression {
  const readAnd = (): Expression => readChain(cursor, 'and', () => readNot(cursor));
  return readChain(cursor, 'or', readAnd);
}

function readChain(cursor: Cursor, kind: 'and' | 'or', read: () => Expression): Expression {
  const first = cursor.peek();
  const args = cursor.list(read, kind.toUpperCase());
  return (args.length === 1 && args[0]) || { kind, args, text: cursor.textSince(first) };
}

function readNot(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (cursor.accept('NOT'))
    return { kind: 'not', args: [cursor.nested(() => readNot(cursor))], text: cursor.textSince(first) };
  let operand = readArithmetic(cursor);
  for (;;) {
    const is = cursor.accept('IS');
    const negated = cursor.accept('NOT');
    const node = is ? readIs(cursor, operand) : readPredicate(cursor, operand);
    if (negated && !node) throw cursor.expected('IN, BETWEEN or LIKE');
    if (!node) return operand;
    const test = { ...node, text: cursor.textSince(first) };
    operand = negated ? { kind: 'not', args: [test], text: test.text } : test;
  }
}

function readIs(cursor: Cursor, operand: Expression): Node {
  const what = cursor.acceptAny('NULL', 'TRUE', 'FALSE');
  if (!what) throw cursor.expected('NULL, TRUE or FALSE');
  return { kind: 'is', args: [operand], what };
}

function readPredicate(cursor: Cursor, operand: Expression): Node | undefined {
  const read = (): Expression => readArithmetic(cursor);
  if (cursor.accept('IN')) {
    if (seesQuery(cursor, 1)) return { kind: 'call', name: 'IN', args: [operand, read()] };
    return {
      kind: 'in',
      args: [operand, ...cursor.bracketed(() => cursor.list(() => readExpression(cursor)))],
    };
  }
  if (cursor.accept('BETWEEN')) {
    const bound = (by: '>=' | '<=', limit: Expression): Expression => ({
      kind: 'compare',
      by,
      args: [operand, limit],
      text: `${operand.text} ${by} ${limit.text}`,
    });
    const low = read();
    cursor.expect('AND');
    return { kind: 'and', args: [bound('>=', low), bound('<=', read())] };
  }
  const like = cursor.acceptAny('LIKE', 'ILIKE');
  if (like) {
    const args = [operand, read()] as const;
    const escaper = cursor.accept('ESCAPE')
      ? cursor.take('one character in quotes', ({ kind, value }) => kind === 'string' && value.length <= 1)
      : undefined;
    return { kind: 'like', args, escape: escaper?.value, ignoresCase: like === 'ILIKE' };
  }
  if (cursor.acceptAny('REGEXP', 'RLIKE'))
    return { kind: 'call', name: 'REGEXP_LIKE', args: [operand, read()] };
  if (cursor.accept('<=>')) return { kind: 'call', name: '<=>', args: [operand, read()] };
  const by = cursor.accept('!=') ? '<>' : cursor.acceptAny('=', '<>', '<', '<=', '>', '>=');
  return by && { kind: 'compare', by, args: [operand, read()] };
}

function readArithmetic(cursor: Cursor, level: number = 0): Expression {
  const operators = ARITHMETIC[level];
  if (!operators) return readOperand(cursor);
  const first = cursor.peek();
  let left = readArithmetic(cursor, level + 1);
  for (let sign = cursor.acceptAny(...operators); sign; sign = cursor.acceptAny(...operators)) {
    const shifts = level === 0 && cursor.sees('INTERVAL');
    const name = shifts ? (sign === '+' ? 'DATE_ADD' : 'DATE_SUB') : sign;
    const args = [
      left,
      ...(shifts ? readInterval(cursor, () => readExpression(cursor)) : [readArithmetic(cursor, level + 1)]),
    ];
    left = { kind: 'call', name, args, text: cursor.textSince(first) };
  }
  return left;
}

function readOperand(cursor: Cursor): Expression {
  const first = cursor.peek();
  const node = readLiteral(cursor) ?? readReference(cursor);
  if (cursor.sees('||'))
    throw inexact('|| means OR to MySQL, and joins text elsewhere.', 'Write OR or CONCAT.');
  if (cursor.accept('COLLATE'))
    cursor.take('a collation that heeds case, such as utf8mb4_bin', ({ key }) => /(_BIN|^BINARY)$/.test(key));
  const operator = cursor.acceptAny('&', '|', '^', 'XOR');
  if (operator) throw lacks(`operator ${operator}`, USE_PLAIN_SQL);
  return { ...node, text: cursor.textSince(first) };
}

function readLiteral(cursor: Cursor): Literal | undefined {
  const literal = (type: Literal['type'], value: string): Literal => ({ kind: 'literal', type, value });
  if (cursor.accept('NULL')) return literal('null', '');
  const truth = cursor.acceptAny('TRUE', 'FALSE');
  if (truth) return literal('boolean', truth.toLowerCase());
  if (cursor.peek(1)?.kind === 'string') {
    const prefix = cursor.acceptAny('DATE', 'TIMESTAMP');
    if (prefix) return { ...literal('text', cursor.take('text').value), prefix };
    cursor.acceptAny('N', '_UTF8', '_UTF8MB4');
  }
  if (cursor.peek()?.kind === 'string') return literal('text', cursor.take('text').value);
  const sign = cursor.peek(1)?.kind === 'number' && cursor.acceptAny('-', '+') === '-' ? '-' : '';
  return cursor.peek()?.kind === 'number'
    ? literal('number', sign + cursor.take('a number').value)
    : undefined;
}

function readReference(cursor: Cursor): Node {
  const { kind, key = '' } = cursor.peek() ?? {};
  const read = (): Expression => readExpression(cursor);
  const operand = (): Expression => cursor.nested(() => readOperand(cursor));
  if (cursor.accept('*')) return { kind: 'star', table: [] };
  if (cursor.accept('-')) return { kind: 'call', name: '-', args: [operand()] };
  // All text is compared by its codes, so BINARY changes nothing.
  const isBinary = key === 'BINARY' && (cursor.seesName(1) || cursor.peek(1)?.kind === 'string');
  if ((key === '+' || isBinary) && cursor.accept(key)) return operand();
  if (cursor.accept('CASE')) return cursor.nested(() => readCase(cursor, read));
  if (key === '(')
    return cursor.bracketed(() =>
      seesQuery(cursor) ? { kind: 'subquery', select: readQuery(cursor, read) } : readExpression(cursor),
    );
  if (cursor.sees('EXISTS', '(') && cursor.accept(key)) return { kind: 'call', name: key, args: [operand()] };
  if (kind === 'variable') return { kind, name: cursor.take('a variable').value };
  if (kind === 'word' && cursor.sees(key, '(')) return readCall(cursor, read, () => readArithmetic(cursor));
  if (cursor.acceptAny(...WITHOUT_BRACKETS)) return { kind: 'call', name: key, args: [] };
  if (!cursor.seesName()) throw cursor.expected('a name or a value');
  const parts = cursor.takeName();
  if (cursor.accept('.', '*')) return { kind: 'star', table: parts };
  return { kind: 'name', parts, doubleQuoted: kind === 'double-quoted' && parts.length === 1 };
}
