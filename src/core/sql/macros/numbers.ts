/** Whole numbers and decimals stay exact, as in Trino. A `number` is a double. */
export type Numeric = bigint | Decimal | number;

/** `units` / 10^`scale`. */
interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

/** The most digits that Trino takes in a literal. */
const MOST_DIGITS = 38;

export function readNumber(text: string): Numeric | undefined {
  if (/^\d+$/.test(text)) return BigInt(text);
  const [, whole, fraction] = /^(\d*)\.(\d*)$/.exec(text) ?? [];
  if (fraction !== undefined) return trimmed(BigInt(whole + fraction), fraction.length);
  return Number.isNaN(Number(text)) ? undefined : Number(text);
}

/** A fraction keeps a point, so that Trino does not take it for a whole number. */
export function numberText(value: Numeric): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number')
    return Number.isInteger(value) ? value.toFixed(1) : String(value).toUpperCase();
  const digits = String(value.units < 0n ? -value.units : value.units).padStart(value.scale + 1, '0');
  const point = digits.length - value.scale;
  return `${value.units < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point) || '0'}`;
}

/** -1, 0 or 1. */
export function compareNumbers(left: Numeric, right: Numeric): number {
  const [a, b] = alike(left, right);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Undefined for a division by zero, and for a result too large for Trino. */
export function arithmetic(left: Numeric, operator: string, right: Numeric): Numeric | undefined {
  if ('/%'.includes(operator) && compareNumbers(right, 0n) === 0) return undefined;
  const exact = exactly(left, operator, right);
  const value =
    exact !== undefined && fits(exact) ? exact : operate(toDouble(left), operator, toDouble(right));
  const isTooLarge =
    typeof exact === 'bigint' ? !fits(exact) : Math.abs(toDouble(value)) >= 10 ** MOST_DIGITS;
  return isTooLarge ? undefined : value;
}

/** Undefined where a double takes part, and for a quotient that does not end. */
function exactly(left: Numeric, operator: string, right: Numeric): bigint | Decimal | undefined {
  if (typeof left === 'number' || typeof right === 'number') return undefined;
  if (typeof left === 'bigint' && typeof right === 'bigint') return operate(left, operator, right);
  const scale = sharedScale(left, right);
  const [a, b] = [unitsAt(left, scale), unitsAt(right, scale)];
  if (operator !== '/') return trimmed(operate(a, operator, b), operator === '*' ? 2 * scale : scale);
  const dividend = a * 10n ** BigInt(MOST_DIGITS);
  return dividend % b === 0n ? trimmed(dividend / b, MOST_DIGITS) : undefined;
}

function operate<N extends bigint | number>(left: N, operator: string, right: N): N {
  // TypeScript knows these operators for two numbers or two bigints, but not for two of either.
  const [a, b] = [left as number, right as number];
  if (operator === '+') return (a + b) as N;
  if (operator === '-') return (a - b) as N;
  if (operator === '*') return (a * b) as N;
  return (operator === '/' ? a / b : a % b) as N;
}

function alike(left: Numeric, right: Numeric): [number, number] | [bigint, bigint] {
  if (typeof left === 'number' || typeof right === 'number') return [toDouble(left), toDouble(right)];
  const scale = sharedScale(left, right);
  return [unitsAt(left, scale), unitsAt(right, scale)];
}

function sharedScale(...values: readonly (bigint | Decimal)[]): number {
  return Math.max(...values.map((value) => (typeof value === 'bigint' ? 0 : value.scale)));
}

function unitsAt(value: bigint | Decimal, scale: number): bigint {
  const own = typeof value === 'bigint' ? { units: value, scale: 0 } : value;
  return own.units * 10n ** BigInt(scale - own.scale);
}

function trimmed(units: bigint, scale: number): Decimal {
  const zeros = units === 0n ? scale : Math.min(scale, /0*$/.exec(String(units))?.[0].length ?? 0);
  return { units: units / 10n ** BigInt(zeros), scale: scale - zeros };
}

function fits(value: bigint | Decimal): boolean {
  return numberText(value).replace(/^-?0?|\./g, '').length <= MOST_DIGITS;
}

function toDouble(value: Numeric): number {
  return typeof value === 'object' ? Number(numberText(value)) : Number(value);
}
