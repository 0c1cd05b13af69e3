import { type CellReader, unreadable, wouldChange } from './cell-error.ts';

/** The value ±`digits` × 10^`exponent`. `digits` has no zero at either end, so it is empty for zero. */
interface Decimal {
  readonly sign: '' | '-';
  readonly digits: string;
  readonly exponent: number;
}

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;
/** A double gives back any number of this many digits. */
const DOUBLE_DIGITS = 15;
const MAX_NUMBER_LENGTH = 1000;
const NOT_FINITE = /^(?:-?nan|([+-]?)inf(?:inity)?)$/i;

export function integerReader(type: string, bits: number): CellReader {
  const limit = 2n ** BigInt(bits - 1);
  const surelyFits = new RegExp(String.raw`^-?\d{1,${String(limit).length - 1}}$`);
  return (text) => {
    if (surelyFits.test(text)) return text;
    const plain = fixedPoint(text, type, 19, 0);
    const value = BigInt(plain);
    if (value < -limit || value >= limit) throw wouldChange(type);
    return plain;
  };
}

export function decimalReader(type: string, precision: number, scale: number): CellReader {
  const whole = precision > scale ? String.raw`\d{1,${precision - scale}}` : '0';
  const surelyFits = new RegExp(`^-?${whole}${scale > 0 ? String.raw`(?:\.\d{1,${scale}})?` : ''}$`);
  return (text) => (surelyFits.test(text) ? text : fixedPoint(text, type, precision, scale));
}

/** Binary floats hold few decimal fractions exactly, so a value fits when every written digit survives. */
export function floatReader(type: 'real' | 'double'): CellReader {
  return (text) => {
    if (type === 'double' && text.length <= DOUBLE_DIGITS && PLAIN_NUMBER.test(text)) return text;
    const special = NOT_FINITE.exec(text);
    if (special) return special[1] === undefined ? 'NaN' : `${special[1]}Infinity`;
    const written = parseDecimal(text);
    const stored = type === 'real' ? Math.fround(Number(text)) : Number(text);
    if (String(stored) !== text && !keepsDigits(stored, written)) throw wouldChange(type);
    return text;
  };
}

function keepsDigits(stored: number, { digits, exponent }: Decimal): boolean {
  if (digits === '') return true;
  if (stored === 0 || !Number.isFinite(stored) || digits.length > 90) return false;
  const close = parseDecimal(stored.toPrecision(digits.length + 2));
  const unit = Math.min(close.exponent, exponent - 1);
  const scaled = (value: string, power: number): bigint => BigInt(value) * 10n ** BigInt(power - unit);
  const gap = scaled(close.digits, close.exponent) - scaled(digits, exponent);
  return (gap < 0n ? -gap : gap) <= scaled('5', exponent - 1);
}

function fixedPoint(text: string, type: string, precision: number, scale: number): string {
  const { sign, digits, exponent } = parseDecimal(text);
  if (digits === '') return '0';
  if (-exponent > scale || digits.length + exponent > precision - scale) throw wouldChange(type);
  if (exponent >= 0) return sign + digits + '0'.repeat(exponent);
  const padded = digits.padStart(1 - exponent, '0');
  return `${sign}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}

function parseDecimal(text: string): Decimal {
  const match = text.length <= MAX_NUMBER_LENGTH && NUMBER.exec(text);
  if (!match) throw unreadable('a plain number', '1234.5 (a decimal point; no unit or thousands separator)');
  const [, sign, whole = '', fraction = '', power = '0'] = match;
  const significant = (whole + fraction).replace(/^0+/, '');
  const digits = significant.replace(/0+$/, '');
  const exponent = Number(power) - fraction.length + significant.length - digits.length;
  return { sign: sign === '-' ? '-' : '', digits, exponent };
}
