import { parseEnd, parseTime } from '../../../core/time.ts';
import { lastTick } from '../../../project/models/cron.ts';
import type { Schedule, StandaloneAudit } from '../../../project/models/model.ts';
import type { QualityResult } from '../result.ts';

/** Whether it has a schedule, and has not run since that schedule's last tick. */
export function isAuditDue(
  { name, schedule }: StandaloneAudit,
  history: readonly QualityResult[],
  now: number,
): boolean {
  if (!schedule || !isInSchedule(schedule, now)) return false;
  const tick = lastTick(schedule, now);
  const own = history.filter((result) => result.model === undefined && result.name === name);
  return !own.some(({ checkedAt }) => tick <= checkedAt && checkedAt <= now);
}

export function isInSchedule({ start, end }: Schedule, now: number): boolean {
  return (
    (start === undefined || now >= parseTime(start, now)) && (end === undefined || now < parseEnd(end, now))
  );
}
