import {
  add,
  compare,
  divide,
  type Fraction,
  fraction,
  fractionText,
  multiply,
  parseFraction,
  remainder,
  subtract,
} from '../../fraction.ts';

/** Whole numbers and decimals stay exact, as in Trino. A `number` is a double. */
export type Numeric = bigint | Decimal | number;

/** Its denominator is a power of ten. */
type Decimal = Fraction;

/** The most digits that Trino takes in a literal. */
const MOST_DIGITS = 38;

export function readNumber(text: string): Numeric | undefined {
  if (/^\d+$/.test(text)) return BigInt(text);
  if (/^\d*\.\d*$/.test(text)) return parseFraction(text);
  return Number.isNaN(Number(text)) ? undefined : Number(text);
}

/** A fraction keeps a point, so that Trino does not take it for a whole number. */
export function numberText(value: Numeric): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number')
    return Number.isInteger(value) ? value.toFixed(1) : String(value).toUpperCase();
  return fractionText(value, String(value.denominator).length).replace(/^-?\d+$/, '$&.0');
}

/** -1, 0 or 1. */
export function compareNumbers(left: Numeric, right: Numeric): number {
  if (typeof left !== 'number' && typeof right !== 'number') return compare(exact(left), exact(right));
  const [a, b] = [toDouble(left), toDouble(right)];
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Undefined for a division by zero, and for a result too large for Trino. */
export function arithmetic(left: Numeric, operator: string, right: Numeric): Numeric | undefined {
  if ('/%'.includes(operator) && compareNumbers(right, 0n) === 0) return undefined;
  if (typeof left === 'bigint' && typeof right === 'bigint') {
    const whole = operate(left, operator, right);
    return fits(whole) ? whole : undefined;
  }
  const value = asDecimal(left, operator, right) ?? operate(toDouble(left), operator, toDouble(right));
  return Math.abs(toDouble(value)) >= 10 ** MOST_DIGITS ? undefined : value;
}

/** Undefined where a double takes part, and for a result with too many digits. */
function asDecimal(left: Numeric, operator: string, right: Numeric): Decimal | undefined {
  if (typeof left === 'number' || typeof right === 'number') return undefined;
  const operation = { '+': add, '-': subtract, '*': multiply, '/': divide }[operator] ?? remainder;
  const result = operation(exact(left), exact(right));
  const rounded = parseFraction(fractionText(result, MOST_DIGITS));
  return rounded && compare(rounded, result) === 0 && fits(rounded) ? rounded : undefined;
}

function operate<N extends bigint | number>(left: N, operator: string, right: N): N {
  // TypeScript knows these operators for two numbers or two bigints, but not for two of either.
  const [a, b] = [left as number, right as number];
  if (operator === '+') return (a + b) as N;
  if (operator === '-') return (a - b) as N;
  if (operator === '*') return (a * b) as N;
  return (operator === '/' ? a / b : a % b) as N;
}

function exact(value: bigint | Decimal): Fraction {
  return typeof value === 'bigint' ? fraction(value) : value;
}

function fits(value: bigint | Decimal): boolean {
  return numberText(value).replace(/^-?0?|\./g, '').length <= MOST_DIGITS;
}

function toDouble(value: Numeric): number {
  return typeof value === 'object' ? Number(numberText(value)) : Number(value);
}
