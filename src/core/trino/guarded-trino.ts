import { type WriteRisk, writeRiskOfText } from '../sql/read-only.ts';
import { wholeResult } from './client.ts';
import type { Trino } from './trino.ts';

/** `TABLE (`, or a comment between the two. Statements without it are spared the parser. */
const MAY_CALL_TABLE_FUNCTION = /\bTABLE\s*[(/-]/i;

/**
 * ldk asks before its own writes, but it also describes and runs users' queries, where a table function may write.
 * These sessions send such a query only once `permit` has returned.
 */
export function guardedTrino(trino: Trino, permit: (culprit: string) => Promise<void>): Trino {
  const stream: Trino['stream'] = async function* (statement) {
    const text = typeof statement === 'string' ? statement : statement.text;
    const risk = MAY_CALL_TABLE_FUNCTION.test(text) && writeRiskOfText(text);
    if (risk) await permit(culpritOf(risk));
    yield* trino.stream(statement);
  };
  return {
    stream,
    query: (statement) => wholeResult(stream(statement)),
    withSession: (settings) => guardedTrino(trino.withSession(settings), permit),
  };
}

function culpritOf(risk: WriteRisk): string {
  return risk.cause === 'tableFunction'
    ? `the table function ${risk.name}`
    : 'a statement with a table function';
}
