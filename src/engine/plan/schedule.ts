import { lastTick } from '../../project/cron.ts';
import type { Model, Schedule } from '../../project/model.ts';
import { parseEnd, parseTime } from '../../project/time.ts';
import type { Interval } from '../../sql/macro-context.ts';
import type { Load } from '../../state/records.ts';
import { isIncremental, isMaterialized, isScd } from '../kinds/traits.ts';
import { ALL_TIME, addUnits, clip, floorTo, splitEvery, subtract, union, widen } from './intervals.ts';

export interface Clock {
  readonly executionTime: number;
  /** Load up to the execution time itself, not to the last cron tick. */
  readonly ignoreCron: boolean;
  /** From `--start` and `--end`. */
  readonly range: Interval;
}

export interface LoadTarget {
  readonly model: Model;
  readonly loaded: readonly Interval[];
  /** Where its table, or the one that it replaces, began: the start of a model that declares none. */
  readonly firstLoaded?: number | undefined;
  /** Nothing from this time on is loaded. */
  readonly limit: number;
  /** Where a restatement begins. Earlier rows stay as they are, whatever the lookback. */
  readonly restatedFrom?: number | undefined;
  /** What to load even though it is not missing. A kind with no window is simply evaluated. */
  readonly redo?: 'latest' | 'all' | undefined;
}

/** What a model's readers need to know of it. */
interface Outlook {
  readonly start: number;
  /** Time that is due and will still be missing. A reader that loaded it would record missing rows as done. */
  readonly gaps: readonly Interval[];
}

/** The loads of each model, by key. Parents come before their children in `targets`. */
export function scheduleLoads(targets: readonly LoadTarget[], clock: Clock): Map<string, Load[]> {
  const outlooks = new Map<string, Outlook>();
  const loads = new Map<string, Load[]>();
  for (const target of targets) {
    const { key, kind, reads, schedule } = target.model;
    const parents = reads.flatMap((parent) => outlooks.get(parent) ?? []);
    const span = { start: startOf(target, parents, clock), end: dueUntil(schedule, clock) };
    const blocked = union(parents.flatMap(({ gaps }) => gaps));
    const due = missingFrom(span, target);
    const possible = subtract(
      due,
      blocked.map((gap) => widen(gap, schedule.unit)),
    );
    const wanted = clip(clip(possible, widen(clock.range, schedule.unit)), {
      ...ALL_TIME,
      end: target.limit,
    });
    const own = isIncremental(kind)
      ? windowedLoads(target, span, wanted, clock)
      : wholeLoad(target, possible, wanted);
    const filled = own.flatMap(({ window, covers }) => (window ? [window] : covers));
    loads.set(key, own);
    outlooks.set(key, { start: span.start, gaps: isMaterialized(kind) ? subtract(due, filled) : blocked });
  }
  return loads;
}

function startOf(
  { model, loaded, firstLoaded }: LoadTarget,
  parents: readonly Outlook[],
  clock: Clock,
): number {
  const { schedule, kind } = model;
  const inherited = Math.min(...parents.map(({ start }) => start));
  const asked = Number.isFinite(clock.range.start) ? clock.range.start : Infinity;
  const remembered = Math.min(inherited, asked, loaded[0]?.start ?? Infinity, firstLoaded ?? Infinity);
  const declared = schedule.start === undefined ? undefined : parseTime(schedule.start, clock.executionTime);
  const start = declared ?? (Number.isFinite(remembered) ? remembered : onePeriodBack(schedule, clock));
  // A whole evaluation reads all that its parents hold, so it falls due again when they gain earlier rows.
  return floorTo(isIncremental(kind) ? start : Math.min(start, inherited), schedule.unit);
}

function onePeriodBack(schedule: Schedule, { executionTime }: Clock): number {
  return lastTick(schedule, lastTick(schedule, executionTime) - 1);
}

function dueUntil(schedule: Schedule, { executionTime, ignoreCron }: Clock): number {
  const tick = ignoreCron ? executionTime : lastTick(schedule, executionTime);
  const end = Math.min(tick, schedule.end === undefined ? Infinity : parseEnd(schedule.end, executionTime));
  return schedule.allowPartials ? end : floorTo(end, schedule.unit);
}

function missingFrom(span: Interval, { model: { kind }, loaded }: LoadTarget): Interval[] {
  if (kind.name === 'SEED') return [];
  // An earlier window would record old values as the newest version.
  if (isScd(kind)) return clip([span], { ...ALL_TIME, start: loaded.at(-1)?.end ?? ALL_TIME.start });
  return subtract([span], loaded);
}

function wholeLoad({ model, redo }: LoadTarget, possible: Interval[], wanted: Interval[]): Load[] {
  if (model.kind.name === 'EMBEDDED' || (!redo && wanted.length === 0)) return [];
  return [{ covers: possible.map((interval) => wholeUnits(interval, model.schedule)) }];
}

function windowedLoads(
  target: LoadTarget,
  span: Interval,
  wanted: readonly Interval[],
  clock: Clock,
): Load[] {
  const { kind, schedule } = target.model;
  if (!isIncremental(kind)) return [];
  const { unit } = schedule;
  const earliest = target.restatedFrom ?? widen(clock.range, unit).start;
  const lookedBack = wanted.map(({ start, end }) => ({
    start: Math.max(addUnits(start, -kind.lookback, unit), Math.min(start, earliest)),
    end,
  }));
  const windows = clip([...lookedBack, ...repeated(target, wanted)], span);
  return windows
    .flatMap((window) => (kind.batchSize ? splitEvery(window, kind.batchSize, unit) : [window]))
    .map((window) => ({ window, covers: [wholeUnits(window, schedule)] }));
}

function repeated(
  { model: { kind, schedule }, loaded, redo }: LoadTarget,
  wanted: readonly Interval[],
): Interval[] {
  const end = loaded.at(-1)?.end;
  if (end === undefined) return [];
  if (redo === 'all') return [...loaded];
  const latest = redo ? [{ start: addUnits(floorTo(end, schedule.unit), -1, schedule.unit), end }] : [];
  // The last write of a key wins, so the windows after a gap must be written after it again.
  const lastWriteWins = kind.name === 'INCREMENTAL_BY_UNIQUE_KEY' && !kind.whenMatched;
  return [...latest, ...(lastWriteWins && wanted[0] ? clip(loaded, { start: wanted[0].start, end }) : [])];
}

/** A partial unit is loaded but not recorded, so the next run loads it again. */
function wholeUnits({ start, end }: Interval, { unit }: Schedule): Interval {
  return { start, end: floorTo(end, unit) };
}
