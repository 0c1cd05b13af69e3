import { ALL_TIME } from '../engine/plan/intervals.ts';
import type { Clock } from '../engine/plan/schedule.ts';
import { UserError } from '../errors.ts';
import type { Config } from '../project/config.ts';
import { parseEnd, parseTime } from '../project/time.ts';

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
    throw new UserError('--start is not before --end.', { fix: 'Give an earlier --start.', exitCode: 2 });
  }
  return { executionTime, range, ignoreCron: options.ignoreCron ?? false };
}

/** The name becomes part of schema names, so it keeps to what needs no quotes. */
export function environmentFrom(typed: string | undefined, config: Config): string {
  const name = (typed ?? config.defaultEnvironment).toLowerCase().replaceAll('-', '_');
  if (/^[a-z0-9_]{1,40}$/.test(name)) return name;
  throw new UserError(`'${name}' cannot be the name of an environment.`, {
    fix: 'Use up to 40 letters, digits and underscores.',
    exitCode: 2,
  });
}

function asUsage<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof UserError ? new UserError(error.message, { fix: error.fix, exitCode: 2 }) : error;
  }
}
