import { type Decimal, decimalText, parseDecimal } from '../../../core/decimal.ts';
import { compare, fractionOf, magnitude, subtract } from '../../../core/fraction.ts';
import { type CellReader, passing, unreadable, wouldChange } from './cell-error.ts';

/** Each type gives back any number of this many digits. */
export const SURE_DIGITS = { real: 6, double: 15 };
const MAX_NUMBER_LENGTH = 1000;
const NOT_FINITE = /^(?:-?nan|([+-]?)inf(?:inity)?)$/i;

export function integerReader(type: string, bits: number): CellReader {
  const limit = 2n ** BigInt(bits - 1);
  return passing(String.raw`-?\d{1,${String(limit).length - 1}}`, (text) => {
    const plain = fixedPoint(text, type, 19, 0);
    const value = BigInt(plain);
    if (value < -limit || value >= limit) throw wouldChange(type);
    return plain;
  });
}

export function decimalReader(type: string, precision: number, scale: number): CellReader {
  const whole = precision > scale ? String.raw`\d{1,${precision - scale}}` : '0';
  const surelyFits = `-?${whole}${scale > 0 ? String.raw`(?:\.\d{1,${scale}})?` : ''}`;
  return passing(surelyFits, (text) => fixedPoint(text, type, precision, scale));
}

/** Binary floats hold few decimal fractions exactly, so a value fits when every written digit survives. */
export function floatReader(type: 'real' | 'double'): CellReader {
  const store = type === 'real' ? (text: string) => Math.fround(Number(text)) : Number;
  return passing(String.raw`(?![-.\d]{${SURE_DIGITS[type] + 1}})-?\d+(?:\.\d+)?`, (text) => {
    const special = NOT_FINITE.exec(text);
    if (special) return special[1] === undefined ? 'NaN' : `${special[1]}Infinity`;
    const stored = store(text);
    if (String(stored) === text || keepsDigits(stored, readDecimal(text), store)) return text;
    throw wouldChange(type);
  });
}

function keepsDigits(stored: number, written: Decimal, store: (text: string) => number): boolean {
  const { digits, exponent } = written;
  if (digits === '') return true;
  if (stored === 0 || !Number.isFinite(stored) || digits.length > 90) return false;
  // Rounding settles all but ties, and far sooner than fractions do.
  const nearest = Math.abs(stored).toExponential(digits.length - 1);
  const [significand, power] = nearest.split('e');
  if (significand?.replace('.', '') === digits && Number(power) === exponent + digits.length - 1) return true;
  // Below a power of two, floats lie closer together, so its shortest spelling may not be the nearest.
  if (store(nearest) !== Math.abs(stored)) return true;
  const gap = subtract(fractionOf(readDecimal(stored.toPrecision(digits.length + 2))), fractionOf(written));
  return compare(magnitude(gap), fractionOf({ sign: '', digits: '5', exponent: exponent - 1 })) <= 0;
}

function fixedPoint(text: string, type: string, precision: number, scale: number): string {
  const decimal = readDecimal(text);
  const { digits, exponent } = decimal;
  if (digits && (-exponent > scale || digits.length + exponent > precision - scale)) throw wouldChange(type);
  return decimalText(decimal);
}

function readDecimal(text: string): Decimal {
  const decimal = text.length <= MAX_NUMBER_LENGTH && parseDecimal(text);
  if (decimal) return decimal;
  throw unreadable('a plain number', '1234.5 (with no unit or currency)');
}
