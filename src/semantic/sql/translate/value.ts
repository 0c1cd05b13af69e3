import { quoteString } from '../../../core/sql/quote.ts';
import { isFloatType, isNumberType } from '../../../core/sql/types.ts';
import { count } from '../../../core/words.ts';
import { commonType } from '../../compile/times.ts';
import { isTimeType } from '../../layer.ts';
import { inexact, type SqlError } from '../errors.ts';

// MySQL converts between types where Trino does not, so each value knows its type and is converted here.

/** Trino's own limit on a statement. */
const MAX_LENGTH = 1_000_000;
const NUMBER = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`;

/** Trino's SQL, which needs no brackets round it. */
export interface Value {
  readonly sql: string;
  readonly type: string;
  /** Of a literal: its text. */
  readonly constant?: string | undefined;
  /** Of a quotient: the same with more decimals than it shows, which further arithmetic uses. */
  readonly unrounded?: string | undefined;
  /** Of a column that a query of models is grouped by: a name that no other has. */
  readonly key?: string | undefined;
  /** The measures that it is made from, and that cannot be regrouped. */
  readonly nonAdditive?: readonly NonAdditive[] | undefined;
}

export interface NonAdditive {
  readonly member: string;
  readonly refuses: readonly string[];
  /** The `key` of each column that tells its rows apart. Absent: no columns do. */
  readonly keys: readonly string[] | undefined;
}

/** A query whose columns' `sql` are their bare names. */
export interface Relation {
  readonly sql: string;
  readonly columns: readonly (Value & { readonly name: string })[];
  /** The columns that it is sorted by, which need not be among `columns`. */
  readonly order: readonly (Value & { readonly direction: string })[];
  /** As in `NonAdditive`. */
  readonly keys?: readonly string[] | undefined;
}

export const NULL: Value = { sql: 'NULL', type: 'unknown' };

/** A template tag: `typed('date')` followed by SQL with values in it. */
export function typed(
  type: string,
): (parts: TemplateStringsArray, ...values: (Value | string | number)[]) => Value {
  return (parts, ...values) => {
    const texts = values.map((value) => (typeof value === 'object' ? value.sql : String(value)));
    return { sql: bounded(String.raw(parts, ...texts)), type };
  };
}

export const text = typed('varchar');
export const integer = typed('bigint');
export const double = typed('double');
export const truth = typed('boolean');
export const date = typed('date');

export function bounded(sql: string): string {
  if (sql.length <= MAX_LENGTH) return sql;
  throw inexact(
    `This statement would take more than ${count(MAX_LENGTH, 'character')} in Trino's SQL.`,
    'Split it.',
  );
}

/** After a join or a union, a measure's keys no longer tell its rows apart. */
export function withoutKeys(nonAdditive: Value['nonAdditive'] = []): NonAdditive[] {
  return nonAdditive.map((each) => ({ ...each, keys: undefined }));
}

export function listOf(values: readonly Value[]): string {
  return values.map(({ sql }) => sql).join(', ');
}

export function textLiteral(value: string): Value {
  return { sql: quoteString(value), type: 'varchar', constant: value };
}

export function numberLiteral(value: string): Value {
  if (/e/i.test(value)) return { ...double`DOUBLE '${value}'`, constant: value };
  if (/^[+-]?\d{1,18}$/.test(value)) return { ...integer`BIGINT '${value}'`, constant: value };
  return { ...typed(decimalType(value.split('.')[1]?.length ?? 0))`DECIMAL '${value}'`, constant: value };
}

export function isText({ type }: Value): boolean {
  return /^(var)?char\b/.test(type);
}

export function isNumeral({ constant }: Value): boolean {
  return new RegExp(`^${NUMBER}$`).test(constant ?? '');
}

export function decimalType(scale: number): string {
  return `decimal(38,${Math.min(scale, 30)})`;
}

