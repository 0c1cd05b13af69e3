import { lacks } from '../../semantic/sql/errors.ts';
import type { Expression } from '../../semantic/sql/expression.ts';
import type { Scalar } from './variables.ts';

/** What the names, variables and functions of an expression stand for. Undefined: there is no such thing. */
export type Lookup = (reference: Expression<'name' | 'variable' | 'call'>) => Scalar | undefined;

/** The little that clients compute about the server itself: in SET, in SHOW … WHERE, and in SELECT with no FROM. */
export function evaluate(expression: Expression, lookup: Lookup): Scalar {
  const value = compute(expression, lookup);
  if (value !== undefined) return value;
  throw lacks(`${expression.text} outside a query of a model`, 'Select from a table of SHOW TABLES.');
}

function compute(expression: Expression, lookup: Lookup): Scalar | undefined {
  const value = (part: Expression): Scalar => evaluate(part, lookup);
  // NULL in, NULL out.
  const ofTexts = (parts: readonly Expression[], result: (texts: string[]) => Scalar): Scalar => {
    const values = parts.map(value);
    return values.includes(null) ? null : result(values.map(String));
  };
  switch (expression.kind) {
    case 'literal': {
      const { type, value: text } = expression;
      if (type === 'number') return /^-?\d+$/.test(text) ? BigInt(text) : undefined;
      return type === 'text' ? text : type === 'null' ? null : BigInt(text === 'true');
    }
    case 'call':
      return expression.name === 'CONCAT'
        ? ofTexts(expression.args, (texts) => texts.join(''))
        : lookup(expression);
    case 'name':
    case 'variable':
      return lookup(expression);
    case 'compare': {
      if (expression.by !== '=' && expression.by !== '<>') return undefined;
      const same = equals(value(expression.left), value(expression.right));
      return same === null || expression.by === '=' ? same : 1n - same;
    }
    case 'in': {
      const operand = value(expression.operand);
      return decide(
        expression.values.map((each) => equals(operand, value(each))),
        1n,
      );
    }
    case 'like':
      if (expression.operand.kind !== 'name' || expression.escape !== undefined) return undefined;
      return ofTexts([expression.operand, expression.pattern], ([name = '', pattern = '']) =>
        BigInt(isLike(name, pattern)),
      );
    case 'and':
      return decide(expression.operands.map(value), 0n);
    case 'or':
      return decide(expression.operands.map(value), 1n);
    default:
      return undefined;
  }
}

function equals(left: Scalar, right: Scalar): bigint | null {
  if (left === null || right === null) return null;
  return BigInt(String(left).toLowerCase() === String(right).toLowerCase());
}

/** One `decisive` operand settles it: 0 for AND, and 1 for OR. Operands that are no truth values are not taken. */
function decide(operands: readonly Scalar[], decisive: bigint): Scalar | undefined {
  if (operands.some((each) => each !== null && each !== 0n && each !== 1n)) return undefined;
  if (operands.includes(decisive)) return decisive;
  return operands.includes(null) ? null : 1n - decisive;
}

/** Ignores case. It follows every way to match at once, where a regular expression could take for ever. */
export function isLike(name: string, pattern: string): boolean {
  const letters = [...name.toLowerCase()];
  let reached = [true, ...letters.map(() => false)];
  for (const [piece] of pattern.toLowerCase().matchAll(/\\.|%+|./gsu)) {
    const first = reached.indexOf(true);
    if (first === -1) return false;
    const wanted = piece.replace(/^\\(?=.)/s, '');
    reached = reached.map((_, end, before) =>
      piece.startsWith('%')
        ? end >= first
        : !!before[end - 1] && (piece === '_' || letters[end - 1] === wanted),
    );
  }
  return reached.at(-1) === true;
}
