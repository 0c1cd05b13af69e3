import type { Backend } from './backend.ts';
import type { BugReporter } from './failure.ts';
import type { Facts } from './overview/facts.ts';
import type { Statements } from './statements.ts';

/** What the routes of REST, GraphQL and the web page share. */
export interface Service {
  readonly backend: Backend;
  readonly statements: Statements;
  readonly facts: () => Promise<Facts>;
  /** How long a request waits for its rows before it is told to come back. */
  readonly maxWaitMs: number;
  readonly reportBug: BugReporter;
}
