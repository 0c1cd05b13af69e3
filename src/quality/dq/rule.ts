import type { Place } from '../../errors.ts';
import type { Sql, SqlTemplate } from '../../sql/fragment.ts';
import type { Value } from '../../trino/trino.ts';
import type { Probe } from '../probe.ts';
import type { QualityResult } from '../result.ts';
import type { Subject } from '../subject.ts';

export interface Rule {
  readonly name: string;
  readonly place: Place;
  readonly dimension?: string | undefined;
  /** Its own, without the pack's. */
  readonly filter?: SqlTemplate | undefined;
  readonly samplesLimit: number;
  /** Turns a `fail` into a `warn`. */
  readonly warnOnly: boolean;
  /** Throws `NotSupported` for a rule that must be skipped. */
  readonly plan: Planner;
}

export type Planner = (context: RuleContext) => RulePlan;

interface RuleContext {
  readonly subject: Subject;
  readonly executionTime: number;
  /** The user's SQL with macros expanded and models bound. */
  toSql(template: SqlTemplate): Sql;
}

export interface RulePlan {
  readonly probe: Probe;
  /** The rows to sample when the verdict is bad. */
  readonly offenders?: Sql | undefined;
  /** `past` holds this rule's earlier results that have a value, oldest first. */
  judge(measured: Value, past: readonly QualityResult[]): Verdict;
}

export type Verdict = Pick<QualityResult, 'status' | 'message' | 'value' | 'sample'>;

/** A well-formed rule that ldk cannot evaluate. It is reported as skipped. */
export class NotSupported extends Error {
  constructor(feature: string) {
    super(`ldk does not support ${feature}`);
  }
}
