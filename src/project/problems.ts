import { UserError } from '../core/errors.ts';

/** Runs `work`. A user's mistake is added to `problems` instead of thrown, so that reading can go on. */
export function attempt<T>(problems: UserError[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return keepProblem(problems, error);
  }
}

export function keepProblem(problems: UserError[], error: unknown): undefined {
  if (!(error instanceof UserError)) throw error;
  problems.push(error);
  return undefined;
}
