import { digest } from '../core/digest.ts';
import { joinSql, type Sql } from '../core/sql/fragment.ts';
import type { Trino } from '../core/trino/trino.ts';
import { type Answer, answerQuery } from '../semantic/answer.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import { selectedRows, semanticSqlToQuery } from '../semantic/sql/to-query.ts';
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

export function semanticSqlJob(current: Current, text: string, ttlMinutes?: number): Job {
  const reduced = semanticSqlToQuery(current.layer, text);
  const job = semanticJob(current, reduced.query, ttlMinutes);
  return {
    ...job,
    fingerprint: digest([job.fingerprint, reduced]),
    async answer(trino) {
      const answer = await job.answer(trino);
      return { ...answer, ...selectedRows(reduced, answer) };
    },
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
