import { DAY_MS } from '../../core/time.ts';
import type { MemberFilter } from '../query.ts';
import { type Clock, momentAt, type Period, readDay, readMoment, readPeriod } from './moments.ts';
import type { Typed } from './times.ts';

/** Wall-clock times, as in a `Moment`. The first is included, and the second is not. */
export interface Bounds {
  readonly from?: string | undefined;
  readonly until?: string | undefined;
}

/** How the start of each period is written. */
const STARTS: Readonly<Record<string, RegExp>> = {
  second: /:\d\d$/,
  minute: /:00$/,
  hour: /:00:00$/,
  day: / 00:00:00$/,
  week: / 00:00:00$/,
  month: /-01 00:00:00$/,
  quarter: /-(01|04|07|10)-01 00:00:00$/,
  year: /-01-01 00:00:00$/,
};

/** Whether each period of a standard granularity is all inside the bounds, or all outside. */
export function cutsNoPeriod({ from, until }: Bounds, granularity: string): boolean {
  const startsOne = (text: string): boolean =>
    (STARTS[granularity]?.test(text) ?? false) &&
    (granularity !== 'week' || new Date(text.slice(0, 10)).getUTCDay() === 1);
  return [from, until].every((text) => text === undefined || startsOne(text));
}

/** None, if what passes is not one stretch of time. */
export function filterBounds({ operator, values = [] }: MemberFilter, clock: Clock): Bounds | undefined {
  if (operator === 'set') return {};
  const [first, last] = values;
  if (typeof first !== 'string' || last === null) return undefined;
  const moment = (): string => readMoment(first, clock).text;
  const period = (): Bounds => periodBounds(readPeriod(last === undefined ? first : [first, last], clock));
  switch (operator) {
    case 'equals':
    case 'in':
      return last === undefined ? { from: moment(), until: justAfter(moment()) } : undefined;
    case 'gte':
      return { from: moment() };
    case 'gt':
      return { from: justAfter(moment()) };
    case 'lt':
      return { until: moment() };
    case 'lte':
      return { until: justAfter(moment()) };
    case 'inDateRange':
      return period();
    case 'onTheDate':
      return periodBounds(readDay(first, clock));
    case 'afterOrOnDate':
      return { from: period().from };
    case 'afterDate':
      return { from: period().until };
    case 'beforeDate':
      return { until: period().from };
    case 'beforeOrOnDate':
      return { until: period().until };
    default:
      return undefined;
  }
}

export function periodBounds({ start, end, includesEnd }: Period): Bounds {
  return { from: start.text, until: includesEnd ? justAfter(end.text) : end.text };
}

/** Trino's times have at most twelve digits of a second. */
function justAfter(text: string): string {
  const [whole, fraction = ''] = text.split('.');
  return `${whole}.${fraction.padEnd(11, '0').slice(0, 11)}1`;
}

/** A date passes or fails as its midnight does, so its bounds move up to whole days. */
export function narrowest(all: readonly Bounds[], { type }: Pick<Typed, 'type'>): Bounds {
  const sorted = (side: keyof Bounds): string[] =>
    all
      .flatMap((bounds) => bounds[side] ?? [])
      .map((text) =>
        type === 'date' && !text.endsWith(' 00:00:00')
          ? momentAt(Date.parse(text.slice(0, 10)) + DAY_MS).text
          : text,
      )
      .sort();
  return { from: sorted('from').at(-1), until: sorted('until')[0] };
}
