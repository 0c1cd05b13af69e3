import { momentAt } from '../../compile/moments.ts';
import { FINER_THAN_A_DAY, GRANULARITIES } from '../../layer.ts';
import { inexact } from '../errors.ts';
import { formatDate, parseDate } from './date-formats.ts';
import { choose, type Functions, type SqlFunction, takes } from './function.ts';
import {
  asDate,
  asInteger,
  asText,
  asTimestamp,
  cast,
  constantOf,
  date,
  integer,
  isText,
  scaleOf,
  text,
  textLiteral,
  typed,
  unify,
  type Value,
} from './value.ts';
import { week, weekOfItsYear, yearOfWeek } from './weeks.ts';

const UNITS = Object.fromEntries(GRANULARITIES.map((unit) => [unit.toUpperCase(), unit]));
/** What TO_DAYS gives for 1970-01-01. */
const EPOCH_DAY = 719_528;

const SECONDS = 'decimal(24,6)';
const exact = typed(SECONDS);

const part = (name: string) => (time: Value) => integer`${name}(${time})`;
/** Each is a function, and a unit of EXTRACT. */
const PARTS: Readonly<Record<string, (time: Value) => Value>> = {
  ...Object.fromEntries(
    ['year', 'quarter', 'month', 'day', 'hour', 'minute', 'second'].map((name) => [
      name.toUpperCase(),
      part(name),
    ]),
  ),
  MICROSECOND: (time) => integer`CAST(${formatDate(time, '%f')} AS bigint)`,
  WEEK: (time) => week(asDate(time), 0),
  YEAR_MONTH: (time) => integer`(year(${time}) * 100 + month(${time}))`,
};

function shift(time: Value, amount: Value, unit: Value = textLiteral('DAY'), sign: '' | '-' = ''): Value {
  const name = choose(UNITS, unit, 'unit of time');
  const start = FINER_THAN_A_DAY.includes(name) ? asTimestamp(time) : time;
  if (name === 'second' && (amount.type === 'double' || scaleOf(amount) > 0))
    return timeAfter1970(exact`(${secondsSince1970(start)} ${sign || '+'} ${cast(amount, SECONDS)})`);
  return typed(start.type)`date_add('${name}', ${sign}${asInteger(amount)}, ${start})`;
}

/** Whole units. From 31 January to 28 February is no month to MySQL, and one to Trino. */
function difference(unit: Value, from: Value, to: Value): Value {
  const name = choose(UNITS, unit, 'unit of time');
  const months = { month: 1, quarter: 3, year: 12 }[name as string];
  const seconds = { minute: 60, hour: 3600, day: 86_400, week: 604_800 }[name as string] ?? 1;
  // Trino's date_diff sees only milliseconds.
  if (!months)
    return integer`(CAST((${secondsSince1970(to)} - ${secondsSince1970(from)}) * 1000000 AS bigint) / ${seconds * 1e6})`;
  const apart = integer`date_diff('month', date_trunc('month', ${from}), date_trunc('month', ${to}))`;
  const [start, end] = [formatDate(from, '%d%T%f'), formatDate(to, '%d%T%f')] as const;
  return integer`((${apart} + CASE WHEN ${apart} > 0 AND ${end} < ${start} THEN -1 WHEN ${apart} < 0 AND ${end} > ${start} THEN 1 ELSE 0 END) / ${months})`;
}

function modeOf(mode: Value | undefined): number {
  return mode ? Number(constantOf(mode, 'The mode of a week')) & 7 : 0;
}

function timestampAt(instant: number): Value {
  return typed('timestamp(0)')`TIMESTAMP '${momentAt(instant).text.slice(0, 19)}'`;
}

function convertZone(time: Value, from: Value, to: Value): Value {
  const named = (zone: Value): Value =>
    zone.constant?.toUpperCase() === 'SYSTEM' ? textLiteral('UTC') : zone;
  return typed(
    time.type,
  )`CAST(at_timezone(with_timezone(${time}, ${named(from)}), ${named(to)}) AS ${time.type})`;
}

// MySQL's TIME is a span of either sign, which Trino's is not. Here it is text such as -02:00:00.
function span(seconds: Value): Value {
  const size = integer`CAST(floor(abs(${seconds})) AS bigint)`;
  const fraction = seconds.type === 'bigint' ? textLiteral('') : fractionOf(seconds);
  return text`IF(${seconds} IS NOT NULL, format('%s%02d:%02d:%02d%s', IF(${seconds} < 0, '-', ''), ${size} / 3600, ${size} / 60 % 60, ${size} % 60, ${fraction}))`;
}

