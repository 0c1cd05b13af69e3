import { UserError } from '../../core/errors.ts';
import { SqlError } from '../../semantic/sql/errors.ts';
import { type BugReporter, failureOf } from '../failure.ts';

/** MySQL's number and SQLSTATE for each fault. */
const CODES = {
  'too-many-connections': [1040, '08004'],
  'bad-packet': [1043, '08S01'],
  'access-denied': [1045, '28000'],
  'unknown-command': [1047, '08S01'],
  'unknown-database': [1049, '42000'],
  'unknown-column': [1054, '42S22'],
  syntax: [1064, '42000'],
  'unknown-connection': [1094, 'HY000'],
  other: [1105, 'HY000'],
  'unknown-table': [1146, '42S02'],
  'large-packet': [1153, '08S01'],
  'unknown-variable': [1193, 'HY000'],
  'bad-setting': [1231, '42000'],
  inexact: [1235, '42000'],
  'not-a-value': [1235, '42000'],
  'unknown-statement': [1243, 'HY000'],
  'read-only': [1290, 'HY000'],
  interrupted: [1317, '70100'],
  'too-many-statements': [1461, '42000'],
  'timed-out': [3024, 'HY000'],
  'needs-tls': [3159, 'HY000'],
} as const;

type Fault = keyof typeof CODES;

export class WireError extends UserError {
  readonly fault: Fault;

  constructor(fault: Fault, message: string, fix: string) {
    super(message, { code: 'request', fix });
    this.fault = fault;
  }
}

export function badPacket(): WireError {
  return new WireError(
    'bad-packet',
    'That is not the MySQL protocol.',
    'Use a client for MySQL 5.5 or later.',
  );
}

export interface ErrorReport {
  readonly code: number;
  readonly state: string;
  readonly text: string;
}

export function describeError(error: unknown, reportBug: BugReporter, environment?: string): ErrorReport {
  const fault = error instanceof WireError || error instanceof SqlError ? error.fault : 'other';
  const [code, state] = CODES[fault];
  const { message, fix, details } = failureOf(error, reportBug, environment);
  return { code, state, text: [message, fix, ...details].join(' ') };
}
