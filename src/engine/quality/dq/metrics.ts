import type { Place } from '../../../core/errors.ts';
import { compare, fraction, fractionText, parseFraction } from '../../../core/fraction.ts';
import { type Sql, sql } from '../../../core/sql/fragment.ts';
import { countOf, type Probe } from '../probe.ts';
import {
  countWhere,
  exactMean,
  exactSum,
  repeatedKeys,
  rowCount,
  rowsOf,
  rowsWhere,
  type Subject,
  within,
} from '../subject.ts';
import type { Settings } from './settings.ts';
import { isInvalid, isMissing, VALIDITY_SETTINGS } from './validity.ts';

export interface Metric {
  /** Its arguments, as a message shows them. */
  readonly usage: string;
  /** The fewest and the most arguments. */
  readonly arity: readonly [number, number];
  readonly settings?: readonly string[];
  /** Whether it counts rows, and so can be judged as a percentage of them all. */
  readonly isShare?: boolean;
  /** Undefined when the arguments make no sense. */
  measure(call: MetricCall): Measurement | undefined;
}

interface MetricCall {
  readonly subject: Subject;
  /** The first of `args`. */
  readonly column: Sql;
  readonly args: readonly Sql[];
  readonly settings: Settings;
  readonly executionTime: number;
  readonly place: Place;
}

interface Measurement {
  readonly probe: Probe;
  readonly offenders?: Sql;
}

const ONE_COLUMN = { usage: '(column)', arity: [1, 1] } as const;

const missing = rowShare(isMissing);
const invalid = rowShare(isInvalid);

/** Counts the distinct values that occur more than once. A key with a NULL in it is no duplicate. */
const duplicate: Metric = {
  usage: '(column, …)',
  arity: [1, Number.POSITIVE_INFINITY],
  isShare: true,
  measure({ subject, args }) {
    const filters = [...subject.filters, ...args.map((column) => sql`${column} IS NOT NULL`)];
    const offenders = repeatedKeys({ ...subject, filters }, args);
    return { probe: countOf(offenders), offenders };
  },
};

/** Vulcan writes the rank as 95 and Soda as 0.95. The result is a value of the column, by nearest rank. */
const percentile: Metric = {
  usage: '(column, 95)',
  arity: [2, 2],
  measure({ subject, column, args }) {
    const rank = parseFraction(args[1]?.text ?? '');
    if (!rank || rank.numerator < 0n || compare(rank, fraction(100n)) > 0) return undefined;
    const share = compare(rank, fraction(1n)) > 0 ? fraction(rank.numerator, rank.denominator * 100n) : rank;
    const query = sql`SELECT min(value) FROM (
        SELECT value, cume_dist() OVER (ORDER BY value) AS share
        FROM (SELECT ${column} AS value FROM ${rowsOf(subject)}) WHERE value IS NOT NULL
      ) WHERE share >= DOUBLE '${fractionText(share, 12)}'`;
    return { probe: { query } };
  },
};

/** In seconds. */
const freshness: Metric = {
  ...ONE_COLUMN,
  measure({ subject, column, executionTime }) {
    const newest = sql`CAST(max(${within(subject, column)}) AS timestamp(3) with time zone)`;
    const now = `from_iso8601_timestamp('${new Date(executionTime).toISOString()}')`;
    return { probe: { aggregate: sql`date_diff('second', ${newest}, ${now})` } };
  },
};

export const METRICS: ReadonlyMap<string, Metric> = new Map(
  Object.entries({
    row_count: {
      usage: '',
      arity: [0, 0],
      measure: ({ subject }) => ({ probe: { aggregate: rowCount(subject) } }),
    },
    missing_count: missing,
    missing_percent: missing,
    invalid_count: invalid,
    invalid_percent: invalid,
    duplicate_count: duplicate,
    duplicate_percent: duplicate,
    avg: aggregate(exactMean),
    sum: aggregate(exactSum),
    min: aggregate((values) => sql`min(${values})`),
    max: aggregate((values) => sql`max(${values})`),
    stddev: aggregate((values) => sql`stddev(${values})`),
    variance: aggregate((values) => sql`variance(${values})`),
    count: aggregate((values) => sql`count(${values})`),
    distinct_count: aggregate((values) => sql`count(DISTINCT ${values})`),
    min_length: aggregate((values) => sql`min(length(${values}))`),
    max_length: aggregate((values) => sql`max(length(${values}))`),
    avg_length: aggregate((values) => sql`avg(length(${values}))`),
    percentile,
    freshness,
  } satisfies Record<string, Metric>),
);

/** Measures a ROW of the probe's own value and the count of rows. */
export function withRowCount(probe: Probe, subject: Subject): Probe {
  if ('aggregate' in probe) return { aggregate: sql`ROW(${probe.aggregate}, ${rowCount(subject)})` };
  return { query: sql`SELECT ROW((${probe.query}), (SELECT count(*) FROM ${rowsOf(subject)}))` };
}

function aggregate(of: (values: Sql) => Sql): Metric {
  return {
    ...ONE_COLUMN,
    measure: ({ subject, column }) => ({
      probe: { aggregate: of(within(subject, column.text === '*' ? '1' : column)) },
    }),
  };
}

function rowShare(offends: (column: Sql, settings: Settings, place: Place) => Sql): Metric {
  return {
    ...ONE_COLUMN,
    settings: VALIDITY_SETTINGS,
    isShare: true,
    measure({ subject, column, settings, place }) {
      const condition = offends(column, settings, place);
      return {
        probe: { aggregate: countWhere(subject, condition) },
        offenders: rowsWhere(subject, condition),
      };
    },
  };
}
