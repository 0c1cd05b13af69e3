import type { Place } from '../errors.ts';

/** The verdict of one audit, dq rule or profile. Plain JSON, so state can store it. */
export interface QualityResult {
  readonly kind: 'audit' | 'dq' | 'profile';
  /** The key of the table that was checked. Absent for a standalone audit. */
  readonly model?: string;
  /** Unique within `kind` and `model`, and the same from run to run: history is matched on the three. */
  readonly name: string;
  /** A non-blocking audit that finds rows is a `warn`. Any check that Trino rejects is a `fail`. */
  readonly status: QualityStatus;
  /** Whether a failure keeps the rows from being published. */
  readonly blocking: boolean;
  readonly message: string;
  /** What was measured, as exact text: an audit's count of bad rows, or a rule's metric. */
  readonly value?: string;
  /** A dq rule's dimension, such as `completeness`. */
  readonly dimension?: string;
  readonly place?: Place;
  readonly sample?: Sample;
  /** A profile's figures by name, as exact text. */
  readonly statistics?: Readonly<Record<string, string>>;
  /** The execution time of the plan or run, in milliseconds since the epoch. */
  readonly checkedAt: number;
}

/** How many results of each check state keeps, for rules that compare with earlier runs. */
export const KEPT_RESULTS = 60;

export type QualityStatus = 'pass' | 'warn' | 'fail' | 'skip';

/** Some of the offending rows, as text. `null` is SQL's NULL. */
export interface Sample {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

export function worstFirst(results: readonly QualityResult[]): QualityResult[] {
  const statuses: QualityStatus[] = ['fail', 'warn', 'skip', 'pass'];
  return statuses.flatMap((status) => results.filter((result) => result.status === status));
}
