import { type Fraction, fractionText, subtract } from '../../../core/fraction.ts';

/** With fewer, the spread of the values says next to nothing. */
export const LEAST_RUNS = 7;

const SIGMAS = 3;

/** Where a value is expected, as offsets from the latest one, so that a large total keeps its last digits. */
export interface ExpectedRange {
  readonly low: number;
  readonly high: number;
}

/**
 * Three standard deviations around the mean. A series that grows or drifts, as a table's row count does, has steadier
 * steps than values, and is then judged by its next step. `past` is oldest first.
 */
export function expectedRange(past: readonly Fraction[]): ExpectedRange | undefined {
  const latest = past.at(-1);
  if (!latest || past.length < LEAST_RUNS) return undefined;
  const offsets = past.map((value) => offsetFrom(latest, value));
  const steps = past.slice(1).map((value, index) => offsetFrom(past[index] ?? value, value));
  const [level, step] = [rangeOf(offsets), rangeOf(steps)];
  return step.high - step.low < level.high - level.low ? step : level;
}

export function offsetFrom(origin: Fraction, value: Fraction): number {
  return Number(fractionText(subtract(value, origin), 18));
}

/** A prediction interval: Student's t keeps a short history from raising more false alarms than a long one. */
function rangeOf(sample: readonly number[]): ExpectedRange {
  const { length } = sample;
  const sum = (terms: readonly number[]): number => terms.reduce((total, term) => total + term, 0);
  const mean = sum(sample) / length;
  const deviation = Math.sqrt(sum(sample.map((value) => (value - mean) ** 2)) / (length - 1));
  // The last term forgives the rounding of doubles in a series that has no spread.
  const width =
    studentQuantile(SIGMAS, length - 1) * deviation * Math.sqrt(1 + 1 / length) + Math.abs(mean) * 1e-12;
  return { low: mean - width, high: mean + width };
}

/** The first terms of the Cornish-Fisher expansion, from the normal quantile `z`. */
function studentQuantile(z: number, freedom: number): number {
  return z + (z ** 3 + z) / (4 * freedom) + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * freedom ** 2);
}
