import { DAY_MS } from '../../project/time.ts';
import { count } from '../../words.ts';
import { add, compare, type Fraction, fraction, parseFraction } from '../fraction.ts';
import { KEPT_RESULTS, type QualityResult } from '../result.ts';

/** What a `change … for` rule compares with. */
export interface Baseline {
  /** Such as "the previous run". */
  readonly description: string;
  /** Undefined while the history is too short. */
  of(past: readonly QualityResult[], executionTime: number): Fraction | undefined;
}

/** Reads the words between `change` and `for`. Undefined when ldk cannot follow them. */
export function readBaseline(words: string): Baseline | undefined {
  if (words === '') return { description: 'the previous run', of: (past) => valuesOf(past).at(-1) };
  if (words === 'same day last week') return { description: 'the same day last week', of: sameDayLastWeek };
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
  const day = Math.floor(executionTime / DAY_MS) - 7;
  return valuesOf(past.filter(({ checkedAt }) => Math.floor(checkedAt / DAY_MS) === day)).at(-1);
}

function valuesOf(results: readonly QualityResult[]): Fraction[] {
  return results.flatMap(({ value }) => parseFraction(value ?? '') ?? []);
}
