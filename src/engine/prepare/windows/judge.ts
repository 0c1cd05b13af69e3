import type { Interval } from '../../../core/sql/macro-context.ts';
import type { Condition, Filter } from './filters.ts';
import { DAY } from './probes.ts';

/** What Trino says of a filter in one batch. Each list has an entry for each probe. */
export interface Outcome extends Interval {
  /** For each condition. */
  readonly passes: readonly (readonly boolean[])[];
  /** The same if the window's last second had no fraction, which leaves a cast nothing to round up. */
  readonly passesUnrounded: readonly (readonly boolean[])[];
  /** Whether the row's time column is in the window. Absent unless it is computed from the filter's value. */
  readonly belongs: readonly boolean[] | undefined;
}

export interface Evidence {
  readonly filter: Filter;
  /** The query's other filters. */
  readonly others: readonly Filter[];
  /** Whether other branches of a union give the time column too. */
  readonly isBranch: boolean;
  /** Whether the kind leaves out rows whose time is outside the window. */
  readonly clips: boolean;
  /** Whether the window gives the time column, or another filter bounds it, so that this one picks no window's rows. */
  readonly isSecondary: boolean;
  readonly hasUnitBatches: boolean;
  /** The shortest time that the value tells apart. */
  readonly step: number;
  /** Of the probes, rising, in microseconds. */
  readonly times: readonly number[];
  readonly outcomes: readonly Outcome[];
}

/** A row at `time` that the condition leaves out of `window`, or wrongly takes into it. */
export interface Miss {
  readonly fault: 'loses' | 'rounds up';
  readonly condition: Condition;
  readonly window: Interval;
  readonly time: number;
}

/**
 * A filter on what the time column is made from must pass every row of the window. One on any other value may be
 * shifted or open-ended on purpose, so it need only leave no gap between batches, and not mistake a day for an instant.
 */
export function findMiss(evidence: Evidence): Miss | undefined {
  const { outcomes, times, isBranch } = evidence;
  const takesPart = outcomes.some((outcome) =>
    times.some((_, at) => outcome.belongs?.[at] && passes(outcome, at)),
  );
  // A branch that takes nothing of the window brings in earlier rows, as for a running total.
  const decidesTime = outcomes[0]?.belongs && (takesPart || !isBranch);
  if (decidesTime) return roundedUp(evidence) ?? uncovered(evidence);
  return (
    roundedUp(evidence) ??
    gap(evidence) ??
    (isAsOfDay(evidence) || isEndOfPeriod(evidence)
      ? undefined
      : (lostLastDay(evidence) ?? lostStart(evidence)))
  );
}

export function hasBothBounds({ conditions }: Filter): boolean {
  return conditions.some(({ usesStart }) => usesStart) && conditions.some(({ usesEnd }) => usesEnd);
}

function uncovered(evidence: Evidence): Miss | undefined {
  for (const outcome of evidence.outcomes) {
    const lost = evidence.times.flatMap((_, at) =>
      outcome.belongs?.[at] && !passes(outcome, at) ? [at] : [],
    );
    if (lost.length > 0) return missAt(evidence, outcome, lost);
  }
  return undefined;
}

function gap(evidence: Evidence): Miss | undefined {
  const { filter, others, times, outcomes } = evidence;
  // Beside a filter by the whole window, one such as `rate.day = @end_date` only looks something up.
  if (!hasBothBounds(filter) && (filter.effect === 'keeps' || others.some(hasBothBounds))) return undefined;
  if (evidence.isSecondary && isWorkedOutFromOneBound(evidence)) return undefined;
  const taken = times.map((_, at) => outcomes.some((outcome) => passes(outcome, at)));
  const isInside = (time: number, { start, end }: Interval): boolean =>
    start * 1000 <= time && time < end * 1000;
  const [first, last] = [taken.indexOf(true), taken.lastIndexOf(true)];
  // A filter that takes nothing in a short batch leaves its gap at either end.
  const isEmpty = (outcome: Outcome): boolean => !times.some((_, at) => passes(outcome, at));
  const lost = times.flatMap((time, at) => {
    const isSkipped =
      first >= 0 && outcomes.some((outcome) => isInside(time, outcome) && !taken[at] && isEmpty(outcome));
    return isSkipped || (!taken[at] && first < at && at < last) ? [at] : [];
  });
  const time = times[lost[0] ?? -1];
  if (time === undefined) return undefined;
  const outcome = outcomes.find((each) => isInside(time, each)) ?? outcomes[0];
  return (
    outcome &&
    missAt(
      evidence,
      outcome,
      lost.filter((at) => (times[at] ?? 0) - time < DAY),
    )
  );
}