function spanSeconds(value: Value): Value {
  const [hours, minutes, seconds] = [2, 3, 4].map((group) => `CAST(${spanPart(value, group).sql} AS bigint)`);
  return integer`(IF(${spanPart(value, 1)} = '-', -1, 1) * (${`${hours} * 3600 + ${minutes} * 60 + ${seconds}`}))`;
}

function exactSpanSeconds(value: Value): Value {
  if (value.constant?.includes('.') === false) return spanSeconds(value);
  const fraction = text`concat(${spanPart(value, 1)}, '0', coalesce(regexp_extract(${value}, '\.\d+'), ''))`;
  return exact`(${spanSeconds(value)} + ${cast(fraction, SECONDS)})`;
}

/** A function of a time that also takes a span. */
function orSpan(value: Value, ofTime: (time: Value) => Value, ofSpan: (span: Value) => Value): Value {
  if (!isText(value)) return ofTime(asTimestamp(value));
  if (value.constant !== undefined)
    return /^-?\d+:/.test(value.constant) ? ofSpan(value) : ofTime(asTimestamp(value));
  const time = ofTime(asTimestamp(value));
  return typed(time.type)`coalesce(${time}, ${ofSpan(value)})`;
}

const clockPart = (name: string, group: number): SqlFunction =>
  takes(['any'], (value) => orSpan(value, part(name), (each) => cast(spanPart(each, group), 'bigint')));

function spanPart(value: Value, group: number): Value {
  return text`regexp_extract(${value}, '(-?)(\d+):(\d\d):(\d\d)', ${group})`;
}

function formatSpan(value: Value, format: Value): Value {
  const pattern = constantOf(format, 'The format');
  if (/%[^HisS]|[$\\]/.test(pattern))
    throw inexact(`TIME_FORMAT cannot write ${pattern}.`, 'Use %H, %i and %s.');
  const groups = pattern.replace(/%./g, (code) => ({ '%H': '$2', '%i': '$3' })[code] ?? '$4');
  return text`regexp_replace(${spanPart(value, 0)}, '(-?)(\d+):(\d\d):(\d\d)', ${textLiteral(`$1${groups}`)})`;
}

const add = takes(['time', 'number', 'text?'], (time, amount, unit) => shift(time, amount, unit));
const subtract = takes(['time', 'number', 'text?'], (time, amount, unit) => shift(time, amount, unit, '-'));
const now = takes(['integer?'], (_, { wallNow }) => timestampAt(wallNow));
const today = takes([], ({ wallNow }) => asDate(timestampAt(wallNow)));
const clockTime = takes([], ({ wallNow }) => formatDate(timestampAt(wallNow), '%T'));
const formatted = (format: string): SqlFunction => takes(['timestamp'], (time) => formatDate(time, format));

