import { type QualityResult, type QualityStatus, worstFirst } from '../quality/result.ts';
import { type Facts, isoTime } from './facts.ts';
import type { Quality } from './views.ts';

/** With `model`, the key of a model or a source table, only its own checks. */
export function qualityOf({ results }: Facts, model?: string): Quality {
  const own = results.filter((result) => model === undefined || result.model === model);
  const having = (status: QualityStatus): number =>
    own.filter((result) => isVerdict(result) && result.status === status).length;
  return {
    counts: { fail: having('fail'), warn: having('warn'), skip: having('skip'), pass: having('pass') },
    checks: worstFirst(own).map((result) => ({ ...result, checkedAt: isoTime(result.checkedAt) })),
  };
}

/** A profile only describes, unless it could not be taken. */
function isVerdict({ kind, status }: QualityResult): boolean {
  return kind !== 'profile' || status !== 'pass';
}