export function scaleOf({ type }: Value): number {
  return Number(/^decimal\(\d+, ?(\d+)/.exec(type)?.[1] ?? 0);
}

export function cast(value: Value, type: string): Value {
  return value.type === type ? value : typed(type)`CAST(${value} AS ${type})`;
}

export function asText(value: Value): Value {
  if (value.type === 'boolean') return cast(asNumber(value), 'varchar');
  if (isTimeType(value.type)) return cast(asTime(value), 'varchar');
  // Trino writes 1.5 as 1.5E0.
  if (isFloatType(value.type)) return text`regexp_replace(${asText(cast(value, decimalType(20)))}, '\.?0*$')`;
  return cast(value, 'varchar');
}

/** A bigint, a decimal or a double. Text counts as the number that it starts with, or else as 0. */
export function asNumber(value: Value): Value {
  if (value.type.startsWith('decimal')) return value;
  if (isFloatType(value.type)) return cast(value, 'double');
  if (isNumberType(value.type) || ['boolean', 'unknown'].includes(value.type)) return cast(value, 'bigint');
  if (!isText(value)) throw mismatch(value, 'a number');
  if (isNumeral(value)) return numberLiteral(value.constant ?? '');
  return double`CAST(coalesce(regexp_extract(${value}, '^\s*${NUMBER}'), IF(${value} IS NOT NULL, '0')) AS double)`;
}

export function asInteger(value: Value): Value {
  return cast(asNumber(value), 'bigint');
}

export function asTruth(value: Value): Value {
  return value.type === 'boolean' ? value : truth`(${value.unrounded ?? asNumber(value)} <> 0)`;
}

/** A date, or a timestamp as the connection's clock shows it. Text that is neither is NULL. */
export function asTime(value: Value): Value {
  if (isTimeType(value.type)) return cast(value, value.type.replace(' with time zone', ''));
  if (value.type === 'unknown') return cast(value, 'date');
  if (!isText(value)) throw mismatch(value, 'a date');
  const { constant } = value;
  if (constant === undefined) {
    const spaced = text`regexp_replace(${value}, '^(\d{8})(\d\d)(\d\d)(\d\d)$', '$1 $2:$3:$4')`;
    const dashed = text`regexp_replace(${spaced}, '^(\d{4})[-/.]?(\d\d|\d(?=\D))[-/.]?((?<=\D)\d|\d\d)(?:[T ]|$)', '$1-$2-$3 ')`;
    return typed('timestamp(6)')`TRY_CAST(trim(${dashed}) AS timestamp(6))`;
  }
  const [whole, clock, fraction = ''] =
    /^\d{4}-\d\d?-\d\d?([ T]\d\d?:\d\d(?::\d\d(?:\.(\d{1,6}))?)?)?$/.exec(constant) ?? [];
  if (!whole)
    throw inexact(
      `${value.sql} is not a date or a time.`,
      "Write it as '2026-03-01' or '2026-03-01 14:30:00'.",
    );
  const type = clock ? `timestamp(${fraction.length})` : 'date';
  return typed(type)`TRY_CAST('${whole.replace('T', ' ')}' AS ${type})`;
}

export function asTimestamp(value: Value): Value {
  const time = asTime(value);
  return time.type === 'date' ? cast(time, 'timestamp(0)') : time;
}

export function asDate(value: Value): Value {
  return cast(asTime(value), 'date');
}

/** The results of a CASE, or the sides of a UNION, in one type. Values of unlike kinds all become text. */
export function unify<const Values extends readonly Value[]>(values: Values): Values {
  const known = values.filter(({ type }) => type !== 'unknown');
  const all = (test: (type: string) => boolean): boolean => known.every(({ type }) => test(type));
  const convert = (as: (value: Value) => Value, type: string): Values =>
    values.map((value) =>
      cast(value.type === 'unknown' ? value : as(value), type),
    ) as readonly Value[] as Values;
  const [first = NULL] = known;
  if (all((type) => type === first.type)) return convert((value) => value, first.type);
  if (all(isTimeType)) return convert(asTime, commonType(known.map((value) => asTime(value).type)));
  if (all((type) => isNumberType(type) || type === 'boolean'))
    return convert(asNumber, widest(known.map(asNumber)));
  return convert(asText, 'varchar');
}

/** The type that holds all these numbers. */
export function widest(numbers: readonly Value[], scale: number = Math.max(...numbers.map(scaleOf))): string {
  if (numbers.some(({ type }) => type === 'double')) return 'double';
  return numbers.every(({ type }) => type === 'bigint') ? 'bigint' : decimalType(scale);
}

export function constantOf(value: Value | undefined, what: string): string {
  if (value?.constant !== undefined) return value.constant;
  throw inexact(`${what} must be written out.`, 'Give a literal.');
}

function mismatch({ type }: Value, wanted: string): SqlError {
  return inexact(`A value of type ${type} is used as ${wanted}.`, 'Convert it with CAST.');
}
