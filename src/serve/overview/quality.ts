import { type QualityStatus, shownResult, worstFirst } from '../../engine/quality/result.ts';
import { type Facts, isoTime } from './facts.ts';
import type { Check, Quality } from './views.ts';

const NOT_RUN = {
  status: 'skip',
  blocking: false,
  message: 'It has not run on the published rows as it now stands. `ldk plan` runs it.',
} as const;

/** With `model`, the key of a model or a source table, only its own checks. */
export function qualityOf({ results, notRun }: Facts, model?: string): Quality {
  const all: Check[] = [
    ...results.map((result) => ({ ...shownResult(result), checkedAt: isoTime(result.checkedAt) })),
    ...notRun.map(({ kind, model, name }): Check => ({ kind, model, name, ...NOT_RUN })),
  ];
  const own = all.filter((check) => model === undefined || check.model === model);
  const having = (status: QualityStatus): number =>
    own.filter((result) => isVerdict(result) && result.status === status).length;
  return {
    counts: { fail: having('fail'), warn: having('warn'), skip: having('skip'), pass: having('pass') },
    checks: worstFirst(own),
  };
}

/** A profile only describes, unless it could not be taken. */
function isVerdict({ kind, status }: Check): boolean {
  return kind !== 'profile' || status === 'fail';
}
