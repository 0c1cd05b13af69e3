import {
  type Clock,
  clockText,
  type DateTime,
  isOffset,
  MIDNIGHT,
  parseClock,
  parseDateTime,
  UTC,
} from '../../../core/date-time.ts';
import { findZone, isSkipped } from '../../../core/wall-time.ts';
import { CellError, type CellReader, passing, unreadable, wouldChange } from './cell-error.ts';

/** Iceberg stores microseconds, whatever the declared precision. */
export const MAX_PRECISION = 6;
/** Spellings that need no closer look. Not every month has the days after the 28th. */
const PLAIN_DAY = String.raw`(?!0000)\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))`;
const PLAIN_DAY_OR_31ST = String.raw`(?:${PLAIN_DAY}|(?!0000)\d{4}-(?:0[13578]|1[02])-31)`;
export const PLAIN_DATE = new RegExp(`^${PLAIN_DAY_OR_31ST}$`);
/** With the leap days too, but for those of whole centuries. */
export const VALID_DAY = String.raw`(?:${PLAIN_DAY_OR_31ST}|\d\d(?:0[48]|[2468][048]|[13579][26])-02-29)`;
const PLAIN_OFFSET = String.raw`\+00|[+-](?:0[1-9]|1[0-3])`;
const IDLE_ZEROS = /\.0+$|(?<=\.\d+?)0+$/;
const TWELVE_HOURS = /(?<![\d:])(0?[1-9]|1[0-2])(:[\d:.]+)\s?([ap])m\b/i;

/** A pattern of a time of day with seconds, and up to this many digits after them. */
export function plainTime(digits: number): string {
  const fraction = digits > 0 ? String.raw`(?:\.\d{1,${digits}})?` : '';
  return String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d${fraction}`;
}

export const readDate: CellReader = passing(VALID_DAY, (text) => {
  const { date, clock = MIDNIGHT, zone = UTC } = readDateTime(text);
  if (clock.seconds !== MIDNIGHT.seconds || clock.fraction || zone !== UTC) throw wouldChange('date');
  return date;
});

export function timeReader(type: string, precision: number): CellReader {
  return (text) => {
    const clock = parseClock(to24Hours(text));
    if (!clock) throw unreadable('a time of day', '23:59:00');
    return printClock(clock, type, precision);
  };
}

export function timestampReader(type: string, precision: number): CellReader {
  const zoned = type.endsWith('with time zone');
  const time = plainTime(Math.min(precision, MAX_PRECISION));
  const plain = new RegExp(`^${PLAIN_DAY}[T ]${time}Z?$`);
  const withOffset = new RegExp(String.raw`^(${PLAIN_DAY})[T ](${time})(${PLAIN_OFFSET})(:[0-5]\d)?$`);
  const read: CellReader = (text) => {
    const parts = zoned && withOffset.exec(text);
    if (parts) return `${parts[1]} ${parts[2]?.replace(IDLE_ZEROS, '')} ${parts[3]}${parts[4] ?? ':00'}`;
    if (plain.test(text) || PLAIN_DATE.test(text)) {
      const clock = text.slice(11, text.endsWith('Z') ? -1 : undefined) || MIDNIGHT.seconds;
      const local = `${text.slice(0, 10)} ${clock}`;
      return zoned ? `${local} ${UTC}` : local;
    }
    const { date, clock = MIDNIGHT, zone = UTC } = readDateTime(text);
    const local = `${date} ${printClock(clock, type, precision)}`;
    if (zoned) {
      refuseSkipped(date, clock, zone);
      return `${local} ${zone}`;
    }
    if (zone === UTC) return local;
    throw new CellError(`has a time zone that ${type} would drop`, 'Declare it TIMESTAMP(6) WITH TIME ZONE.');
  };
  return zoned ? read : passing(`${PLAIN_DAY} ${time}`, read);
}

/** `2:30 PM` as `14:30`, wherever it stands in `text`. */
export function to24Hours(text: string): string {
  return text.replace(TWELVE_HOURS, (_, hour: string, rest: string, half: string) => {
    return `${(Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0)}${rest}`;
  });
}

/** Trino would move such a time forward. */
function refuseSkipped(date: string, { seconds }: Clock, name: string): void {
  const zone = !isOffset(name) && findZone(name);
  if (!zone || !isSkipped(Date.parse(`${date}T${seconds}Z`), zone)) return;
  throw new CellError(
    `is a time that the clocks of ${name} skipped`,
    'Correct it, or give an offset such as +01:00 instead of the name.',
  );
}

function printClock(clock: Clock, type: string, precision: number): string {
  const { fraction } = clock;
  if (fraction.length > MAX_PRECISION) {
    throw new CellError('is finer than the microseconds that ldk loads', 'Round it, or declare it VARCHAR.');
  }
  if (fraction.length > precision) throw wouldChange(type);
  return clockText(clock);
}

function readDateTime(text: string): DateTime {
  const dateTime = parseDateTime(to24Hours(text));
  if (dateTime && !dateTime.date.startsWith('0000')) return dateTime;
  throw unreadable('a valid date with a four-digit year', '2026-01-31 or 2026-01-31 23:59:00');
}
