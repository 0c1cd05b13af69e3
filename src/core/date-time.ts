import { findZone, instantOf } from './wall-time.ts';

/** A date and a time as someone wrote them, in one spelling and with every digit. */
export interface DateTime {
  /** `yyyy-mm-dd`. */
  readonly date: string;
  readonly clock?: Clock;
  /** An offset such as `+05:30`, or a zone's canonical name. */
  readonly zone?: string | undefined;
}

export interface Clock {
  /** `hh:mm:ss`. */
  readonly seconds: string;
  /** Without trailing zeros. */
  readonly fraction: string;
}

export const MIDNIGHT: Clock = { seconds: '00:00:00', fraction: '' };
export const UTC = '+00:00';

/** Only spellings that everyone reads alike: 01/02/2026 is not among them. */
const DATE_SPELLINGS: readonly RegExp[] = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[T ](?<rest>.+))?$/i,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9}),?[ -](?<year>\d{4})(?: (?<rest>.+))?$/i,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})(?: (?<rest>.+))?$/i,
];
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const CLOCK = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,12}))?)?$/;
const OFFSET = /^([+-])(0\d|1[0-3]|14(?=:?00$|$))(?::?([0-5]\d))?$/;

export function parseDateTime(text: string): DateTime | undefined {
  const { year, month, day, rest } = matchDate(text);
  const date = year && month && day && calendarDate(year, monthNumber(month), Number(day));
  if (!date) return undefined;
  if (rest === undefined) return { date };
  const [, clockText = '', zoneText] = /^([\d:.]+) ?(.+)?$/.exec(rest) ?? [];
  const clock = parseClock(clockText);
  const zone = zoneText && parseZone(zoneText);
  return clock && (zone || !zoneText) ? { date, clock, zone } : undefined;
}

export function parseClock(text: string): Clock | undefined {
  const [, hour, minute, second = '00', fraction = ''] = CLOCK.exec(text) ?? [];
  if (hour === undefined) return undefined;
  return { seconds: `${hour.padStart(2, '0')}:${minute}:${second}`, fraction: fraction.replace(/0+$/, '') };
}

export function clockText({ seconds, fraction }: Clock): string {
  return fraction ? `${seconds}.${fraction}` : seconds;
}

export function isOffset(zone: string): boolean {
  return OFFSET.test(zone);
}

/** Its instant, cut to milliseconds. With no zone it is in UTC. */
export function epochMs({ date, clock = MIDNIGHT, zone = UTC }: DateTime): number {
  const local = `${date}T${clock.seconds}.${clock.fraction.padEnd(3, '0').slice(0, 3)}`;
  const named = isOffset(zone) ? undefined : findZone(zone);
  return named ? instantOf(Date.parse(`${local}Z`), named) : Date.parse(local + zone);
}

function matchDate(text: string): Partial<Record<string, string>> {
  for (const spelling of DATE_SPELLINGS) {
    const parts = spelling.exec(text)?.groups;
    if (parts) return parts;
  }
  return {};
}

/** From 1, for a number or the start of an English name. 0 for a word that is no month. */
function monthNumber(month: string): number {
  return Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
}

function calendarDate(year: string, month: number, day: number): string | undefined {
  const date = new Date(0);
  date.setUTCFullYear(Number(year), month - 1, day);
  if (date.getUTCMonth() !== month - 1) return undefined;
  return `${year}-${String(month).padStart(2, '0')}-${String(day).padStart(2, '0')}`;
}

function parseZone(text: string): string | undefined {
  if (/^(?:Z|UTC|GMT|-00(?::?00)?)$/i.test(text)) return UTC;
  const [, sign, hours, minutes = '00'] = OFFSET.exec(text) ?? [];
  if (sign) return `${sign}${hours}:${minutes}`;
  // An abbreviation such as CST means several zones, so only Area/City names pass.
  return text.includes('/') ? findZone(text)?.zone : undefined;
}
