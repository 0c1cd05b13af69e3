import type { NotRun } from '../../engine/current-quality.ts';
import { type QualityStatus, shownResult, worstFirst } from '../../engine/quality/result.ts';
import { type Facts, isoTime } from './facts.ts';
import type { Check, Quality } from './views.ts';

const NOT_RUN = 'It has not run on the published rows as it now stands. `ldk plan` runs it.';

/** With `model`, the key of a model or a source table, only its own checks. */
export function qualityOf({ results, notRun }: Facts, model?: string): Quality {
  const all: Check[] = [
    ...results.map((result) => ({ ...shownResult(result), checkedAt: isoTime(result.checkedAt) })),
    ...notRun.map(notRunCheck),
  ];
  const own = all.filter((check) => model === undefined || check.model === model);
  const having = (status: QualityStatus): number =>
    own.filter((result) => isVerdict(result) && result.status === status).length;
  return {
    counts: { fail: having('fail'), warn: having('warn'), skip: having('skip'), pass: having('pass') },
    checks: worstFirst(own),
  };
}

function notRunCheck({ kind, model, name, earlier }: NotRun): Check {
  const check = { kind, model, name, status: 'skip', blocking: false, message: NOT_RUN } as const;
  if (!earlier) return check;
  const { status, message, checkedAt, sample, statistics } = earlier;
  const past = `Earlier result, of ${isoTime(checkedAt)}: ${status}, ${message}`;
  return { ...check, message: `${NOT_RUN} ${past}`, sample, statistics };
}

/** A profile only describes, unless it could not be taken. */
function isVerdict({ kind, status }: Check): boolean {
  return kind !== 'profile' || status === 'fail';
}
