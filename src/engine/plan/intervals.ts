import type { Interval } from '../../core/sql/macro-context.ts';
import { UNIT_LENGTHS_MS } from '../../project/models/cron.ts';
import type { IntervalUnit } from '../../project/models/model.ts';
import type { TimeColumn } from '../../project/models/write/time-column.ts';

export const ALL_TIME: Interval = { start: Number.NEGATIVE_INFINITY, end: Number.POSITIVE_INFINITY };

/** Sorted, with no two touching and none empty: the form that every function here returns. */
export function union(intervals: readonly Interval[]): Interval[] {
  const merged: Interval[] = [];
  for (const next of intervals.filter(({ start, end }) => start < end).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || last.end < next.start) merged.push({ start: next.start, end: next.end });
    else merged[merged.length - 1] = { start: last.start, end: Math.max(last.end, next.end) };
  }
  return merged;
}

export function subtract(from: readonly Interval[], removed: readonly Interval[]): Interval[] {
  if (from.length === 0 || removed.length === 0) return union(from);
  const cuts = union(removed);
  const between = [...cuts, { start: ALL_TIME.end }].map(({ start }, index) => ({
    start: cuts[index - 1]?.end ?? ALL_TIME.start,
    end: start,
  }));
  return intersect(from, between);
}

export function intersect(some: readonly Interval[], others: readonly Interval[]): Interval[] {
  if (some.length === 0 || others.length === 0) return [];
  const [left, right] = [union(some), union(others)];
  const common: Interval[] = [];
  for (let [i, j] = [0, 0]; ; ) {
    const [a, b] = [left[i], right[j]];
    if (!a || !b) return union(common);
    common.push({ start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) });
    if (a.end < b.end) i += 1;
    else j += 1;
  }
}

export function clip(intervals: readonly Interval[], to: Interval): Interval[] {
  return intersect(intervals, [to]);
}

/** The whole units that `interval` touches. */
export function widen({ start, end }: Interval, unit: IntervalUnit): Interval {
  const lastBoundary = floorTo(end, unit);
  return { start: floorTo(start, unit), end: lastBoundary === end ? end : addUnits(lastBoundary, 1, unit) };
}

/** An hour's window on a DATE column would replace the whole day with one hour's rows. */
export function windowFor(column: TimeColumn | undefined, window: Interval): Interval {
  return column?.resolution ? widen(window, column.resolution) : window;
}

export function splitEvery(interval: Interval, units: number, unit: IntervalUnit): Interval[] {
  const pieces: Interval[] = [];
  for (let start = interval.start; start < interval.end; start = addUnits(start, units, unit)) {
    pieces.push({ start, end: Math.min(interval.end, addUnits(start, units, unit)) });
  }
  return pieces;
}

export function floorTo(time: number, unit: IntervalUnit): number {
  if (!Number.isFinite(time)) return time;
  const length = fixedLengthMs(unit);
  if (length) return Math.floor(time / length) * length;
  const date = new Date(floorTo(time, 'day'));
  return date.setUTCMonth(unit === 'year' ? 0 : date.getUTCMonth(), 1);
}

/** `boundary` is the start of a unit. */
export function addUnits(boundary: number, amount: number, unit: IntervalUnit): number {
  const length = fixedLengthMs(unit);
  if (length) return boundary + amount * length;
  const date = new Date(boundary);
  return date.setUTCMonth(date.getUTCMonth() + amount * (unit === 'year' ? 12 : 1));
}

function fixedLengthMs(unit: IntervalUnit): number | undefined {
  return unit === 'year' || unit === 'month' ? undefined : UNIT_LENGTHS_MS[unit];
}
