import { UserError } from '../../core/errors.ts';
import { parseEnd, parseTime } from '../../core/time.ts';
import { ALL_TIME } from '../../engine/plan/intervals.ts';
import type { Clock } from '../../engine/plan/schedule.ts';

export interface TimeOptions {
  readonly start?: string;
  readonly end?: string;
  readonly executionTime?: string;
  readonly ignoreCron?: boolean;
}

export function clockFrom(options: TimeOptions): Clock {
  const executionTime = asUsage(() => parseTime(options.executionTime ?? 'now', Date.now()));
  const range = asUsage(() => ({
    start: options.start === undefined ? ALL_TIME.start : parseTime(options.start, executionTime),
    end: options.end === undefined ? ALL_TIME.end : parseEnd(options.end, executionTime),
  }));
  if (range.start >= range.end) {
    throw new UserError('--start is not before --end.', {
      code: 'usage',
      fix: 'Give an earlier --start.',
      exitCode: 2,
    });
  }
  return { executionTime, range, ignoreCron: options.ignoreCron ?? false };
}

function asUsage<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof UserError
      ? new UserError(error.message, { code: 'usage', fix: error.fix, exitCode: 2 })
      : error;
  }
}