export const DATE_FUNCTIONS: Functions = {
  ...Object.fromEntries(Object.entries(PARTS).map(([name, of]) => [name, takes(['timestamp'], of)])),
  EXTRACT: takes(['text', 'timestamp'], (unit, time) => choose(PARTS, unit, 'unit of time')(time)),
  HOUR: clockPart('hour', 2),
  MINUTE: clockPart('minute', 3),
  SECOND: clockPart('second', 4),
  DAYOFMONTH: takes(['date'], part('day')),
  DAYOFYEAR: takes(['date'], part('day_of_year')),
  DAYOFWEEK: takes(['date'], (day) => integer`(day_of_week(${day}) % 7 + 1)`),
  WEEKDAY: takes(['date'], (day) => integer`(day_of_week(${day}) - 1)`),
  WEEKOFYEAR: takes(['date'], part('week')),
  WEEK: takes(['date', 'integer?'], (day, mode) => week(day, modeOf(mode))),
  YEARWEEK: takes(
    ['date', 'integer?'],
    (day, mode) => integer`(${yearOfWeek(day, modeOf(mode))} * 100 + ${weekOfItsYear(day, modeOf(mode))})`,
  ),
  DAYNAME: formatted('%W'),
  MONTHNAME: formatted('%M'),
  TIME: takes(['any'], (value) => orSpan(value, (time) => text`substr(${asText(time)}, 12)`, asText)),
  DATE: takes(['date'], (day) => day),
  TIMESTAMP: takes(['timestamp'], (time) => time),
  LAST_DAY: takes(['date'], (day) => date`last_day_of_month(${day})`),
  DATE_TRUNC: takes(['text', 'time'], (unit, time) => {
    const name = choose(UNITS, unit, 'unit of time');
    const start = FINER_THAN_A_DAY.includes(name) ? asTimestamp(time) : time;
    return typed(start.type)`date_trunc('${name}', ${start})`;
  }),
  MAKEDATE: takes(
    ['integer', 'integer'],
    (year, day) =>
      date`IF(${day} > 0, date_add('day', ${day} - 1, date_add('year', ${year} - 2000, DATE '2000-01-01')))`,
  ),
  DATE_ADD: add,
  ADDDATE: add,
  DATE_SUB: subtract,
  SUBDATE: subtract,
  TIMESTAMPADD: takes(['text', 'number', 'time'], (unit, amount, time) => shift(time, amount, unit)),
  TIMESTAMPDIFF: takes(['text', 'timestamp', 'timestamp'], difference),
  DATEDIFF: takes(['date', 'date'], (to, from) => integer`date_diff('day', ${from}, ${to})`),
  TO_DAYS: takes(['date'], (day) => integer`(date_diff('day', DATE '1970-01-01', ${day}) + ${EPOCH_DAY})`),
  FROM_DAYS: takes(['integer'], (days) => date`date_add('day', ${days} - ${EPOCH_DAY}, DATE '1970-01-01')`),
  DATE_FORMAT: takes(['timestamp', 'text'], (time, format) =>
    formatDate(time, constantOf(format, 'The format')),
  ),
  STR_TO_DATE: takes(['text', 'text'], (value, format) => parseDate(value, constantOf(format, 'The format'))),
  NOW: now,
  SYSDATE: now,
  CURRENT_TIMESTAMP: now,
  LOCALTIMESTAMP: now,
  CURDATE: today,
  CURRENT_DATE: today,
  CURTIME: clockTime,
  CURRENT_TIME: clockTime,
  UTC_TIMESTAMP: takes(['integer?'], (_, clock) => timestampAt(clock.now)),
  UTC_DATE: takes([], (clock) => asDate(timestampAt(clock.now))),
  CONVERT_TZ: takes(['timestamp', 'text', 'text'], convertZone),
  UNIX_TIMESTAMP: takes(['timestamp?'], (time, { zone, now }) =>
    time
      ? secondsSince1970(convertZone(time, textLiteral(zone), textLiteral('UTC')))
      : integer`BIGINT '${Math.floor(now / 1000)}'`,
  ),
  FROM_UNIXTIME: takes(['number', 'text?'], (seconds, format, { zone }) => {
    const time = convertZone(
      shift(timestampAt(0), seconds, textLiteral('SECOND')),
      textLiteral('UTC'),
      textLiteral(zone),
    );
    return format ? formatDate(time, constantOf(format, 'The format')) : time;
  }),
  TIMEDIFF: takes(['any', 'any'], (later, earlier) => {
    const seconds = (value: Value): Value => orSpan(value, secondsSince1970, exactSpanSeconds);
    const [to, from] = unify([seconds(later), seconds(earlier)]);
    return span(typed(to.type)`(${to} - ${from})`);
  }),
  SEC_TO_TIME: takes(['integer'], span),
  TIME_TO_SEC: takes(['text'], spanSeconds),
  TIME_FORMAT: takes(['text', 'text'], formatSpan),
};

/** With the decimals that the time has. */
function secondsSince1970(time: Value): Value {
  const whole = integer`date_diff('second', ${timestampAt(0)}, date_trunc('second', ${time}))`;
  if (time.type === 'timestamp(0)') return whole;
  return exact`CAST(${whole} + CAST(concat('0.', ${formatDate(time, '%f')}) AS decimal(6,6)) AS ${SECONDS})`;
}

/** Trino adds nothing finer than a millisecond, so the fraction goes in as text. */
function timeAfter1970(seconds: Value): Value {
  const whole = typed(
    'timestamp(0)',
  )`date_add('second', CAST(floor(${seconds}) AS bigint), ${timestampAt(0)})`;
  const fraction = fractionOf(exact`(${seconds} - floor(${seconds}))`);
  return typed('timestamp(6)')`CAST(concat(${asText(whole)}, ${fraction}) AS timestamp(6))`;
}

/** Such as `.250000`. */
function fractionOf(seconds: Value): Value {
  return text`substr(${asText(cast(seconds, SECONDS))}, -7)`;
}
