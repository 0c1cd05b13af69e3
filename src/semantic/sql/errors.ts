import { UserError } from '../../core/errors.ts';

/** `inexact`: the SQL is sound, but no semantic query means the same. `not-a-value` is one way to be so. */
type SqlFault =
  'syntax' | 'unknown-database' | 'unknown-table' | 'unknown-column' | 'inexact' | 'not-a-value';

/** Why a statement gets no answer. Clients of the MySQL protocol tell these apart by number. */
export class SqlError extends UserError {
  readonly fault: SqlFault;

  constructor(fault: SqlFault, message: string, fix: string) {
    super(message, { code: 'semantic-query', fix });
    this.fault = fault;
  }
}

export function inexact(message: string, fix: string): SqlError {
  return new SqlError('inexact', message, fix);
}

export function lacks(feature: string, fix: string): SqlError {
  return inexact(`Semantic SQL has no ${feature}.`, fix);
}

export const USE_PLAIN_SQL = 'Put that logic in a model, or query the tables with `ldk sql`.';
