import type { Tokens } from './lexer.ts';
import { splitTokens } from './statements.ts';

const EXPLAIN_ANALYZE = /^EXPLAIN ANALYZE (VERBOSE )?/;
/** Queries, and what changes the session alone. */
const READS =
  /^(?:\(|SELECT|WITH|VALUES|TABLE|SHOW|DESCRIBE|DESC|EXPLAIN|USE|PREPARE|DEALLOCATE|START|COMMIT|ROLLBACK|(?:RE)?SET (?:SESSION|ROLE|PATH|TIME)) /;
const LONGEST_PREFIX = 6;

/** Whether any statement of a script may change something. EXECUTE, CALL and whatever ldk does not know may. */
export function mayWrite(script: Tokens): boolean {
  return !splitTokens(script).every(isReadOnly);
}

function isReadOnly(statement: Tokens): boolean {
  const start = statement
    .slice(0, LONGEST_PREFIX)
    .map(({ key }) => `${key} `)
    .join('');
  // EXPLAIN ANALYZE runs its statement.
  return READS.test(start.replace(EXPLAIN_ANALYZE, ''));
}
