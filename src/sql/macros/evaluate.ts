import { UserError } from '../../errors.ts';
import type { Token } from '../lexer.ts';
import { quoteString } from '../quote.ts';
import { unquote } from '../tokens.ts';
import { firstToken, inParentheses, keyAt, listItems, type Nodes } from '../tree.ts';

/** Whole numbers are bigints, so that they stay exact and divide as they do in Trino. */
type Constant = null | boolean | bigint | number | string;

interface Reader {
  readonly nodes: Nodes;
  readonly macro: Token;
  index: number;
}

const COMPARISONS: ReadonlyMap<string, (order: number) => boolean> = new Map([
  ['=', (order: number) => order === 0],
  ['==', (order: number) => order === 0],
  ['<>', (order: number) => order !== 0],
  ['!=', (order: number) => order !== 0],
  ['<', (order: number) => order < 0],
  ['<=', (order: number) => order <= 0],
  ['>', (order: number) => order > 0],
  ['>=', (order: number) => order >= 0],
]);

const LARGEST_WHOLE = 10n ** 38n;

/** Decides a macro's condition. As in SQLMesh, NULL, zero and the empty string count as false. */
export function holds(condition: Nodes, macro: Token): boolean {
  return Boolean(constantOf(condition, macro));
}

/** The value of an expression of constants, as a SQL literal. */
export function evaluate(expression: Nodes, macro: Token): string {
  const value = constantOf(expression, macro);
  if (typeof value === 'string') return quoteString(value);
  return typeof value === 'number' && Number.isInteger(value)
    ? value.toFixed(1)
    : String(value).toUpperCase();
}

function constantOf(nodes: Nodes, macro: Token): Constant {
  const reader = { nodes, macro, index: 0 };
  const value = readConnected(reader, 'OR');
  if (reader.index < nodes.length) throw undecidable(reader);
  return value;
}

function readConnected(reader: Reader, connective: 'OR' | 'AND'): Constant {
  const readOperand = (): Constant =>
    connective === 'OR' ? readConnected(reader, 'AND') : readNegation(reader);
  const decisive = connective === 'OR';
  let left = readOperand();
  while (take(reader, connective)) {
    const sides: (boolean | null)[] = [left, readOperand()].map((side) =>
      side === null ? null : Boolean(side),
    );
    left = sides.includes(decisive) ? decisive : sides.includes(null) ? null : !decisive;
  }
  return left;
}

function readNegation(reader: Reader): Constant {
  let negations = 0;
  while (take(reader, 'NOT')) negations += 1;
  const value = readPredicate(reader);
  return negations % 2 === 0 || value === null ? value : !value;
}

function readPredicate(reader: Reader): Constant {
  const left = readSum(reader);
  const operator = take(reader, ...COMPARISONS.keys());
  if (operator) return compare(reader, left, operator, readSum(reader));
  if (take(reader, 'IS')) return Boolean(take(reader, 'NOT')) !== (left === readSum(reader));
  const negated = keyAt(reader.nodes, reader.index + 1) === 'IN' && take(reader, 'NOT');
  if (!take(reader, 'IN')) return left;
  const list = inParentheses(reader.nodes[reader.index]);
  if (!list) throw undecidable(reader);
  reader.index += 1;
  const matches = listItems(list).map((item) => compare(reader, left, '=', constantOf(item, reader.macro)));
  return matches.includes(true) ? !negated : matches.includes(null) ? null : Boolean(negated);
}

function compare(reader: Reader, left: Constant, operator: string, right: Constant): Constant {
  if (left === null || right === null) return null;
  const areAlike = (typeof left === 'string') === (typeof right === 'string');
  if (!areAlike && /^[<>]=?$/.test(operator)) throw badOperands(reader, operator, left, right);
  const order = !areAlike ? Number.NaN : left < right ? -1 : left > right ? 1 : 0;
  return COMPARISONS.get(operator)?.(order) ?? null;
}

function readSum(reader: Reader): Constant {
  return readChain(reader, ['+', '-', '||'], () =>
    readChain(reader, ['*', '/', '%'], () => readSigned(reader)),
  );
}

