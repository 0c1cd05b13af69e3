import type { Interval } from '../../core/sql/macro-context.ts';
import { parseEnd, parseTime } from '../../core/time.ts';
import { lastTick } from '../../project/models/cron.ts';
import {
  accumulates,
  hasIndependentWindows,
  hasSchedule,
  isEmbedded,
  isIncremental,
  isMaterialized,
  type Kind,
  keepsHistory,
  rulesOf,
} from '../../project/models/kinds/model-kinds.ts';
import type { Model, Schedule } from '../../project/models/model.ts';
import type { Load, Revisions } from '../state/records.ts';
import { type Availability, keepsEveryWindow, upstreamAvailability } from './availability.ts';
import {
  ALL_TIME,
  addUnits,
  clip,
  floorTo,
  intersect,
  splitEvery,
  subtract,
  union,
  widen,
} from './intervals.ts';
import { changedSince, highest, NO_REVISIONS, revise, withLoad } from './revisions.ts';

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
  /** Those of its table, or of the one that it replaces. */
  readonly revisions?: Revisions | undefined;
  /** Those of the table that this built one takes over from, where readers keep what they made of that one. */
  readonly replaces?: Revisions | undefined;
  /** Time whose load is no news to its readers, because the plan rebuilds or restates them as they need. */
  readonly unchanged?: readonly Interval[] | undefined;
  /** Earlier rows are the history of another query, and stay as they are whatever a parent loads. */
  readonly frozenUntil?: number | undefined;
  /** Nothing from this time on is loaded. */
  readonly limit: number;
  /** Where a restatement begins. Earlier rows stay as they are, whatever the lookback. */
  readonly restatedFrom?: number | undefined;
  /** Time that its signals say is not ready. */
  readonly unready?: readonly Interval[] | undefined;
  /** What to load even though it is not missing. A kind with no window is simply evaluated. */
  readonly redo?: 'latest' | 'all' | undefined;
}

export interface Scheduled {
  readonly loads: readonly Load[];
  /** From its start to the last time that is due. */
  readonly span: Interval;
  /** The part of the loads that it lacks, which is what signals are asked about. */
  readonly fresh: readonly Interval[];
  /** Time that is due, and that its signals hold back. */
  readonly unready: readonly Interval[];
  /** Time that is due, and that a parent must load first. */
  readonly waiting: readonly Interval[];
  /** Time that a parent is about to load, and that this model holds and cannot load a second time. */
  readonly missed: readonly Interval[];
  /** Whether it is behind its parents, and only a new table can catch up. */
  readonly needsRebuild: boolean;
}

/** Each of `models`, with what it is to load. Parents come before their children. */
export function scheduleLoads<M>(
  models: readonly M[],
  targetOf: (model: M) => LoadTarget,
  clock: Clock,
): (M & Scheduled)[] {
  const availabilities = new Map<string, Availability>();
  return models.map((each) => {
    const target = targetOf(each);
    const { scheduled, availability } = scheduleModel(
      target,
      upstreamAvailability(target.model, availabilities),
      clock,
    );
    availabilities.set(target.model.key, availability);
    return { ...each, ...scheduled };
  });
}

