import { type Decimal, decimalText, parseBoundedDecimal } from './decimal.ts';

/**
 * An exact number. A decimal of any precision would round an average of three, and so tip a threshold.
 * The denominator is never negative; zero makes the fraction infinite.
 */
export interface Fraction {
  readonly numerator: bigint;
  readonly denominator: bigint;
}

export function fraction(numerator: bigint, denominator: bigint = 1n): Fraction {
  return denominator < 0n ? fraction(-numerator, -denominator) : { numerator, denominator };
}

export function parseFraction(text: string): Fraction | undefined {
  const decimal = parseBoundedDecimal(text);
  return decimal && fractionOf(decimal);
}

export function fractionOf({ sign, digits, exponent }: Decimal): Fraction {
  const [units, power] = [BigInt(`${sign}0${digits}`), 10n ** BigInt(Math.abs(exponent))];
  return exponent < 0 ? fraction(units, power) : fraction(units * power);
}

/** -1, 0 or 1, as `a` is below, at or above `b`. */
export function compare(a: Fraction, b: Fraction): number {
  return Math.sign(Number(subtract(a, b).numerator));
}

export function add(a: Fraction, b: Fraction): Fraction {
  return fraction(a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator);
}

export function subtract(a: Fraction, b: Fraction): Fraction {
  return add(a, fraction(-b.numerator, b.denominator));
}

export function multiply(a: Fraction, b: Fraction): Fraction {
  return fraction(a.numerator * b.numerator, a.denominator * b.denominator);
}

export function divide(a: Fraction, b: Fraction): Fraction {
  return multiply(a, fraction(b.denominator, b.numerator));
}

export function remainder(a: Fraction, b: Fraction): Fraction {
  const units = (a.numerator * b.denominator) % (b.numerator * a.denominator);
  return fraction(units, a.denominator * b.denominator);
}

export function magnitude({ numerator, denominator }: Fraction): Fraction {
  return fraction(numerator < 0n ? -numerator : numerator, denominator);
}

/** `part` as a percentage of the size of `whole`. Nothing is 0% of nothing. */
export function percentage(part: Fraction, whole: Fraction): Fraction {
  return part.numerator === 0n ? part : divide(multiply(part, fraction(100n)), magnitude(whole));
}

/** Rounded to `places` decimals, with no trailing zeros. */
export function fractionText(value: Fraction, places: number): string {
  const sign = value.numerator < 0n ? '-' : '';
  const { numerator, denominator } = magnitude(value);
  if (denominator === 0n) return `${sign}Infinity`;
  const rounded = (2n * numerator * 10n ** BigInt(places) + denominator) / (2n * denominator);
  return plainNumber(`${sign}${rounded}e-${places}`);
}

/** One spelling for each decimal number: `1.50` and `15e-1` are `1.5`. Other text is returned as it is. */
export function plainNumber(text: string): string {
  const decimal = parseBoundedDecimal(text);
  return decimal ? decimalText(decimal) : text;
}
