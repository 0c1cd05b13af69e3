import { digest } from '../core/digest.ts';
import { joinSql, type Sql } from '../core/sql/fragment.ts';
import type { Trino } from '../core/trino/trino.ts';
import { type Answer, answerQuery } from '../semantic/answer.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import { Cursor } from '../semantic/sql/read/cursor.ts';
import { readSelect } from '../semantic/sql/read/parser.ts';
import { answerSql, compileSql } from '../semantic/sql/statement.ts';
import type { Current } from './backend.ts';
import { isRepeatable } from './repeatable.ts';
import type { Job } from './statements.ts';

/** Bounds how long a write to ldk's own tables, made behind its back, can go unseen. */
const DEFAULT_TTL_MINUTES = 5;

export function semanticJob(
  current: Current,
  query: SemanticQuery,
  ttlMinutes: number = DEFAULT_TTL_MINUTES,
): Omit<Job, 'answer'> & { answer(trino: Trino): Promise<Answer> } {
  const compiled = compileQuery(current.layer, query, { now: Date.now() });
  const maxAgeMs = query.renewQuery ? 0 : ttlMinutes * 60_000;
  return {
    sql: compiled.sql,
    fingerprint: digest([compiled.sql, compiled.totalSql, compiled.cutAt]),
    version: current.version,
    reuse: isRepeatable(compiled.sql, current) ? { state: current.state, maxAgeMs } : undefined,
    answer: (trino) => answerQuery(trino, compiled),
  };
}

export function semanticSqlJob(
  current: Current,
  text: string,
  ttlMinutes: number = DEFAULT_TTL_MINUTES,
): Job {
  const compiled = compileSql(current.layer, readSelect(new Cursor(text)), { now: Date.now() });
  return {
    sql: compiled.sql,
    fingerprint: digest([compiled.sql, compiled.names, compiled.unbounded]),
    version: current.version,
    reuse: isRepeatable(compiled.sql, current)
      ? { state: current.state, maxAgeMs: ttlMinutes * 60_000 }
      : undefined,
    answer: (trino) => answerSql(trino, compiled),
  };
}

/** It may read anything, so its result is never reused. */
export function nativeJob(current: Current | undefined, statement: Sql | string): Job {
  const sql = joinSql([statement]).text;
  return {
    sql,
    fingerprint: digest(sql),
    version: current?.version,
    answer: (trino) => trino.query(statement),
  };
}
