import { quoteString } from '../../core/sql/quote.ts';
import { count } from '../../core/words.ts';
import {
  type CustomGranularity,
  FINER_THAN_A_DAY,
  findNamed,
  type Metric,
  type RollingWindow,
} from '../layer.ts';
import { MAX_LIMIT } from '../query.ts';
import type { Bounds } from './bounds.ts';
import { condition } from './conditions.ts';
import { columnSql, printFilter, type RowSql, type View } from './filters.ts';
import { type Found, lookUp } from './lookup.ts';
import { type Question, type Range, type RowQuestion, rowQuestion, viewOf } from './question.ts';
import { refusal, type Timeline, timelineOf } from './timeline.ts';
import { asTimestamp, bucket, wallClock } from './times.ts';

// Windows are measured on the clock of the query's zone, as periods are. Rows are first put into slices of time
// that no window's edge cuts, so that only slices, and not rows, are compared with every window.

export const TOO_MANY_PERIODS = `A rolling window is computed for at most ${count(MAX_LIMIT, 'period')}`;

/** Trino's limit on the length of a sequence. */
const BLOCK = 10_000;
const SLICE_SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 } as const;

/** How a part's rows count towards several periods. */
export interface Series {
  /** Which of the part's keys is the slice, in whose place the result has the period. */
  readonly position: number;
  /** The slice of a row, for the measures of any metric. */
  sliceFor(metric: Metric | undefined): RowSql;
  /** A query with each `period` and `slice` of its window, given a relation with the `slice`s that have rows. */
  periods(slices: string): string;
}

export function windowedRows(
  question: Question,
  window: RollingWindow,
  metric: Metric | undefined,
  compared: Range | undefined,
): RowQuestion & { readonly series?: Series } {
  if (window.incomplete)
    throw refusal('was applied by an older ldk, which left out its length', 'Run `ldk plan`.');
  const timeline = timelineOf(question, metric, compared);
  const { time, position, rest } = timeline;
  const view = viewOf(question, metric);
  const rows = rowQuestion(rest, metric, timeline.compared);
  const reach = position < 0 ? onlyWindow(window, timeline) : allWindows(window, timeline);
  const wall = time && wallTime(time, view);
  const within = wall
    ? inside(wall.sql, reach).map((sql) => ({ sql, type: 'boolean', columns: wall.columns }))
    : [];
  const conditions = [...rows.conditions, ...within];
  if (!time || position < 0) return { keys: rows.keys, conditions };
  const unit = sliceUnit(window, timeline, time);
  const sliceFor = (each: Metric | undefined): RowSql => {
    const { sql, ...others } = wallTime(time, viewOf(question, each));
    return { ...others, sql: unit ? `date_trunc('${unit}', ${sql})` : sql };
  };
  const { type } = rows.keys[position] as RowSql;
  const periods = (slices: string): string =>
    periodsQuery({ ...timeline, time }, window, view, { slices, type });
  return {
    keys: rows.keys.with(position, { ...sliceFor(metric), type }),
    conditions,
    series: { position, sliceFor, periods },
  };
}

function wallTime(time: Found<'dimension'>, view: View): RowSql {
  const column = columnSql(time, view);
  return { ...asTimestamp(wallClock(column, view.clock.zone)), columns: column.columns };
}

/** SQL for the edges of a window. It has none where it is unbounded. */
interface Edges {
  readonly start?: string | undefined;
  readonly end?: string | undefined;
}

function edgesAt({ trailing, leading }: RollingWindow, anchor: string | undefined): Edges {
  const moved = (side: typeof trailing, sign: number): string | undefined => {
    if (side === 'unbounded' || anchor === undefined) return undefined;
    return side.amount === 0 ? anchor : `date_add('${side.unit}', ${sign * side.amount}, ${anchor})`;
  };
  return { start: moved(trailing, -1), end: moved(leading, 1) };
}

function inside(time: string, { start, end }: Edges): string[] {
  return [...(start ? [`${time} >= ${start}`] : []), ...(end ? [`${time} < ${end}`] : [])];
}

function literal(text: string | undefined): string | undefined {
  return text && `TIMESTAMP '${text}'`;
}

/** With no periods, the range is the period. A running total at the end of time is the total. */
function onlyWindow(window: RollingWindow, { from, until }: Bounds): Edges {
  const [anchor, side] = window.offset === 'end' ? [until, window.trailing] : [from, window.leading];
  if (anchor !== undefined || side === 'unbounded') return edgesAt(window, literal(anchor));
  const fix = `Group by a time with a granularity, or give a range that has ${window.offset === 'end' ? 'an end' : 'a start'}.`;
  throw refusal('needs a time to count from', fix);
}

/** What the windows of all the periods lie within. Months differ in length, so a day is added on each side. */
function allWindows(window: RollingWindow, { from, until }: Bounds): Edges {
  const widened = (edge: string | undefined, days: number): string | undefined =>
    edge && `date_add('day', ${days}, ${edge})`;
  const [first, last] = [edgesAt(window, literal(from)), edgesAt(window, literal(until))];
  return { start: widened(first.start, -1), end: widened(last.end, 1) };
}

