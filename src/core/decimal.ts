/** The value ±`digits` × 10^`exponent`. `digits` has no zero at either end, so it is empty for zero. */
export interface Decimal {
  readonly sign: '' | '-';
  readonly digits: string;
  readonly exponent: number;
}

const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** The exponent may be of any size: check it before spelling the number out. */
export function parseDecimal(text: string): Decimal | undefined {
  const match = NUMERAL.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', power = '0'] = match;
  const significant = (whole + fraction).replace(/^0+/, '');
  const digits = significant.replace(/0+$/, '');
  const exponent = Number(power) - fraction.length + significant.length - digits.length;
  return { sign: sign === '-' ? '-' : '', digits, exponent };
}

/** Only one that is safe to spell out: its exponent has at most three digits. */
export function parseBoundedDecimal(text: string): Decimal | undefined {
  return /e[-+]?\d{4}/i.test(text) ? undefined : parseDecimal(text);
}

/** With no exponent, and no zero that can be left out. */
export function decimalText({ sign, digits, exponent }: Decimal): string {
  if (digits === '') return '0';
  if (exponent >= 0) return sign + digits + '0'.repeat(exponent);
  const padded = digits.padStart(1 - exponent, '0');
  return `${sign}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}
