import { lacks } from '../../semantic/sql/errors.ts';
import type { Scalar } from '../../semantic/sql/plan/planner.ts';
import type { Expression } from '../../semantic/sql/read/tree.ts';

/** What the names, variables and functions of an expression stand for. Undefined: there is no such thing. */
export type Lookup = (reference: Expression<'name' | 'variable' | 'call'>) => Scalar | undefined;

/** The little that clients compute about the server itself: in SET and in SHOW … WHERE. */
export function evaluate(expression: Expression, lookup: Lookup): Scalar {
  const value = compute(expression, lookup);
  if (value !== undefined) return value;
  throw lacks(`${expression.text} in SET or SHOW`, 'Give a plain value, or select from information_schema.');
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
      const same = equals(value(expression.args[0]), value(expression.args[1]));
      return same === null || expression.by === '=' ? same : 1n - same;
    }
    case 'in': {
      const [operand = null, ...values] = expression.args.map(value);
      return decide(
        values.map((each) => equals(operand, each)),
        1n,
      );
    }
    case 'like':
      if (expression.args[0].kind !== 'name' || expression.escape !== undefined) return undefined;
      return ofTexts(expression.args, ([name = '', pattern = '']) => BigInt(isLike(name, pattern)));
    case 'not':
      return equals(decide(expression.args.map(value), 1n) ?? null, 0n);
    case 'and':
      return decide(expression.args.map(value), 0n);
    case 'or':
      return decide(expression.args.map(value), 1n);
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
