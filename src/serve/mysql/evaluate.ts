import { lacks } from '../../semantic-sql/errors.ts';
import type { Expression } from '../../semantic-sql/expression.ts';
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
  const text = (part: Expression): string => String(evaluate(part, lookup) ?? '');
  const holds = (part: Expression): boolean => evaluate(part, lookup) === 1n;
  const folded = (part: Expression): string => text(part).toLowerCase();
  switch (expression.kind) {
    case 'literal': {
      const { type, value } = expression;
      if (type === 'number') return /^-?\d+$/.test(value) ? BigInt(value) : undefined;
      return type === 'text' ? value : type === 'null' ? null : BigInt(value === 'true');
    }
    case 'call':
      return expression.name === 'CONCAT' ? expression.args.map(text).join('') : lookup(expression);
    case 'name':
    case 'variable':
      return lookup(expression);
    case 'compare':
      if (expression.by !== '=' && expression.by !== '<>') return undefined;
      return BigInt((folded(expression.left) === folded(expression.right)) === (expression.by === '='));
    case 'in':
      return BigInt(expression.values.map(folded).includes(folded(expression.operand)));
    case 'like':
      if (expression.operand.kind !== 'name') return undefined;
      return BigInt(isLike(text(expression.operand), text(expression.pattern)));
    case 'and':
      return BigInt(expression.operands.every(holds));
    case 'or':
      return BigInt(expression.operands.some(holds));
    default:
      return undefined;
  }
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