/** As the first of the month is, or a day's office hours. Only batches of one unit give that a meaning. */
function isWorkedOutFromOneBound({ filter, hasUnitBatches }: Evidence): boolean {
  return hasUnitBatches && !hasBothBounds(filter) && filter.conditions.every(({ isShifted }) => isShifted);
}

/** `joined < @end_date` in a batch of one day asks how things stood then. A longer batch would lose its last day. */
function isAsOfDay({ filter, isSecondary, step, outcomes }: Evidence): boolean {
  const isDaily = outcomes.every(({ start, end }) => (end - start) * 1000 <= DAY);
  return isSecondary && isDaily && step === DAY && !hasBothBounds(filter);
}

/** Either half of `began <= @end_date AND ended > @end_date`, which finds the periods that hold one instant. */
function isEndOfPeriod({ filter, others }: Evidence): boolean {
  return others.some((other) => {
    const conditions = [...filter.conditions, ...other.conditions];
    const sides = conditions.map(({ side }) => side ?? '=').sort();
    return (
      nameOf(other) !== nameOf(filter) && sides.join('') === '<>' && !hasBothBounds({ ...filter, conditions })
    );
  });
}

function nameOf({ layers }: Filter): string | undefined {
  return layers[0].input?.path.split('.').at(-1);
}

/** `d < @end_date`, or `ts <= @end_date`. */
function lostLastDay(evidence: Evidence): Miss | undefined {
  return unshiftedMiss(
    evidence,
    ({ usesStart }) => !usesStart,
    (passed, { end }) => {
      const lastDay = Math.floor((end * 1000 - 1) / DAY) * DAY;
      const stopsThere = evidence.times.every(
        (time, at) => time === lastDay || passed[at] === time < lastDay,
      );
      return stopsThere ? [lastDay, end * 1000] : undefined;
    },
  );
}

/** `d > @start_date`. Where another value has an upper bound, it is rather the end of a period that overlaps. */
function lostStart(evidence: Evidence): Miss | undefined {
  const { filter, others, times } = evidence;
  if (
    others.some(
      (other) => nameOf(other) !== nameOf(filter) && other.conditions.some(({ usesEnd }) => usesEnd),
    )
  )
    return undefined;
  return unshiftedMiss(
    evidence,
    ({ usesEnd }) => !usesEnd,
    (passed, { start }) => {
      const nextDay = start * 1000 + DAY;
      return times.every((time, at) => time < nextDay || passed[at]) && !passed[0]
        ? [start * 1000, nextDay]
        : undefined;
    },
  );
}

/** A condition that in every batch fails a row of the span that `suspect` gives. Arithmetic shows a purpose. */
function unshiftedMiss(
  evidence: Evidence,
  applies: (condition: Condition) => boolean,
  suspect: (passed: readonly boolean[], window: Interval) => readonly [from: number, to: number] | undefined,
): Miss | undefined {
  const { filter, times, outcomes } = evidence;
  for (const [index, condition] of filter.conditions.entries()) {
    if (filter.effect === 'keeps' || !applies(condition) || condition.isShifted) continue;
    const lost = outcomes.map((outcome) => {
      const passed = outcome.passes[index] ?? [];
      const [from, to] = suspect(passed, outcome) ?? [0, 0];
      return times.flatMap((time, at) => (from <= time && time < to && !passed[at] ? [at] : []));
    });
    if (outcomes[0] && lost[0] && lost.every(({ length }) => length > 0))
      return { ...missAt(evidence, outcomes[0], lost[0]), condition };
  }
  return undefined;
}

/** `date_format` rounds too, which does no harm where the rows of the next window are left out anyway. */
function roundedUp({ filter, clips, times, outcomes: [outcome] }: Evidence): Miss | undefined {
  if (!outcome) return undefined;
  const time = outcome.end * 1000;
  const at = times.indexOf(time);
  const condition = filter.conditions.find(
    ({ castsToTimestamp }, index) =>
      (castsToTimestamp || !clips) && outcome.passes[index]?.[at] && !outcome.passesUnrounded[index]?.[at],
  );
  return condition && passes(outcome, at)
    ? { fault: 'rounds up', condition, window: outcome, time }
    : undefined;
}

/** Noon is the plainest example, if it is among the lost. */
function missAt({ filter, times }: Evidence, outcome: Outcome, lost: readonly number[]): Miss {
  const at = lost.find((each) => (times[each] ?? 0) % DAY === DAY / 2) ?? lost[0] ?? 0;
  const condition = filter.conditions[outcome.passes.findIndex((passed) => !passed[at])] as Condition;
  return { fault: 'loses', condition, window: outcome, time: times[at] ?? 0 };
}

function passes(outcome: Outcome, probe: number): boolean {
  return outcome.passes.every((passed) => passed[probe]);
}
