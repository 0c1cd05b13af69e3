const MAX_LINES = 8;
const MAX_BARS = 24;

/** One row of an answer, as exact text. `null` is SQL's NULL. */
export interface Reading {
  /** Absent unless the question has a grain. */
  readonly period?: string | null | undefined;
  /** Absent unless the question is split. */
  readonly group?: string | null | undefined;
  readonly value: string | null;
}

/** `y` is rounded to a double, which is enough for a position. `exact` is what gets shown. */
export interface Mark {
  readonly x: number;
  readonly y: number;
  readonly label: string;
  readonly exact: string;
  /** Whether no line reaches it, so that only its point can show it. */
  readonly isAlone?: boolean;
}

export interface Plot {
  readonly type: 'line' | 'bar';
  readonly series: readonly { readonly name: string; readonly marks: readonly Mark[] }[];
  /** A line breaks between marks that are further apart. */
  readonly longestStep?: number;
  /** What it leaves out, if anything. */
  readonly note?: string | undefined;
}

/** A line for each of the largest groups, broken where a period has no value. A row with no period has no place on the axis. */
export function linesOf(readings: readonly Reading[], title: string, periodMs: number): Plot {
  // Months differ in length, but one is always shorter than this and two are longer.
  const longestStep = 1.5 * periodMs;
  const groups = new Map<Reading['group'], Mark[]>();
  for (const { period, group, value } of readings) {
    if (!period || !isFiniteNumber(value)) continue;
    const marks = groups.get(group) ?? [];
    groups.set(group, marks);
    marks.push({ x: wallClock(period), y: Number(value), label: period, exact: value });
  }
  const size = (marks: readonly Mark[]): number => marks.reduce((sum, { y }) => sum + Math.abs(y), 0);
  const series = [...groups]
    .sort(([, a], [, b]) => size(b) - size(a))
    .slice(0, MAX_LINES)
    .map(([group, marks]) => ({
      name: group === undefined ? title : (group ?? 'NULL'),
      marks: marks
        .sort((a, b) => a.x - b.x)
        .map((mark, index) => ({
          ...mark,
          isAlone: ![marks[index - 1], marks[index + 1]].some(
            (next) => next && Math.abs(next.x - mark.x) <= longestStep,
          ),
        })),
    }));
  return { type: 'line', series, longestStep, note: leftOut(series.length, groups.size) };
}

/** `readings` come largest first. */
export function barsOf(readings: readonly Reading[], title: string): Plot {
  const all = readings.flatMap(({ group, value }) =>
    isFiniteNumber(value) ? [{ y: Number(value), label: group ?? 'NULL', exact: value }] : [],
  );
  const marks = all.slice(0, MAX_BARS).map((mark, x) => ({ ...mark, x }));
  return {
    type: 'bar',
    series: all.length > 0 ? [{ name: title, marks }] : [],
    note: leftOut(marks.length, all.length),
  };
}

/** Drops what a grain of this size never sets, such as the time of day of a month. */
export function periodText(period: string): string {
  return period
    .replace(/ UTC$/, '')
    .replace(/\.0+$/, '')
    .replace(/ 00:00:00$/, '');
}

function wallClock(period: string): number {
  const [day, time = '00:00:00'] = period.split(' ');
  return Date.parse(`${day}T${time}Z`);
}

function isFiniteNumber(value: string | null): value is string {
  return value !== null && Number.isFinite(Number(value));
}

function leftOut(drawn: number, all: number): string | undefined {
  return drawn < all
    ? `The chart has the ${drawn} largest of ${all.toLocaleString('en-US')} groups.`
    : undefined;
}
