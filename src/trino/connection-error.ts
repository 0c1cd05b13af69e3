import { UserError } from '../errors.ts';

/** Trino gave no usable answer, so nothing is known about the statement's outcome. */
export class ConnectionError extends UserError {
  constructor(url: URL, problem: string, cause?: unknown) {
    super(`Trino at ${url.origin} ${problem}.`, {
      fix: 'Check the cluster with `ldk status` and `ldk logs`; `ldk up` starts it again.',
      cause,
    });
  }
}
