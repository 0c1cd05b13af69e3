import { UserError } from '../../errors.ts';
import type { Token } from '../lexer.ts';
import { quoteString } from '../quote.ts';
import { firstToken, inParentheses, keyAt, listItems, type Nodes } from '../token-groups.ts';
import { unquote } from '../tokens.ts';
import { arithmetic, compareNumbers, type Numeric, numberText, readNumber } from './numbers.ts';

type Constant = null | boolean | Numeric | string;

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

/** Decides a macro's condition. As in SQLMesh, NULL, zero and the empty string count as false. */
export function holds(condition: Nodes, macro: Token): boolean {
  return isTrue(constantOf(condition, macro));
}

/** The value of an expression of constants, as a SQL literal. */
export function evaluate(expression: Nodes, macro: Token): string {
  return literal(constantOf(expression, macro));
}

function literal(value: Constant): string {
  if (typeof value === 'string') return quoteString(value);
  return isNumeric(value) ? numberText(value) : String(value).toUpperCase();
}

function isNumeric(value: Constant): value is Numeric {
  return value !== null && typeof value !== 'string' && typeof value !== 'boolean';
}

function isTrue(value: Constant): boolean {
  return isNumeric(value) ? compareNumbers(value, 0n) !== 0 : Boolean(value);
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
      side === null ? null : isTrue(side),
    );
    left = sides.includes(decisive) ? decisive : sides.includes(null) ? null : !decisive;
  }
  return left;
}

function readNegation(reader: Reader): Constant {
  let negations = 0;
  while (take(reader, 'NOT')) negations += 1;
  const value = readPredicate(reader);
  return negations % 2 === 0 || value === null ? value : !isTrue(value);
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
  const order = orderOf(left, right);
  if (Number.isNaN(order) && /^[<>]=?$/.test(operator)) throw badOperands(reader, operator, left, right);
  return COMPARISONS.get(operator)?.(order) ?? null;
}

/** NaN for text beside anything else. */
function orderOf(left: NonNullable<Constant>, right: NonNullable<Constant>): number {
  if (typeof left === 'string' && typeof right === 'string') return left < right ? -1 : left > right ? 1 : 0;
  if (typeof left === 'string' || typeof right === 'string') return Number.NaN;
  const asNumber = (value: Numeric | boolean): Numeric =>
    typeof value === 'boolean' ? BigInt(value) : value;
  return compareNumbers(asNumber(left), asNumber(right));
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
  const value =
    operator !== '||' && isNumeric(left) && isNumeric(right) ? arithmetic(left, operator, right) : undefined;
  if (value === undefined) throw badOperands(reader, operator, left, right);
  return value;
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
  else if (node?.kind === 'number') value = readNumber(node.text);
  if (value === undefined) throw undecidable(reader);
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
      code: 'macro',
      fix: 'Use constants, variables and operators only, or build with --engine vulcan or --engine sqlmesh.',
      place: (at ?? macro).place,
    },
  );
}

function badOperands({ macro }: Reader, operator: string, ...operands: readonly Constant[]): UserError {
  const shown = operands.map(literal);
  return new UserError(`${macro.text} cannot work out ${shown.join(` ${operator} `)}.`, {
    code: 'macro',
    fix: 'Check the types and values of both sides. A variable in quotes is text, not a number.',
    place: macro.place,
  });
}
