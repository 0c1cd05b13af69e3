import { UserError } from '../../core/errors.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { didYouMean } from '../../core/words.ts';
import {
  type CustomGranularity,
  type Dimension,
  FINER_THAN_A_DAY,
  findNamed,
  GRANULARITIES,
  granularityNames,
} from '../layer.ts';
import { type Moment, momentAt, type Period } from './moments.ts';

// A timestamp without a zone is taken to be in UTC. A date is the same day in every zone.

export interface Typed {
  readonly sql: string;
  readonly type: string;
  /** Whether it is already what a clock shows in the query's zone, as the start of a period is. */
  readonly isWallClock?: boolean;
}

/** The same instant, shown in `zone`. */
export function inZone({ sql, type }: Typed, zone: string): Typed {
  if (!type.startsWith('timestamp') || (zone === 'UTC' && !isZoned(type))) return { sql, type };
  const instant = isZoned(type) ? sql : `with_timezone(${sql}, 'UTC')`;
  return {
    sql: `at_timezone(${instant}, ${quoteString(zone)})`,
    type: `${withoutZone(type)} with time zone`,
  };
}

/** The start of the period that holds the value, as wall-clock time in `zone`. Weeks start on Monday. */
export function bucket(value: Typed, dimension: Dimension, granularity: string, zone: string): Typed {
  const wall = wallClock(value, zone);
  const custom = findNamed(dimension.granularities, granularity);
  if (custom) return customBucket(wall, custom);
  const unit = GRANULARITIES.find((each) => each === granularity.toLowerCase());
  if (unit) {
    const { sql, type } = FINER_THAN_A_DAY.includes(unit) ? asTimestamp(wall) : wall;
    return { sql: `date_trunc('${unit}', ${sql})`, type };
  }
  const known = granularityNames(dimension);
  throw new UserError(`${granularity} is not a granularity of ${dimension.name}.`, {
    code: 'semantic-query',
    fix: `${didYouMean(granularity, known)}Use one of: ${known.join(', ')}.`,
  });
}

function customBucket(wall: Typed, { unit, length, origin, shiftSeconds }: CustomGranularity): Typed {
  const { sql, type } = asTimestamp(wall);
  const shifted = (time: string, seconds: number): string =>
    seconds === 0 ? time : `date_add('second', ${seconds}, ${time})`;
  const start = `TIMESTAMP '${momentAt(origin).text}'`;
  const elapsed = `date_diff('${unit}', ${start}, date_trunc('${unit}', ${shifted(sql, -shiftSeconds)}))`;
  const whole = `date_add('${unit}', CAST(floor(${elapsed} / ${length}e0) AS bigint) * ${length}, ${start})`;
  const staysDate = wall.type === 'date' && !FINER_THAN_A_DAY.includes(unit) && shiftSeconds % 86_400 === 0;
  const result = staysDate ? 'date' : type;
  return { sql: `CAST(${shifted(whole, shiftSeconds)} AS ${result})`, type: result };
}

/** Whether each period of `coarse` is made of whole periods of `fine`. Both are standard granularities. */
export function divides(fine: string, coarse: string): boolean {
  const [inner = -1, outer = -1] = [fine, coarse].map((unit) =>
    (GRANULARITIES as readonly string[]).indexOf(unit),
  );
  return inner >= 0 && (fine === 'week' ? coarse === 'week' : inner <= outer);
}

/** Where it can, it leaves the column bare, so that Trino can skip partitions. */
export function compareTime(value: Typed, operator: string, { text, utc }: Moment, zone: string): string {
  if (value.type === 'date' && text.endsWith(' 00:00:00'))
    return `${value.sql} ${operator} DATE '${text.slice(0, -9)}'`;
  if (value.type === 'date' || value.isWallClock) return `${value.sql} ${operator} TIMESTAMP '${text}'`;
  if (!utc && zone !== 'UTC') return `${wallClock(value, zone).sql} ${operator} TIMESTAMP '${text}'`;
  return `${value.sql} ${operator} TIMESTAMP '${utc ?? text}${isZoned(value.type) ? ' UTC' : ''}'`;
}

export function withinPeriod(value: Typed, { start, end, includesEnd }: Period, zone: string): string {
  return `${compareTime(value, '>=', start, zone)} AND ${compareTime(value, includesEnd ? '<=' : '<', end, zone)}`;
}

/** What Trino widens these types to. Only dates and timestamps may differ among them. */
export function commonType(types: readonly string[]): string {
  const timestamps = types.filter((type) => type.startsWith('timestamp'));
  if (timestamps.length === 0) return types[0] ?? '';
  const precision = Math.max(...timestamps.map((type) => Number(/\d+/.exec(type)?.[0] ?? 3)));
  return `timestamp(${precision})${timestamps.some(isZoned) ? ' with time zone' : ''}`;
}

export function wallClock(value: Typed, zone: string): Typed {
  const { sql, type } = inZone(value, zone);
  return isZoned(type) ? { sql: `CAST(${sql} AS ${withoutZone(type)})`, type: withoutZone(type) } : value;
}

export function asTimestamp(value: Typed): Typed {
  return value.type === 'date' ? { sql: `CAST(${value.sql} AS timestamp(6))`, type: 'timestamp(6)' } : value;
}

function isZoned(type: string): boolean {
  return type.endsWith(' with time zone');
}

function withoutZone(type: string): string {
  return type.replace(' with time zone', '');
}
