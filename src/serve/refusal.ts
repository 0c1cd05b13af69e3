import { UserError } from '../core/errors.ts';

/** The HTTP status of each way in which the server turns a request down, by the code that clients see. */
export const STATUSES = {
  BAD_REQUEST: 400,
  QUERY_FAILED: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  READ_ONLY: 403,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  CANCELLED: 409,
  REQUEST_TOO_LARGE: 413,
  RESULT_TOO_LARGE: 422,
  TOO_MANY_QUERIES: 429,
  INTERNAL_ERROR: 500,
  NO_PLAN: 503,
  STATE_UNAVAILABLE: 503,
  CLUSTER_UNAVAILABLE: 503,
  DISK_UNAVAILABLE: 503,
  TIMEOUT: 504,
} as const;

export type Code = keyof typeof STATUSES;

/** A fault that a client may want to tell from a mistake in its query. */
export class Refusal extends UserError {
  /** As REST reports it. */
  readonly restCode: Code;

  constructor(code: Code, message: string, fix: string, evidence?: Pick<UserError, 'place' | 'details'>) {
    super(message, { code: 'request', fix, place: evidence?.place, details: evidence?.details });
    this.restCode = code;
  }
}

/** For a `catch`: gives any fault that the user can mend this code. */
export function refuseAs(code: Code): (error: unknown) => never {
  return (error) => {
    throw error instanceof UserError ? new Refusal(code, error.message, error.fix, error) : error;
  };
}
