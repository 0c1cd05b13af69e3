import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { type Place, UserError } from '../errors.ts';
import type { IntervalUnit, Schedule } from './model.ts';
import { DAY_MS } from './time.ts';

type Cron = Pick<Schedule, 'cron' | 'cronTimeZone'>;

/** Parsing and stepping are slow, and a project's models ask the same few questions. */
interface Parsed {
  readonly expression: CronExpression;
  /** The ticks on either side of the time last asked about: `last <= time < next`. */
  around?: { readonly last: number; readonly next: number };
  shortestGapMs?: number;
}

const MINUTE_MS = 60_000;

/** The shortest that each unit can be, longest unit first. */
export const UNIT_LENGTHS_MS: Readonly<Record<IntervalUnit, number>> = {
  year: 365 * DAY_MS,
  month: 28 * DAY_MS,
  day: DAY_MS,
  hour: 60 * MINUTE_MS,
  half_hour: 30 * MINUTE_MS,
  quarter_hour: 15 * MINUTE_MS,
  five_minute: 5 * MINUTE_MS,
};

const ALIASES = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const SAMPLED_TICKS = 12;
const parsedCrons = new Map<string, Parsed>();

/** The latest tick at or before `at`. */
export function lastTick(schedule: Cron, at: number): number {
  return ticksAround(schedule, at).last;
}

/** The first tick later than `after`. */
export function nextTick(schedule: Cron, after: number): number {
  return ticksAround(schedule, after).next;
}

/** Such as `@daily`, which looks like a macro. */
export function isCronAlias(text: string): boolean {
  return ALIASES.has(text.toLowerCase());
}

/** The longest unit that fits between two ticks. Throws for a cron that is not valid. */
export function unitOfCron(cron: string, place: Place): IntervalUnit {
  const gap = shortestGapMs(cron, place);
  const unit = (Object.keys(UNIT_LENGTHS_MS) as IntervalUnit[]).find((name) => UNIT_LENGTHS_MS[name] <= gap);
  if (unit) return unit;
  throw new UserError(`The cron '${cron}' ticks more often than every five minutes.`, {
    place,
    fix: "Use '*/5 * * * *' or a slower one.",
  });
}

/** Throws for a cron that is not valid. */
export function shortestGapMs(cron: string, place: Place): number {
  try {
    const parsed = parse({ cron, cronTimeZone: 'UTC' });
    if (parsed.shortestGapMs === undefined) {
      parsed.expression.reset(new Date(0));
      const ticks = Array.from({ length: SAMPLED_TICKS }, () => parsed.expression.next().getTime());
      parsed.shortestGapMs = Math.min(...ticks.slice(1).map((tick, index) => tick - (ticks[index] ?? 0)));
    }
    return parsed.shortestGapMs;
  } catch (cause) {
    throw new UserError(`'${cron}' is not a valid cron: ${(cause as Error).message}.`, {
      place,
      fix: `Give five fields, such as '30 6 * * *', or one of ${[...ALIASES.keys()].join(', ')}.`,
    });
  }
}

function ticksAround(schedule: Cron, time: number): NonNullable<Parsed['around']> {
  const parsed = parse(schedule);
  if (parsed.around && parsed.around.last <= time && time < parsed.around.next) return parsed.around;
  const second = Math.floor(time / 1000) * 1000;
  parsed.expression.reset(new Date(second + 1000));
  const last = parsed.expression.prev().getTime();
  parsed.expression.reset(new Date(second));
  parsed.around = { last, next: parsed.expression.next().getTime() };
  return parsed.around;
}

function parse({ cron, cronTimeZone }: Cron): Parsed {
  const key = `${cronTimeZone} ${cron}`;
  const known = parsedCrons.get(key);
  if (known) return known;
  const fields = ALIASES.get(cron.trim().toLowerCase()) ?? cron.trim();
  // The library pads missing fields, and reads H as a random value.
  if (fields.split(/\s+/).length !== 5) throw new Error('it does not have five fields');
  if (/\bH\b/i.test(fields)) throw new Error('H names no fixed time');
  const parsed = { expression: CronExpressionParser.parse(fields, { tz: cronTimeZone }) };
  parsedCrons.set(key, parsed);
  return parsed;
}
