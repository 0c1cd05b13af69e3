import { parseDateTime } from '../../core/date-time.ts';
import { UserError } from '../../core/errors.ts';
import { DAY_MS, parseEnd, parseTime } from '../../core/time.ts';
import { findZone, type Zone } from '../../core/wall-time.ts';
import type { DateRange } from '../query.ts';

const UNIT = '(minute|hour|day|week|month|quarter|year)';
const NEAR = new RegExp(`^(last|this|next) ${UNIT}$`);
const SEVERAL = new RegExp(`^(last|next) (\\d{1,4}) ${UNIT}s?$`);
const FIXED_MS: Readonly<Record<string, number>> = {
  minute: 60_000,
  hour: 3_600_000,
  day: DAY_MS,
  week: 7 * DAY_MS,
};
const MONTHS: Readonly<Record<string, number>> = { month: 1, quarter: 3, year: 12 };
const A_MONDAY = Date.UTC(2001, 0, 1);

/** The time zone of a query, and what a clock there shows now, as if that were UTC. */
export interface Clock extends Zone {
  readonly wallNow: number;
}

export interface Moment {
  /** Wall-clock time in the query's zone: `2026-03-01 14:30:00`, with every digit of the second that was given. */
  readonly text: string;
  /** The same in UTC, if it came with an offset. Unlike `text`, it is exact in the hour that a clock repeats. */
  readonly utc?: string;
}

export interface Period {
  readonly start: Moment;
  readonly end: Moment;
  readonly includesEnd: boolean;
}

export function clockIn(written: string, now: number): Clock {
  const zone = findZone(written);
  if (zone) return { ...zone, wallNow: zone.wallTime(now) };
  throw new UserError(`${written} is not a time zone.`, {
    code: 'semantic-query',
    fix: 'Use a name such as UTC or Europe/Paris.',
  });
}

export function readMoment(written: string, clock: Clock): Moment {
  const text = written.trim();
  const dateTime = parseDateTime(text.replace(/\s+/g, ' '));
  const finer = dateTime?.clock?.fraction.slice(3);
  const absolute = dateTime?.zone || /^\d{11,}$/.test(text);
  const time = parseTime(text, clock.wallNow);
  return absolute ? instantAt(time, clock, finer) : momentAt(time, finer);
}

function instantAt(time: number, clock: Clock, finer: string = ''): Moment {
  return { ...momentAt(clock.wallTime(time), finer), utc: momentAt(time, finer).text };
}

/** Both ends are included. A day as the end means all of that day. */
export function readPeriod(range: DateRange, clock: Clock): Period {
  if (typeof range !== 'string') return between(range[0], range[1], clock);
  const words = range.trim().toLowerCase().replace(/\s+/g, ' ');
  const [, first, last] = /^from (.+?) to (.+)$/.exec(words) ?? [];
  if (first && last) return between(first, last, clock);
  const [, near, unit] = NEAR.exec(words) ?? [];
  if (unit) return units(clock, unit, ['last', 'this', 'next'].indexOf(near ?? '') - 1, 1);
  const [, side, amount, plural] = SEVERAL.exec(words) ?? [];
  if (plural) return units(clock, plural, side === 'last' ? -Number(amount) : 1, Number(amount));
  return between(range, range, clock);
}

/** The day that holds a moment. */
export function readDay(written: string, clock: Clock): Period {
  const day = readMoment(written, clock).text.slice(0, 10);
  return between(day, day, clock);
}

function between(first: string, last: string, clock: Clock): Period {
  const [start, end] = [readMoment(first, clock), readMoment(last, clock)];
  const isReversed = start.utc && end.utc ? start.utc > end.utc : start.text > end.text;
  if (isReversed && !isWholeDay(last, clock, start))
    throw new UserError(`The range from ${first} to ${last} ends before it starts.`, {
      code: 'semantic-query',
      fix: 'Swap the two.',
    });
  const time = parseTime(last, clock.wallNow);
  if (isWholeDay(last, clock, end)) return { start, end: momentAt(time + DAY_MS), includesEnd: false };
  // Clients write the end of a day to the second or the millisecond, and mean its last microseconds too.
  if (!/23:59:59(\.9+)?(?![\d.])/.test(last)) return { start, end, includesEnd: true };
  const next = Math.floor(time / 1000) * 1000 + 1000;
  return { start, end: end.utc ? instantAt(next, clock) : momentAt(next), includesEnd: false };
}

/** Whether `written` names a day and no time, and `moment` is on that day. */
function isWholeDay(written: string, { wallNow }: Clock, moment: Moment): boolean {
  const time = parseTime(written, wallNow);
  const isDay = parseEnd(written, wallNow) > time || /day|tomorrow|week|month|year/i.test(written);
  return isDay && moment.text.startsWith(momentAt(time).text.slice(0, 10));
}

/** `length` whole units, the first of which is `from` units after the current one. */
function units({ wallNow }: Clock, unit: string, from: number, length: number): Period {
  const startOf = (offset: number): Moment => {
    const [ms, months = 1] = [FIXED_MS[unit], MONTHS[unit]];
    if (ms) return momentAt(A_MONDAY + (Math.floor((wallNow - A_MONDAY) / ms) + offset) * ms);
    const today = new Date(wallNow);
    const month = (Math.floor(today.getUTCMonth() / months) + offset) * months;
    return momentAt(Date.UTC(today.getUTCFullYear(), month));
  };
  return { start: startOf(from), end: startOf(from + length), includesEnd: false };
}

export function momentAt(time: number, finer: string = ''): Moment {
  const [whole = '', milliseconds] = new Date(time)
    .toISOString()
    .replace(/^\+0*|Z/g, '')
    .replace('T', ' ')
    .split('.');
  const fraction = `${milliseconds}${finer}`.replace(/0+$/, '');
  return { text: fraction ? `${whole}.${fraction}` : whole };
}
