import type { Backend } from './backend.ts';
import type { BugReporter } from './failure.ts';
import type { Statements } from './statements.ts';

/** What the REST and GraphQL routes share. */
export interface Service {
  readonly backend: Backend;
  readonly statements: Statements;
  /** How long a request waits for its rows before it is told to come back. */
  readonly patienceMs: number;
  readonly reportBug: BugReporter;
}