function scheduleModel(
  target: LoadTarget,
  upstream: Availability,
  clock: Clock,
): { scheduled: Scheduled; availability: Availability } {
  const { model, loaded, revisions = NO_REVISIONS } = target;
  const { key, kind, schedule } = model;
  const inUnits = (time: readonly Interval[]): Interval[] => time.map((each) => widen(each, schedule.unit));
  const span = { start: startOf(target, upstream.start, clock), end: dueUntil(schedule, clock) };
  const reloads = canReload(kind);
  // Two tables count their loads apart, so equal counts could hide from kept readers what the replaced one lacked.
  const lacked = target.replaces ? inUnits(lackedBy(target.replaces, upstream)) : [];
  const behind = union([...inUnits(changedUpstream(revisions, upstream)), ...lacked]);
  const outdated = hasSchedule(kind) ? clip(intersect(loaded, behind), span) : [];
  const stale = clip(outdated, { ...ALL_TIME, start: target.frozenUntil ?? ALL_TIME.start });
  const missing = missingFrom(span, target);
  const due = reloads ? union([...missing, ...stale]) : missing;
  // A window that is loaded only once must wait until its parents have it. A partial unit is loaded again anyway.
  const pending = clip(upstream.pending, wholeUnits(span, schedule));
  const own = heldBack(model, missing, inUnits(target.unready ?? []));
  const held = union([...own, ...heldBack(model, missing, inUnits(upstream.unready))]);
  const blocked = inUnits([...upstream.gaps, ...held, ...(!reloads && upstream.usesWindow ? pending : [])]);
  const allowed = (time: readonly Interval[]): Interval[] =>
    clip(clip(subtract(time, blocked), widen(clock.range, schedule.unit)), {
      ...ALL_TIME,
      end: target.limit,
    });
  const planned = isIncremental(kind)
    ? windowedLoads(target, subtract([span], held), allowed(missing), reloads ? allowed(stale) : [], clock)
    : wholeLoad(target, subtract(due, blocked), allowed(due), held);
  const waiting = clip(subtract(intersect(due, blocked), own), { ...ALL_TIME, end: target.limit });
  if (!isMaterialized(kind)) {
    return {
      scheduled: {
        loads: planned,
        span,
        fresh: [],
        unready: [],
        waiting: [],
        missed: [],
        needsRebuild: false,
      },
      availability: {
        ...upstream,
        start: span.start,
        usesWindow: isEmbedded(kind) && upstream.usesWindow,
      },
    };
  }

  const covered = union(planned.flatMap(({ covers }) => covers));
  const changed = subtract(covered, subtract(target.unchanged ?? [], behind));
  const counted = highest(revisions.own, target.replaces?.own ?? [], intersect(lacked, changed));
  const after = { own: revise(counted, changed), parents: upstream.revisions };
  const loads = planned.map((load) => ({ ...load, revisions: withLoad(NO_REVISIONS, after, load.covers) }));
  const filled = planned.flatMap(({ window, covers }) => (window ? [window] : covers));
  const left = subtract(stale, covered);
  const isRebuildable = canRebuild(kind) && upstream.isRepeatable && subtract(loaded, [span]).length === 0;
  const unloaded = subtract([{ start: span.end, end: lastEnd(schedule, clock) }], loaded);
  return {
    scheduled: {
      loads,
      span,
      fresh: allowed(missing),
      unready: own,
      waiting,
      missed: reloads || isRebuildable || !upstream.usesWindow ? [] : intersect(left, upstream.changed),
      needsRebuild:
        isRebuildable &&
        (left.length > 0 || target.redo === 'latest') &&
        subtract(loaded, allowed(loaded)).length === 0,
    },
    availability: {
      start: span.start,
      gaps: subtract(missing, filled),
      unready: held,
      pending: hasSchedule(kind) ? union([...unloaded, ...(reloads ? upstream.pending : [])]) : [],
      revisions: { [key]: after.own },
      changed,
      usesWindow: false,
      isRepeatable: keepsEveryWindow(model),
    },
  };
}

/** What of `missing` must wait for `unready`. Where rows build on earlier ones, that is all from its first. */
function heldBack(
  { kind, readsItself }: Model,
  missing: readonly Interval[],
  unready: readonly Interval[],
): Interval[] {
  const held = intersect(missing, unready);
  const { due, reloadsAfterGap } = rulesOf(kind).schedule;
  const isInOrder = readsItself || due === 'later' || (reloadsAfterGap && accumulates(kind));
  return held[0] && isInOrder ? clip(missing, { ...ALL_TIME, start: held[0].start }) : held;
}

/** Whether time that it holds can be loaded again, unasked, without doubling rows or rewriting history. */
function canReload(kind: Kind): boolean {
  const { accumulates, isLostOnReload } = rulesOf(kind).history;
  return !accumulates && !isLostOnReload && !(isIncremental(kind) && kind.disableRestatement);
}

/** Whether a new table may take the place of such a load. */
function canRebuild(kind: Kind): boolean {
  return isIncremental(kind) && accumulates(kind) && !kind.disableRestatement && !keepsHistory(kind);
}

