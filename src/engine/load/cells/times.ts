import { monthNumber } from '../../../core/time.ts';
import { findZone, isSkipped, type Zone } from '../../../core/wall-time.ts';
import { CellError, type CellReader, unreadable, wouldChange } from './cell-error.ts';

interface DateTime {
  readonly date: string;
  readonly clock: Clock;
  readonly zone: string | undefined;
}

interface Clock {
  /** `hh:mm:ss`. */
  readonly seconds: string;
  /** Without trailing zeros. */
  readonly fraction: string;
}

/** Iceberg stores microseconds, whatever the declared precision. */
const MAX_PRECISION = 6;
const MIDNIGHT: Clock = { seconds: '00:00:00', fraction: '' };

/** Only spellings that everyone reads alike: 01/02/2026 is not among them. */
const DATE_SPELLINGS: readonly RegExp[] = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[T ](?<rest>.+))?$/i,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})(?: (?<rest>.+))?$/i,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})(?: (?<rest>.+))?$/i,
];
const CLOCK = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,12}))?)?$/;
const OFFSET = /^([+-])(0\d|1[0-3]|14(?=:?00$|$))(?::?([0-5]\d))?$/;
/** Spellings that need no closer look. Not every month has the days after the 28th. */
const PLAIN_DAY = String.raw`(?!0000)\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))`;
const PLAIN_DATE = new RegExp(`^${PLAIN_DAY}$`);
const UTC = '+00:00';

export function readDate(text: string): string {
  if (PLAIN_DATE.test(text)) return text;
  const { date, clock, zone = UTC } = parseDateTime(text);
  if (clock.seconds !== MIDNIGHT.seconds || clock.fraction || zone !== UTC) throw wouldChange('date');
  return date;
}

export function timeReader(type: string, precision: number): CellReader {
  return (text) => {
    const clock = parseClock(text);
    if (!clock) throw unreadable('a time of day', '23:59:00');
    return printClock(clock, type, precision);
  };
}

export function timestampReader(type: string, precision: number): CellReader {
  const zoned = type.endsWith('with time zone');
  const digits = Math.min(precision, MAX_PRECISION);
  const fraction = digits > 0 ? String.raw`(?:\.\d{1,${digits}})?` : '';
  const plain = new RegExp(String.raw`^${PLAIN_DAY}[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d${fraction}Z?$`);
  return (text) => {
    if (plain.test(text) || PLAIN_DATE.test(text)) {
      const clock = text.slice(11, text.endsWith('Z') ? -1 : undefined) || MIDNIGHT.seconds;
      const local = `${text.slice(0, 10)} ${clock}`;
      return zoned ? `${local} ${UTC}` : local;
    }
    const { date, clock, zone = UTC } = parseDateTime(text);
    const local = `${date} ${printClock(clock, type, precision)}`;
    if (zoned) {
      refuseSkipped(date, clock, zone);
      return `${local} ${zone}`;
    }
    if (zone === UTC) return local;
    throw new CellError(`has a time zone that ${type} would drop`, 'Declare it TIMESTAMP(6) WITH TIME ZONE.');
  };
}

/** Trino would move such a time forward. */
function refuseSkipped(date: string, { seconds }: Clock, name: string): void {
  const zone = lookUpZone(name);
  if (!zone || !isSkipped(Date.parse(`${date}T${seconds}Z`), zone)) return;
  throw new CellError(
    `is a time that the clocks of ${name} skipped`,
    'Correct it, or give an offset such as +01:00 instead of the name.',
  );
}

function printClock({ seconds, fraction }: Clock, type: string, precision: number): string {
  if (fraction.length > MAX_PRECISION) {
    throw new CellError('is finer than the microseconds that ldk loads', 'Round it, or declare it VARCHAR.');
  }
  if (fraction.length > precision) throw wouldChange(type);
  return fraction ? `${seconds}.${fraction}` : seconds;
}

function parseDateTime(text: string): DateTime {
  const { year, month, day, rest } = matchDate(text);
  const date = year && month && day && calendarDate(year, monthNumber(month), Number(day));
  if (date && rest === undefined) return { date, clock: MIDNIGHT, zone: undefined };
  const [, clockText = '', zoneText] = /^([\d:.]+) ?(.+)?$/.exec(rest ?? '') ?? [];
  const clock = parseClock(clockText);
  const zone = zoneText && parseZone(zoneText);
  if (date && clock && (zone || !zoneText)) return { date, clock, zone };
  throw unreadable('a valid date with the year first', '2026-01-31 or 2026-01-31 23:59:00');
}

function matchDate(text: string): Partial<Record<string, string>> {
  for (const spelling of DATE_SPELLINGS) {
    const parts = spelling.exec(text)?.groups;
    if (parts) return parts;
  }
  return {};
}

function calendarDate(year: string, month: number, day: number): string | undefined {
  const date = `${year}-${String(month).padStart(2, '0')}-${String(day).padStart(2, '0')}`;
  return year !== '0000' && new Date(date).getUTCDate() === day ? date : undefined;
}

function parseClock(text: string): Clock | undefined {
  const [, hour, minute, second = '00', fraction = ''] = CLOCK.exec(text) ?? [];
  if (hour === undefined) return undefined;
  return { seconds: `${hour.padStart(2, '0')}:${minute}:${second}`, fraction: fraction.replace(/0+$/, '') };
}

function parseZone(text: string): string | undefined {
  if (/^(?:Z|UTC|GMT|-00(?::?00)?)$/i.test(text)) return UTC;
  const [, sign, hours, minutes = '00'] = OFFSET.exec(text) ?? [];
  if (sign) return `${sign}${hours}:${minutes}`;
  return lookUpZone(text)?.zone;
}

/** An abbreviation such as CST means several zones, so only Area/City names pass. */
function lookUpZone(name: string): Zone | undefined {
  return name.includes('/') ? findZone(name) : undefined;
}
