import type { Place } from '../../core/errors.ts';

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
  /** For a rule that looks a week back, the last value of each day since then, by days since the epoch. */
  readonly days?: Readonly<Record<string, string>>;
  /** Set where an audit stopped a plan or a load, so that what it checked was never published. */
  readonly unpublished?: boolean;
  /** Absent from the results of 0.1.0, which therefore hold for no table. */
  readonly basis?: Basis;
}

/** What a result was made from. It holds only as long as `rule` and `data` do. */
export interface Basis {
  readonly environment: string;
  /** As in `DeclaredCheck`. */
  readonly rule: string;
  readonly reads: readonly string[];
  readonly series?: string | undefined;
  /** From `dataVersions`. Empty for a verdict that speaks for no whole table. */
  readonly data: string;
  /** For an audit that stood between a load and its readers, the model's `Deployment.inputs`. */
  readonly inputs?: string | undefined;
  /** For an unpublished result, the fingerprints of the models whose edits were being applied. */
  readonly edits?: Readonly<Record<string, string>> | undefined;
}

export type CheckId = Pick<QualityResult, 'kind' | 'model' | 'name'>;

/** A result without what only ldk needs. */
export type ShownResult = Omit<QualityResult, 'basis' | 'days'>;

/** How many results of each check state keeps, for rules that compare with earlier runs. */
export const KEPT_RESULTS = 60;

export type QualityStatus = 'pass' | 'warn' | 'fail' | 'skip';

/** Some of the offending rows, as text. `null` is SQL's NULL. */
export interface Sample {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

export function checkKey({ kind, model, name }: CheckId): string {
  return JSON.stringify([kind, model, name]);
}

/** The last item for each check, in the order in which the checks first appear. */
export function lastOfEach<Item extends CheckId>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [checkKey(item), item])).values()];
}

export function isBad({ status }: Pick<QualityResult, 'status'>): boolean {
  return status === 'fail' || status === 'warn';
}

export function shownResult({ basis, days, ...shown }: QualityResult): ShownResult {
  return shown;
}

export function worstFirst<Item extends Pick<QualityResult, 'status'>>(results: readonly Item[]): Item[] {
  const statuses: QualityStatus[] = ['fail', 'warn', 'skip', 'pass'];
  return statuses.flatMap((status) => results.filter((result) => result.status === status));
}
