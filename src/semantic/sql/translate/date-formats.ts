import { lacks } from '../errors.ts';
import {
  asDate,
  asText,
  cast,
  date,
  integer,
  listOf,
  text,
  textLiteral,
  typed,
  type Value,
} from './value.ts';
import { week, weekOfItsYear, yearOfWeek } from './weeks.ts';

/** Trino gives these the meaning that MySQL does. */
const SHARED = 'abcdeHhIijklMmprSsTvWxYy%';
const OF_THE_CALENDAR = /%[bcdejMmvxYy]/;
const OF_THE_CLOCK = /%[HhIiklprSsTf]/;

const twoDigits = (value: Value): Value => text`lpad(${asText(value)}, 2, '0')`;
const OTHERS: Readonly<Record<string, (time: Value) => Value>> = {
  f: (time) => text`substr(${asText(cast(time, 'timestamp(6)'))}, -6)`,
  D: (time) =>
    text`concat(CAST(day(${time}) AS varchar), CASE WHEN day(${time}) IN (1, 21, 31) THEN 'st' WHEN day(${time}) IN (2, 22) THEN 'nd' WHEN day(${time}) IN (3, 23) THEN 'rd' ELSE 'th' END)`,
  w: (time) => asText(integer`(day_of_week(${time}) % 7)`),
  U: (time) => twoDigits(week(asDate(time), 0)),
  u: (time) => twoDigits(week(asDate(time), 1)),
  V: (time) => twoDigits(weekOfItsYear(asDate(time), 2)),
  X: (time) => asText(yearOfWeek(asDate(time), 2)),
};

export function formatDate(time: Value, format: string): Value {
  // Trino rounds to milliseconds, which could carry into the next day.
  const whole = text`date_trunc('second', ${time})`;
  const runs = format.match(new RegExp(`(?:%[${SHARED}]|[^%])+|%.?`, 'gs')) ?? [];
  const parts = runs.map((run) => {
    const [, letter] = /^%(.?)$/s.exec(run) ?? [];
    if (letter === undefined || (letter && SHARED.includes(letter)))
      return text`date_format(${whole}, ${textLiteral(run)})`;
    return OTHERS[letter]?.(time) ?? textLiteral(letter || '%');
  });
  return text`IF(${time} IS NOT NULL, concat('', ${listOf(parts) || "''"}))`;
}

/** NULL where the text does not fit the format. */
export function parseDate(value: Value, format: string): Value {
  if (format === '%X%V %W') return parseSundayWeek(value);
  if (format.endsWith('.%f')) {
    const whole = parseDate(text`regexp_replace(${value}, '\.\d*$')`, `${format.slice(0, -3)}`);
    const fraction = text`coalesce(regexp_extract(${value}, '\.\d{1,6}'), '')`;
    return typed(
      'timestamp(6)',
    )`CAST(concat(${asText(cast(whole, 'timestamp(0)'))}, ${fraction}) AS timestamp(6))`;
  }
  const unknown = format.match(/%.?/gs)?.find((code) => code.length < 2 || !SHARED.includes(code.charAt(1)));
  if (unknown) throw lacks(`${unknown} in STR_TO_DATE`, 'Use another format.');
  const type = OF_THE_CLOCK.test(format) ? 'timestamp(0)' : 'date';
  if (!OF_THE_CALENDAR.test(format)) throw lacks('STR_TO_DATE without a date', 'Use TIME or TIME_FORMAT.');
  // MySQL ignores what follows the format's last part, and takes a missing time of day as midnight.
  const rest = type === 'date' && !/[ T]/.test(format) ? /[ T]\d.*/ : /(?<=:\d\d)\.\d*$/;
  const read = text`regexp_replace(${value}, ${textLiteral(rest.source)})`;
  const formats = new Set([format, format.replace(/[ T]%[HT].*/, '')]);
  const tries = [...formats].map((each) => text`try(date_parse(${read}, ${textLiteral(each)}))`);
  return typed(type)`CAST(coalesce(${listOf(tries)}, NULL) AS ${type})`;
}

/** Such as `202609 Sunday`, which is how Metabase finds the start of a week. */
function parseSundayWeek(value: Value): Value {
  const newYear = date`TRY_CAST(concat(substr(${value}, 1, 4), '-01-01') AS date)`;
  const weekday = integer`(nullif(array_position(ARRAY['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'], substr(${value}, 8)), 0) - 1)`;
  const weeks = integer`(TRY_CAST(substr(${value}, 5, 2) AS bigint) - 1)`;
  return date`date_add('day', 7 - day_of_week(${newYear}) + 7 * ${weeks} + ${weekday}, ${newYear})`;
}
