import { inEnvironment } from '../core/command-text.ts';
import { formatPlace, UserError } from '../core/errors.ts';
import { fileFault } from '../core/file-faults.ts';
import { QueryError } from '../core/trino/query-error.ts';
import { type Code, Refusal } from './refusal.ts';

/** What a client is told of any fault. */
export interface Failure {
  readonly code: Code;
  readonly message: string;
  readonly fix: string;
  readonly details: readonly string[];
}

/** Hears of each error that is a bug in ldk, whose stack no client sees. */
export type BugReporter = (error: unknown) => void;

export function failureOf(thrown: unknown, reportBug: BugReporter, environment: string = 'prod'): Failure {
  const error = fileFault(thrown) ?? thrown;
  if (error instanceof UserError) {
    const { message, fix, place, details } = error;
    return {
      code: codeOf(error),
      message,
      fix: inEnvironment(fix, environment),
      details: [...(place ? [`at ${formatPlace(place)}`] : []), ...details],
    };
  }
  reportBug(error);
  return {
    code: 'INTERNAL_ERROR',
    message: 'This is a bug in ldk.',
    fix: 'Please report it, with what the server printed.',
    details: [],
  };
}

function codeOf(error: UserError): Code {
  if (error instanceof Refusal) return error.restCode;
  if (error.code === 'policy') return 'FORBIDDEN';
  if (fileFault(error.cause)) return 'DISK_UNAVAILABLE';
  return error instanceof QueryError || error.cause instanceof QueryError ? 'QUERY_FAILED' : 'BAD_REQUEST';
}
