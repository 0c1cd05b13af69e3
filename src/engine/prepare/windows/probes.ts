import type { Interval } from '../../../core/sql/macro-context.ts';
import type { IntervalUnit } from '../../../project/models/model.ts';
import { addUnits, floorTo } from '../../plan/intervals.ts';
import { DAY_MS } from './trial.ts';

/** How a value holds a time. Times are in microseconds here. */
export interface Encoding {
  readonly type: string;
  /** The shortest time that it tells apart. */
  readonly step: number;
  /** Of the time macros that go with it. */
  readonly suffix: string | undefined;
  readonly text: (time: number) => string;
}

export const DAY = DAY_MS * 1000;
const SECOND = 1_000_000;
/** Days, and units, to each side of a batch's bounds. */
const REACH = 35;
const TIME_TEXT = /^\d{4}([-/]?)\d\d\1\d\d(?:([ T])\d\d:\d\d:\d\d(?:\.(\d{1,6})\d*)?(Z|\+00:00| UTC)?)?$/;

export function encodingOfType(type: string): Encoding | undefined {
  if (type === 'date')
    return { type, step: DAY, suffix: 'date', text: (time) => timeText(time).slice(0, 10) };
  const [, digits, zone] = /^timestamp\((\d+)\)( with time zone)?$/.exec(type) ?? [];
  if (digits === undefined) return undefined;
  return {
    type,
    step: stepOf(Number(digits)),
    suffix: 'dt',
    text: (time) => timeText(time) + (zone ? ' UTC' : ''),
  };
}

/** For text or a number, whose form only an example can show. */
export function encodingLike(example: string, type: string): Encoding | undefined {
  if (!isText(type)) {
    if (/^\d{13}$/.test(example))
      return { type, step: 1000, suffix: 'millis', text: (time) => String(time / 1000) };
    const isSeconds = /^1\d{9}(?:\.\d+)?$/.test(example);
    return isSeconds
      ? { type, step: SECOND, suffix: 'epoch', text: (time) => String(time / SECOND) }
      : undefined;
  }
  const [isTime, dash = '', space, fraction = '', zone = ''] = TIME_TEXT.exec(example) ?? [];
  if (!isTime) return undefined;
  const text = (time: number): string => {
    const [day = '', clock = ''] = timeText(time).split(' ');
    const rest = space ? space + clock.slice(0, fraction ? 9 + fraction.length : 8) + zone : '';
    return day.replaceAll('-', dash) + rest;
  };
  const suffix = dash !== '-' ? undefined : space ? 'ts' : 'ds';
  return { type: 'varchar', step: space ? stepOf(fraction.length) : DAY, suffix, text };
}

export function isText(type: string): boolean {
  return type.startsWith('varchar');
}

/** The times at which a filter can go wrong: the first, middle and last of each day and unit near a bound. */
export function probeTimes(batches: readonly Interval[], unit: IntervalUnit, step: number): number[] {
  const times = new Set<number>();
  for (const bound of batches.flatMap(({ start, end }) => [start, end])) {
    for (let offset = -REACH; offset <= REACH; offset++) {
      const day = (floorTo(bound, 'day') + offset * DAY_MS) * 1000;
      const starts = ['month', 'year'].includes(unit) ? [day] : [day, addUnits(bound, offset, unit) * 1000];
      for (const time of [day + DAY / 2, ...starts.flatMap((start) => [start - step, start, start + step])])
        times.add(time - (time % step));
    }
  }
  return [...times].sort((a, b) => a - b);
}

function stepOf(digits: number): number {
  return 10 ** Math.max(0, 6 - digits);
}

function timeText(time: number): string {
  const seconds = new Date(Math.floor(time / 1000)).toISOString().slice(0, 19).replace('T', ' ');
  return `${seconds}.${String(time % SECOND).padStart(6, '0')}`;
}
