import { quoteString } from '../../core/sql/quote.ts';
import { printType, type SqlType } from '../../core/sql/type-syntax.ts';

/** What the columns that are joined to each other share, so that equal values get equal hashes. */
export interface HashGroup {
  readonly salt: string;
  readonly types: readonly SqlType[];
  /** A model may trim them, cast them or change their case before it compares them. */
  readonly isFolded: boolean;
}

const MOST_DIGITS = 18;
/** How many whole numbers from 0 a type holds, as two factors. Ids stay within `integer`, to which models cast them. */
const RANGES: Readonly<Record<string, readonly [number, number]>> = {
  tinyint: [2 ** 4, 2 ** 3],
  smallint: [2 ** 8, 2 ** 7],
  real: [2 ** 12, 2 ** 12],
};
const USUAL_RANGE = [2 ** 16, 2 ** 15] as const;
const NUMBERS = ['tinyint', 'smallint', 'integer', 'bigint', 'real', 'double', 'decimal'];
const OTHERS = ['varchar', 'char', 'varbinary', 'uuid', 'date', 'timestamp', 'timestamp with time zone'];
const ROUNDS = 6;
/** Hashed dates lie between 1950 and 2018. */
const DAYS = 25_000;
/** With fewer, digits alone would collide. */
const LEAST_DIGITS = 12;

export function isHashable({ name }: SqlType): boolean {
  return NUMBERS.includes(name) || OTHERS.includes(name);
}

/** SQL for a salted hash of `column` that fits its type. NULL stays NULL. */
export function hashed(column: string, type: SqlType, group: HashGroup): string {
  const hash = hashFunctions(group.salt);
  const cast = (value: string): string => `CAST(${value} AS ${printType(type)})`;
  const text = `CAST(${column} AS varchar)`;
  if (NUMBERS.includes(type.name)) return cast(hashedNumber(column, type, group));
  if (type.name === 'varbinary') return `hmac_sha256(${column}, ${hash.key})`;
  if (type.name === 'uuid') return hash.uuid(text);
  if (type.name.endsWith('char'))
    return cast(hashedText(type.name === 'char' ? `rtrim(${text})` : text, group));
  // The day decides the hashed day, so a timestamp still joins to a calendar.
  const day = `date_add('day', ${hash.number(`CAST(CAST(${column} AS date) AS varchar)`)} % ${DAYS}, DATE '1950-01-01')`;
  if (type.name === 'date') return day;
  const seconds = `${hash.number(`CAST(CAST(${column} AS timestamp(6)) AS varchar)`)} % 86400`;
  return cast(`date_add('second', ${seconds}, CAST(${day} AS timestamp))`);
}

function hashFunctions(salt: string) {
  const key = `to_utf8(${quoteString(salt)})`;
  const bytes = (text: string, length: number): string =>
    `substr(hmac_sha256(to_utf8(${text}), ${key}), 1, ${length})`;
  return {
    key,
    /** Never negative. */
    number: (text: string) => `bitwise_right_shift(from_big_endian_64(${bytes(text, 8)}), 1)`,
    uuid: (text: string) => `CAST(${bytes(text, 16)} AS uuid)`,
  };
}

function hashedNumber(column: string, type: SqlType, group: HashGroup): string {
  const [high, low] = sharedRange(group);
  const size = high * low;
  const digits = type.name === 'bigint' ? MOST_DIGITS : Math.min(wholeDigits(type) ?? 0, MOST_DIGITS);
  const own =
    digits > 0 || type.name === 'decimal' ? 10n ** BigInt(digits) : rangeOf(type).reduce((a, b) => a * b);
  const other = `${hashFunctions(group.salt).number(`CAST(${column} AS varchar)`)} % IF(${column} < ${size}, ${size}, ${own})`;
  const isInRange = `${column} >= 0 AND ${column} < ${size} AND ${column} = floor(${column})`;
  return `IF(${isInRange}, ${permuted(`CAST(${column} AS bigint)`, group)}, ${other})`;
}

/** Text that spells a number or a UUID still does, so a model's casts keep working. */
function hashedText(column: string, group: HashGroup): string {
  const hash = hashFunctions(group.salt);
  const text = group.isFolded ? `regexp_replace(lower(trim(${column})), '\\A0+(?=[0-9]+\\z)')` : column;
  const lengths = group.types.flatMap(({ name, sizes }) => (name.endsWith('char') ? sizes : []));
  const length = Math.min(MOST_DIGITS, ...lengths);
  const [high, low] = sharedRange(group);
  const isNumber = `regexp_like(${text}, '\\A(0|[1-9][0-9]{0,${MOST_DIGITS - 1}})\\z')`;
  // Digits are the same in any letter case.
  const spelt = `substr(lpad(to_base(${hash.number(text)}, ${length < LEAST_DIGITS ? 36 : 10}), 19, '0'), -${length})`;
  return `CASE
WHEN ${isNumber} AND try_cast(${text} AS bigint) < ${high * low} THEN CAST(${permuted(`CAST(${text} AS bigint)`, group)} AS varchar)
WHEN ${isNumber} THEN CAST(${hash.number(text)} % ${10n ** BigInt(length)} AS varchar)
WHEN regexp_like(${text}, '(?i)\\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\z') THEN CAST(${hash.uuid(text)} AS varchar)
ELSE ${spelt} END`;
}

/** A Feistel network. In so small a range a plain hash would give two ids the same value. */
function permuted(number: string, group: HashGroup): string {
  const [high, low] = sharedRange(group);
  const noise = hashFunctions(group.salt).number(`CAST(ldk_n % ${low} * ${ROUNDS} + ldk_round AS varchar)`);
  const round = `ldk_n % ${low} * ${high} + (ldk_n / ${low} + ${noise} % ${high}) % ${high}`;
  return `reduce(sequence(1, ${ROUNDS}), ${number}, (ldk_n, ldk_round) -> ${round}, ldk_n -> ldk_n)`;
}

function sharedRange({ types }: HashGroup): readonly [number, number] {
  return types
    .map(rangeOf)
    .reduce((least, range) => (range[0] * range[1] < least[0] * least[1] ? range : least));
}

function rangeOf(type: SqlType): readonly [number, number] {
  const digits = wholeDigits(type) ?? MOST_DIGITS;
  if (digits > 9) return RANGES[type.name] ?? USUAL_RANGE;
  return [10 ** Math.ceil(digits / 2), 10 ** Math.floor(digits / 2)];
}

/** Of a type that declares how many it holds. */
function wholeDigits({ name, sizes: [size, scale = 0] }: SqlType): number | undefined {
  return size !== undefined && /^(?:decimal|(?:var)?char)$/.test(name) ? size - scale : undefined;
}
