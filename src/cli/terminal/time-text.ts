import type { Interval } from '../../core/sql/macro-context.ts';
import { DAY_MS } from '../../core/time.ts';
import { union } from '../../engine/plan/intervals.ts';
import type { Load } from '../../engine/state/records.ts';

/** "2026-03-01 to 2026-03-31, 4 batches". Empty for loads that have no window. */
export function loadsText(loads: readonly Load[]): string {
  const spans = windowsOf(loads).map(spanText);
  return [
    ...spans,
    ...(loads.length > spans.length && spans.length > 0 ? [`${loads.length} batches`] : []),
  ].join(', ');
}

export function loadsJson(loads: readonly Load[]): { start: string; end: string }[] {
  return windowsOf(loads).map(({ start, end }) => ({
    start: new Date(start).toISOString(),
    end: new Date(end).toISOString(),
  }));
}

export function timeText(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

function windowsOf(loads: readonly Load[]): Interval[] {
  return union(loads.flatMap(({ window }) => window ?? []));
}

/** Whole days are named inclusively, as people count them. */
function spanText({ start, end }: Interval): string {
  if (start % DAY_MS !== 0 || end % DAY_MS !== 0) return `${timeText(start)} until ${timeText(end)}`;
  const [first, last] = [start, end - 1].map((time) => new Date(time).toISOString().slice(0, 10));
  return first === last ? `${first}` : `${first} to ${last}`;
}