function stepOf({ member, granularity = '' }: Found<'dimension'>): Pick<
  CustomGranularity,
  'length' | 'shiftSeconds'
> & {
  readonly unit: string;
} {
  return findNamed(member.granularities, granularity) ?? { unit: granularity, length: 1, shiftSeconds: 0 };
}

/** The longest that no edge cuts. None, if a bound has a fraction of a second. */
function sliceUnit(
  { trailing, leading }: RollingWindow,
  { from, until }: Bounds,
  time: Found<'dimension'>,
): string | undefined {
  const step = stepOf(time);
  const bounds = [from, until].filter((text) => text !== undefined);
  if (bounds.some((text) => text.includes('.'))) return undefined;
  const units = [step, trailing, leading].flatMap((each) => (each === 'unbounded' ? [] : [each.unit]));
  const seconds = [
    step.shiftSeconds,
    ...units.map((unit) => SLICE_SECONDS[unit as keyof typeof SLICE_SECONDS] ?? SLICE_SECONDS.day),
    ...bounds.map((text) => Date.parse(`${text.replace(' ', 'T')}Z`) / 1000),
  ];
  return Object.entries(SLICE_SECONDS).find(([, length]) =>
    seconds.every((each) => each % length === 0),
  )?.[0];
}

/** The periods run through the range, or from the first row to the last. One that the range cuts ends with it. */
function periodsQuery(
  { time, periodFilters, ...bounds }: Timeline & { readonly time: Found<'dimension'> },
  window: RollingWindow,
  { layer, clock }: View,
  { slices, type }: { readonly slices: string; readonly type: string },
): string {
  const [from, until] = [literal(bounds.from), literal(bounds.until)];
  const { unit, length, shiftSeconds } = stepOf(time);
  const shifted = (sql: string, seconds: number): string =>
    seconds === 0 ? sql : `date_add('second', ${seconds}, ${sql})`;
  const periodOf = (sql: string, granularity: string | undefined): string =>
    bucket({ sql, type: 'timestamp(12)' }, time.member, granularity ?? 'day', 'UTC').sql;
  const origin = (sql: string): string =>
    shifted(`CAST(${periodOf(sql, time.granularity)} AS timestamp(6))`, -shiftSeconds);
  const nth = (n: string): string => shifted(`date_add('${unit}', ${n} * ${length}, earliest)`, shiftSeconds);
  const [start, end] = [
    from ? `greatest(start, ${from})` : 'start',
    until ? `least(finish, ${until})` : 'finish',
  ];
  const tests = [
    `${start} < ${end}`,
    ...(FINER_THAN_A_DAY.includes(unit) && clock.zone !== 'UTC' ? [isOnTheClock(clock.zone)] : []),
    ...periodFilters.map((filter) =>
      printFilter(filter, (leaf) => {
        const sql = periodOf('start', lookUp(layer, leaf.member, 'dimension').granularity);
        return condition({ sql, type: 'timestamp(12)', isWallClock: true }, leaf, clock);
      }),
    ),
    ...inside('slice', edgesAt(window, window.offset === 'end' ? end : start)),
  ];
  const steps = `greatest(date_diff('${unit}', earliest, latest) / ${length}, 0)`;
  const tooMany = `fail(${quoteString(`${TOO_MANY_PERIODS}.`)})`;
  return [
    `  SELECT CAST(start AS ${type}) AS period, slice FROM (`,
    `    SELECT ${nth(`(block * ${BLOCK} + item)`)} AS start, ${nth(`(block * ${BLOCK} + item + 1)`)} AS finish FROM (`,
    `      SELECT earliest, IF(${steps} > ${MAX_LIMIT}, ${tooMany}, ${steps}) AS steps FROM (`,
    `        SELECT ${origin(from ?? 'lowest')} AS earliest, ${origin(until ?? 'highest')} AS latest`,
    `        FROM ${from && until ? '(VALUES 1)' : `(SELECT min(slice) AS lowest, max(slice) AS highest FROM ${slices})`}))`,
    `    CROSS JOIN UNNEST(sequence(0, steps / ${BLOCK})) AS blocks (block)`,
    `    CROSS JOIN UNNEST(sequence(0, least(steps - block * ${BLOCK}, ${BLOCK - 1}))) AS items (item))`,
    `  CROSS JOIN ${slices}`,
    `  WHERE slice IS NOT NULL AND ${tests.join('\n    AND ')}`,
  ].join('\n');
}

/** When the clocks go forward, they skip some periods. */
function isOnTheClock(zone: string): string {
  const exists = (time: string): string =>
    `CAST(with_timezone(${time}, ${quoteString(zone)}) AS timestamp(6)) = ${time}`;
  return `(${exists('start')} OR ${exists("date_add('second', -1, finish)")})`;
}
