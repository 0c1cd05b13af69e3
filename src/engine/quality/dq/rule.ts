import { type Place, UserError } from '../../../core/errors.ts';
import type { Sql, SqlTemplate } from '../../../core/sql/fragment.ts';
import type { Value } from '../../../core/trino/trino.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Probe } from '../probe.ts';
import type { QualityResult } from '../result.ts';
import type { Subject } from '../subject.ts';

export interface Rule {
  readonly name: string;
  readonly place: Place;
  /** Its line and its settings, as plain data. */
  readonly written: unknown;
  readonly dimension?: string | undefined;
  /** Its own, without the pack's. */
  readonly filter?: SqlTemplate | undefined;
  readonly samplesLimit: number;
  /** Turns a `fail` into a `warn`. */
  readonly warnOnly: boolean;
  /** Throws a UserError for a rule that ldk cannot evaluate. */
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
  /** Whether it compares with earlier runs. */
  readonly usesHistory?: boolean;
  /** `past` holds this rule's earlier results that have a value, oldest first. */
  judge(measured: Value, past: readonly QualityResult[]): Verdict;
}

export type Verdict = Pick<QualityResult, 'status' | 'message' | 'value' | 'sample' | 'days'>;

/** For what another engine may understand. `ldk check` knows the first words, and lets that engine be the judge. */
export function notSupported(feature: string, place: Place, fix: string): UserError {
  return new UserError(`ldk's engine does not support ${feature}.`, { code: 'unsupported', place, fix });
}

/** The nearest of the `known` names, or all of them when none is near. */
export function nearestOf(typed: string, known: readonly string[]): string {
  return didYouMean(typed, known).trim() || `Use one of: ${known.join(', ')}.`;
}
