import { add, compare, type Fraction, fraction, parseFraction } from '../../../core/fraction.ts';
import { DAY_MS } from '../../../core/time.ts';
import { count } from '../../../core/words.ts';
import { KEPT_RESULTS, type QualityResult } from '../result.ts';

/** What a `change … for` rule compares with. */
export interface Baseline {
  /** Such as "the previous run". */
  readonly description: string;
  /** Undefined while the history is too short. */
  of(past: readonly QualityResult[], executionTime: number): Fraction | undefined;
  /** What a result must hand on to later runs, beside its value. */
  keep?(past: readonly QualityResult[], executionTime: number, value: string): Pick<QualityResult, 'days'>;
}

/** Reads the words between `change` and `for`. Undefined when ldk cannot follow them. */
export function readBaseline(words: string): Baseline | undefined {
  if (words === '') return { description: 'the previous run', of: (past) => valuesOf(past).at(-1) };
  if (words === 'same day last week')
    return { description: 'the same day last week', of: sameDayLastWeek, keep: lastWeek };
  const [, summary, written] = /^(avg|min|max) last ([1-9]\d{0,3})$/.exec(words) ?? [];
  const runs = Number(written);
  // A rule that looked further back would wait for its history for ever.
  if (!summary || runs > KEPT_RESULTS) return undefined;
  return {
    description: `the ${summary} of the last ${count(runs, 'run')}`,
    of(past) {
      const values = valuesOf(past).slice(-runs).sort(compare);
      if (values.length < runs) return undefined;
      if (summary !== 'avg') return values.at(summary === 'min' ? 0 : -1);
      const total = values.reduce(add);
      return fraction(total.numerator, total.denominator * BigInt(runs));
    },
  };
}

function sameDayLastWeek(past: readonly QualityResult[], executionTime: number): Fraction | undefined {
  return parseFraction(valuesByDay(past)[dayOf(executionTime) - 7] ?? '');
}

/** A week of hourly runs is more than state keeps. */
function lastWeek(
  past: readonly QualityResult[],
  executionTime: number,
  value: string,
): Pick<QualityResult, 'days'> {
  const today = dayOf(executionTime);
  const recent = Object.entries(valuesByDay(past)).filter(([day]) => Number(day) >= today - 7);
  return { days: { ...Object.fromEntries(recent), [today]: value } };
}

function valuesByDay(past: readonly QualityResult[]): Record<string, string> {
  return Object.assign(
    {},
    ...past.map(({ days, checkedAt, value }) => days ?? { [dayOf(checkedAt)]: value }),
  );
}

function dayOf(time: number): number {
  return Math.floor(time / DAY_MS);
}

export function valuesOf(results: readonly QualityResult[]): Fraction[] {
  return results.flatMap(({ value }) => parseFraction(value ?? '') ?? []);
}
