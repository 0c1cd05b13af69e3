import { isNumberType } from '../../../core/sql/types.ts';
import { isTimeType } from '../../layer.ts';
import { inexact } from '../errors.ts';
import { choose, type Functions, type SqlFunction, takes, takesMany } from './function.ts';
import { keepingDecimals, precise } from './numbers.ts';
import {
  asDate,
  asInteger,
  asNumber,
  asText,
  asTime,
  asTimestamp,
  asTruth,
  cast,
  isNumeral,
  isText,
  listOf,
  NULL,
  text,
  textLiteral,
  truth,
  typed,
  unify,
  type Value,
} from './value.ts';

// Comparing values, choosing among them, and casting them.

/** Values that Trino can compare, with the result that MySQL gives. */
export function comparable<const Values extends readonly Value[]>(values: Values): Values {
  const convert = (as: (value: Value) => Value): Values => values.map(as) as readonly Value[] as Values;
  const known = values.filter(({ type }) => type !== 'unknown');
  const [first = NULL] = known;
  if (known.every(({ type }) => type === first.type) || known.every(isText)) return values;
  if (known.some(({ type }) => isTimeType(type))) return convert(asTime);
  if (!known.some(({ type }) => isNumberType(type) || type === 'boolean')) return convert(asText);
  const words = known.find((value) => isText(value) && !isNumeral(value));
  if (!words) return convert(asNumber);
  // MySQL would compare them as numbers, so that '007' = 7 and 'seven' = 0.
  throw inexact(
    'Text is compared with a number.',
    'Put the number in single quotes, or convert one with CAST.',
  );
}

/** The arguments are pairs of a condition and a result, and then perhaps a default. */
function caseOf(...args: Value[]): Value {
  const isTest = (index: number): boolean => index % 2 === 0 && index < args.length - 1;
  const tests = args.filter((_, index) => isTest(index)).map(asTruth);
  const results = unify(args.filter((_, index) => !isTest(index)));
  const branches = results.map(({ sql }, index) =>
    tests[index] ? `WHEN ${tests[index].sql} THEN ${sql}` : `ELSE ${sql}`,
  );
  return typed(results[0]?.type ?? NULL.type)`CASE ${branches.join(' ')} END`;
}

function among(name: string, values: readonly Value[]): Value {
  const [first = NULL, ...more] = unify(values);
  return more.length === 0 ? first : typed(first.type)`${name}(${listOf([first, ...more])})`;
}

const extreme = (name: string): SqlFunction => takesMany((...values) => among(name, comparable(values)));

/** Text is cut at its point, where a number is rounded. */
const toInteger = (value: Value): Value =>
  isText(value)
    ? typed(
        'bigint',
      )`CAST(coalesce(regexp_extract(${value}, '^\s*([+-]?\d+)', 1), IF(${value} IS NOT NULL, '0')) AS bigint)`
    : asInteger(value);
const toText = (value: Value, size?: string): Value =>
  size ? text`substr(${asText(value)}, 1, ${size})` : asText(value);
const toDouble = (value: Value): Value => cast(asNumber(precise(value)), 'double');
const toTimestamp = (value: Value, size: string = '0'): Value =>
  cast(asTimestamp(value), `timestamp(${size})`);

const CASTS: Readonly<Record<string, (value: Value, size?: string, scale?: string) => Value>> = {
  ...Object.fromEntries(['SIGNED', 'UNSIGNED', 'INT', 'INTEGER', 'BIGINT'].map((name) => [name, toInteger])),
  ...Object.fromEntries(['CHAR', 'NCHAR', 'VARCHAR', 'BINARY'].map((name) => [name, toText])),
  ...Object.fromEntries(['DOUBLE', 'FLOAT', 'REAL'].map((name) => [name, toDouble])),
  DECIMAL(value, size = '10', scale = '0') {
    const number = asNumber(value);
    const type = `decimal(${Math.min(Number(size), 38)},${scale})`;
    return typed(type)`CAST(${number.unrounded ?? number} AS ${type})`;
  },
  DATE: asDate,
  DATETIME: toTimestamp,
  TIMESTAMP: toTimestamp,
};

const convert = takes(['any', 'text'], (value, { constant = '' }) => {
  const [name = '', size, scale] = constant.match(/\w+/g) ?? [];
  return choose(CASTS, textLiteral(name), 'type')(value, size, scale);
});

const PICKS: Functions = {
  CASE: takesMany(caseOf),
  IF: takes(['truth', 'any', 'any'], (test, yes, no) => caseOf(test, yes, no)),
  COALESCE: takesMany((...values) => among('coalesce', values)),
  IFNULL: takes(['any', 'any'], (value, fallback) => among('coalesce', [value, fallback])),
  NULLIF: takes(['any', 'any'], (value, other) => {
    const [left, right] = comparable([value, other]);
    return typed(value.type)`IF(${left} = ${right}, NULL, ${value})`;
  }),
  GREATEST: extreme('greatest'),
  LEAST: extreme('least'),
};

export const CHOICE_FUNCTIONS: Functions = {
  ...Object.fromEntries(Object.entries(PICKS).map(([name, pick]) => [name, keepingDecimals(pick)])),
  ISNULL: takes(['any'], (value) => truth`(${value} IS NULL)`),
  '<=>': takes(['any', 'any'], (a, b) => {
    const [left, right] = comparable([precise(a), precise(b)]);
    return truth`(${left} IS NOT DISTINCT FROM ${right})`;
  }),
  CAST: convert,
  CONVERT: convert,
};
