import { type Functions, type SqlFunction, takes } from './function.ts';
import {
  cast,
  constantOf,
  decimalType,
  double,
  integer,
  numberLiteral,
  scaleOf,
  typed,
  type Value,
  widest,
} from './value.ts';

/** MySQL shows a quotient with this many more decimals than its dividend, and computes with more still. */
export const DIVISION_DECIMALS = 4;
const HIDDEN_DECIMALS = 5;
const ZERO = numberLiteral('0');

/** Never a whole-number division, and NULL for a division by zero. */
export function divide(left: Value, right: Value): Value {
  const divisor = `nullif(${unrounded(right)}, 0)`;
  if (widest([left, right]) === 'double') return double`(${unrounded(left)} / ${divisor})`;
  const scale = scaleOf(left) + DIVISION_DECIMALS;
  return rounded(
    `(CAST(${unrounded(left)} AS ${decimalType(scale + HIDDEN_DECIMALS)}) / ${divisor})`,
    decimalType(scale),
  );
}

function unrounded(value: Value): string {
  return value.unrounded ?? value.sql;
}

export function rounded(sql: string, type: string): Value {
  return { ...typed(type)`CAST(${sql} AS ${type})`, unrounded: sql };
}

/** A quotient with the decimals that it does not show. */
export function precise(value: Value): Value {
  return value.unrounded ? typed(decimalType(scaleOf(value) + HIDDEN_DECIMALS))`${value.unrounded}` : value;
}

/** For a function that hands on one of its arguments, so that `IFNULL(1 / 3, 0) * 3` is 1. */
export function keepingDecimals(of: SqlFunction): SqlFunction {
  return (args, clock) => {
    const shown = of(args, clock);
    if (!shown?.type.startsWith('decimal') || !args.some((each) => each.unrounded)) return shown;
    return rounded(of(args.map(precise), clock)?.sql ?? '', shown.type);
  };
}

function operate(left: Value, sign: string, right: Value): Value {
  const type = widest([left, right], sign === '*' ? scaleOf(left) + scaleOf(right) : undefined);
  const operand = sign === '%' ? `nullif(${unrounded(right)}, 0)` : unrounded(right);
  const sql = `(${unrounded(left)} ${sign} ${operand})`;
  return left.unrounded || right.unrounded ? rounded(sql, type) : typed(type)`${sql}`;
}

const operator = (sign: string): SqlFunction => takes(['number', 'number'], (a, b) => operate(a, sign, b));

/** A decimal is left with just the decimals that were asked for. */
function toDecimals(name: 'round' | 'truncate', value: Value, digits: Value = ZERO): Value {
  const places = `CAST(${digits.sql} AS integer)`;
  if (value.type === 'double' && name === 'truncate')
    return double`(truncate(${value} * power(10, ${digits})) / power(10, ${digits}))`;
  if (value.type === 'double') {
    // A half goes to the even neighbour.
    const moved = double`(${value} * power(10, ${digits}))`;
    return double`(IF(abs(${moved} % 1) = 0.5, 2 * round(${moved} / 2), round(${moved})) / power(10, ${digits}))`;
  }
  const scale = Math.max(0, Number(constantOf(digits, 'The number of decimals')));
  const exact = value.type === 'bigint' ? cast(value, decimalType(0)).sql : unrounded(value);
  const type = widest([value], Math.min(scale, scaleOf(value)));
  return typed(type)`CAST(${name}(${exact}, ${places}) AS ${type})`;
}

const whole = (name: string): SqlFunction =>
  takes(['number'], (value) => typed(widest([value], 0))`${name}(${unrounded(value)})`);
const floating = (name: string): SqlFunction => takes(['number'], (x) => double`${name}(${unrounded(x)})`);
const logarithm = (name: string): SqlFunction =>
  takes(['number'], (x) => double`IF(${x} > 0, ${name}(${unrounded(x)}))`);
const power = takes(['number', 'number'], (x, y) => double`power(${unrounded(x)}, ${unrounded(y)})`);

export const NUMBER_FUNCTIONS: Functions = {
  '+': operator('+'),
  '-': (args, clock) => operator('-')(args.length === 1 ? [ZERO, ...args] : args, clock),
  '*': operator('*'),
  '/': takes(['number', 'number'], divide),
  '%': operator('%'),
  MOD: operator('%'),
  DIV: takes(
    ['number', 'number'],
    (a, b) => integer`CAST(${divide(operate(a, '-', operate(a, '%', b)), b)} AS bigint)`,
  ),
  ABS: keepingDecimals(takes(['number'], (x) => typed(x.type)`abs(${x})`)),
  SIGN: takes(['number'], (x) => integer`CAST(sign(${unrounded(x)}) AS bigint)`),
  ROUND: takes(['number', 'integer?'], (x, digits) => toDecimals('round', x, digits)),
  TRUNCATE: takes(['number', 'integer'], (x, digits) => toDecimals('truncate', x, digits)),
  FLOOR: whole('floor'),
  CEIL: whole('ceil'),
  CEILING: whole('ceil'),
  POW: power,
  POWER: power,
  SQRT: takes(['number'], (x) => double`IF(${x} >= 0, sqrt(${unrounded(x)}))`),
  EXP: floating('exp'),
  LN: logarithm('ln'),
  LOG2: logarithm('log2'),
  LOG10: logarithm('log10'),
  LOG: takes(['number', 'number?'], (a, b) =>
    b ? double`IF(${a} > 0 AND ${a} <> 1 AND ${b} > 0, log(${a}, ${b}))` : double`IF(${a} > 0, ln(${a}))`,
  ),
  PI: takes([], () => double`pi()`),
};
