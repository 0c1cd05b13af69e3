import { groupBy } from '../../core/collections.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import type { Revision, Revisions } from '../state/records.ts';
import { ALL_TIME, intersect, subtract, union } from './intervals.ts';

export const NO_REVISIONS: Revisions = { own: [], parents: {} };

/** With one more load counted for `changed`. */
export function revise(revisions: readonly Revision[], changed: readonly Interval[]): Revision[] {
  const first = subtract(changed, revisions).map((interval) => ({ ...interval, count: 1 }));
  const later = within(revisions, changed).map((revision) => ({ ...revision, count: revision.count + 1 }));
  return overlay(revisions, [...first, ...later], changed);
}

/** `revisions`, with the count of `others` wherever in `time` that is higher. */
export function highest(
  revisions: readonly Revision[],
  others: readonly Revision[],
  time: readonly Interval[],
): readonly Revision[] {
  return [...byCount(within(others, time))].reduce((result, [count, intervals]) => {
    const lower = subtract(
      intervals,
      result.filter((each) => each.count >= count),
    );
    return overlay(result, [{ ...ALL_TIME, count }], lower);
  }, revisions);
}

/** The time that a parent holds in another revision than the one that was read. */
export function changedSince(read: readonly Revision[], current: readonly Revision[]): Interval[] {
  const before = byCount(read);
  return union([...byCount(current)].flatMap(([count, time]) => subtract(time, before.get(count) ?? [])));
}

/** A table's revisions, with those of a load in the time that it covers. */
export function withLoad(table: Revisions, load: Revisions, covers: readonly Interval[]): Revisions {
  const parents = Object.entries(load.parents).map(([key, read]) => [
    key,
    overlay(table.parents[key] ?? [], read, covers),
  ]);
  return { own: overlay(table.own, load.own, covers), parents: Object.fromEntries(parents) };
}

/** `base`, with `top` in its place for the given time. Neighbours with one count merge, which keeps state small. */
function overlay(base: readonly Revision[], top: readonly Revision[], time: readonly Interval[]): Revision[] {
  return [...byCount([...within(base, subtract(base, time)), ...within(top, time)])]
    .flatMap(([count, intervals]) => intervals.map(({ start, end }) => ({ start, end, count })))
    .sort((a, b) => a.start - b.start);
}

function within(revisions: readonly Revision[], time: readonly Interval[]): Revision[] {
  // Each of thousands of batches asks for its own time, of as many revisions.
  const whole = union(time);
  const [from, until] = [whole[0]?.start ?? ALL_TIME.end, whole.at(-1)?.end ?? ALL_TIME.start];
  const near = revisions.filter(({ start, end }) => start < until && end > from);
  return [...byCount(near)].flatMap(([count, intervals]) =>
    intersect(intervals, whole).map((interval) => ({ ...interval, count })),
  );
}

function byCount(revisions: readonly Revision[]): Map<number, Interval[]> {
  return new Map([...groupBy(revisions, ({ count }) => count)].map(([count, own]) => [count, union(own)]));
}
