/** An exact number. The denominator is never negative; zero makes the fraction infinite. */
export interface Fraction {
  readonly numerator: bigint;
  readonly denominator: bigint;
}

const NUMERAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;

export function parseFraction(text: string): Fraction | undefined {
  const [, sign, whole, decimals = '', exponent = '0'] = NUMERAL.exec(text) ?? [];
  if (sign === undefined) return undefined;
  const digits = BigInt(`${sign}${whole}${decimals}`);
  const shift = BigInt(Number(exponent) - decimals.length);
  return shift < 0n ? fraction(digits, 10n ** -shift) : fraction(digits * 10n ** shift);
}

export function fraction(numerator: bigint, denominator: bigint = 1n): Fraction {
  return { numerator, denominator };
}

/** Negative, zero or positive, as `a` is below, at or above `b`. */
export function compare(a: Fraction, b: Fraction): number {
  return Math.sign(Number(subtract(a, b).numerator));
}

export function add(a: Fraction, b: Fraction): Fraction {
  return fraction(a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator);
}

export function subtract(a: Fraction, b: Fraction): Fraction {
  return add(a, fraction(-b.numerator, b.denominator));
}

/** `part` as a percentage of the size of `whole`. Nothing is 0% of nothing. */
export function percentage(part: Fraction, whole: Fraction): Fraction {
  if (part.numerator === 0n) return part;
  return fraction(100n * part.numerator * whole.denominator, part.denominator * magnitude(whole.numerator));
}

/** Rounded to `places` decimals, with no trailing zeros. */
export function fractionText({ numerator, denominator }: Fraction, places: number): string {
  const sign = numerator < 0n ? '-' : '';
  if (denominator === 0n) return `${sign}Infinity`;
  const rounded = (2n * magnitude(numerator) * 10n ** BigInt(places) + denominator) / (2n * denominator);
  const digits = rounded.toString().padStart(places + 1, '0');
  const point = digits.length - places;
  const decimals = digits.slice(point).replace(/0+$/, '');
  return `${rounded === 0n ? '' : sign}${digits.slice(0, point)}${decimals && `.${decimals}`}`;
}

/** One spelling for each decimal number: `1.50` and `15e-1` are `1.5`. Other text is returned as it is. */
export function plainNumber(text: string): string {
  const number = parseFraction(text);
  return number ? fractionText(number, number.denominator.toString().length) : text;
}

function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}