function changedUpstream({ parents }: Revisions, { revisions }: Availability): Interval[] {
  return Object.entries(revisions).flatMap(([key, current]) => changedSince(parents[key] ?? [], current));
}

/** The time that a table loaded before a parent's latest load of it. */
function lackedBy({ parents }: Revisions, { revisions }: Availability): Interval[] {
  return Object.entries(parents).flatMap(([key, read]) =>
    intersect(changedSince(read, revisions[key] ?? []), union(read)),
  );
}

function startOf({ model, loaded, firstLoaded }: LoadTarget, inherited: number, clock: Clock): number {
  const { schedule, kind } = model;
  // A whole evaluation that has been made gains nothing from an earlier `--start`.
  const takesStart = Number.isFinite(clock.range.start) && (isIncremental(kind) || loaded.length === 0);
  const asked = takesStart ? clock.range.start : Infinity;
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

/** Nothing from here on will ever be due. */
function lastEnd({ end, unit }: Schedule, { executionTime }: Clock): number {
  return end === undefined ? ALL_TIME.end : floorTo(parseEnd(end, executionTime), unit);
}

function missingFrom(span: Interval, { model: { kind }, loaded }: LoadTarget): Interval[] {
  const { due } = rulesOf(kind).schedule;
  if (due === 'never') return [];
  if (due === 'later') return clip([span], { ...ALL_TIME, start: loaded.at(-1)?.end ?? ALL_TIME.start });
  return subtract([span], loaded);
}

function wholeLoad(target: LoadTarget, possible: Interval[], wanted: Interval[], held: Interval[]): Load[] {
  const { model, loaded, redo } = target;
  // Its new table starts empty.
  if (isMaterialized(model.kind) && held.length > 0 && possible.length + loaded.length === 0) return [];
  if (isEmbedded(model.kind) || (!redo && wanted.length === 0)) return [];
  const covers = union([...possible, ...(redo === 'latest' ? latestUnit(target) : [])]);
  return [{ covers: covers.map((interval) => wholeUnits(interval, model.schedule)) }];
}

function windowedLoads(
  target: LoadTarget,
  open: readonly Interval[],
  missing: readonly Interval[],
  stale: readonly Interval[],
  clock: Clock,
): Load[] {
  const { kind, schedule } = target.model;
  if (!isIncremental(kind)) return [];
  const { unit } = schedule;
  const earliest = target.restatedFrom ?? widen(clock.range, unit).start;
  const lookedBack = missing.map(({ start, end }) => ({
    start: Math.max(addUnits(start, -kind.lookback, unit), Math.min(start, earliest)),
    end,
  }));
  const windows = intersect([...lookedBack, ...stale, ...repeated(target, missing, stale)], open);
  return windows
    .flatMap((window) => (kind.batchSize ? splitEvery(window, kind.batchSize, unit) : [window]))
    .map((window) => ({ window, covers: [wholeUnits(window, schedule)] }));
}

function repeated(target: LoadTarget, missing: readonly Interval[], stale: readonly Interval[]): Interval[] {
  const { model, loaded, redo } = target;
  const { kind, readsItself } = model;
  if (accumulates(kind)) return [];
  if (redo === 'all') return [...loaded];
  // The last write of a key or a partition wins, and a model that reads itself makes later rows from earlier ones.
  // So the windows after an earlier one must be written after it again.
  const gaps = rulesOf(kind).schedule.reloadsAfterGap ? missing : [];
  const [first] = union([...gaps, ...(!hasIndependentWindows(kind) || readsItself ? stale : [])]);
  return [
    ...(redo ? latestUnit(target) : []),
    ...(first ? clip(loaded, { ...ALL_TIME, start: first.start }) : []),
  ];
}

function latestUnit({ model: { schedule }, loaded }: LoadTarget): Interval[] {
  const end = loaded.at(-1)?.end;
  return end === undefined ? [] : [{ start: addUnits(floorTo(end, schedule.unit), -1, schedule.unit), end }];
}

/** A partial unit is loaded but not recorded, so the next run loads it again. */
function wholeUnits({ start, end }: Interval, { unit }: Schedule): Interval {
  return { start, end: floorTo(end, unit) };
}