function readChain(reader: Reader, operators: readonly string[], readOperand: () => Constant): Constant {
  let left = readOperand();
  for (let operator = take(reader, ...operators); operator; operator = take(reader, ...operators)) {
    left = calculate(reader, left, operator, readOperand());
  }
  return left;
}

function calculate(reader: Reader, left: Constant, operator: string, right: Constant): Constant {
  if (left === null || right === null) return null;
  if (operator === '||' && typeof left === 'string' && typeof right === 'string') return left + right;
  const isNumber = (value: Constant): boolean => typeof value === 'bigint' || typeof value === 'number';
  const dividesByZero = '/%'.includes(operator) && Number(right) === 0;
  if (operator === '||' || !isNumber(left) || !isNumber(right) || dividesByZero) {
    throw badOperands(reader, operator, left, right);
  }
  const value =
    typeof left === 'bigint' && typeof right === 'bigint'
      ? arithmetic(left, operator, right)
      : arithmetic(Number(left), operator, Number(right));
  if (value >= LARGEST_WHOLE || -value >= LARGEST_WHOLE) throw badOperands(reader, operator, left, right);
  return value;
}

function arithmetic<N extends bigint | number>(left: N, operator: string, right: N): bigint | number {
  // TypeScript knows these operators for two numbers or two bigints, but not for two of either.
  const [a, b] = [left as number, right as number];
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') return a * b;
  return operator === '/' ? a / b : a % b;
}

function readSigned(reader: Reader): Constant {
  return take(reader, '-') ? calculate(reader, 0n, '-', readPrimary(reader)) : readPrimary(reader);
}

/** Dates and timestamps are compared as their text, which sorts in the same order. */
function readPrimary(reader: Reader): Constant {
  const { nodes, macro } = reader;
  const keyword = take(reader, 'TRUE', 'FALSE', 'NULL', 'DATE', 'LOWER', 'UPPER', 'CAST');
  if (keyword === 'NULL') return null;
  if (keyword === 'TRUE' || keyword === 'FALSE') return keyword === 'TRUE';
  const node = nodes[reader.index];
  const inner = inParentheses(node);
  let value: Constant | undefined;
  if (keyword === 'CAST') {
    const isTime = inner && keyAt(inner, 1) === 'AS' && ['DATE', 'TIMESTAMP'].includes(keyAt(inner, 2));
    value = isTime ? constantOf(inner.slice(0, 1), macro) : undefined;
  } else if (inner) value = constantOf(inner, macro);
  else if (node?.kind === 'string') value = unquote(node);
  else if (node?.kind === 'number') value = /^\d+$/.test(node.text) ? BigInt(node.text) : Number(node.text);
  if (value === undefined || Number.isNaN(value)) throw undecidable(reader);
  reader.index += 1;
  if (typeof value !== 'string') return value;
  return keyword === 'LOWER' ? value.toLowerCase() : keyword === 'UPPER' ? value.toUpperCase() : value;
}

function take(reader: Reader, ...keys: readonly string[]): string | undefined {
  const key = keyAt(reader.nodes, reader.index);
  if (!keys.includes(key)) return undefined;
  reader.index += 1;
  return key;
}

function undecidable({ nodes, index, macro }: Reader): UserError {
  const node = nodes[index];
  const at = node ? firstToken(node) : undefined;
  return new UserError(
    `${macro.text} cannot work out ${at?.text ?? 'an unfinished expression'} before the query runs.`,
    {
      fix: 'Use constants, variables and operators only, or build with --engine vulcan or --engine sqlmesh.',
      place: (at ?? macro).place,
    },
  );
}

function badOperands({ macro }: Reader, operator: string, ...operands: readonly Constant[]): UserError {
  const shown = operands.map((value) => (typeof value === 'string' ? quoteString(value) : String(value)));
  return new UserError(`${macro.text} cannot work out ${shown.join(` ${operator} `)}.`, {
    fix: 'Check the types and values of both sides. A variable in quotes is text, not a number.',
    place: macro.place,
  });
}
