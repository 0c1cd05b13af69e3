import { digest } from '../core/digest.ts';
import { joinSql, type Sql } from '../core/sql/fragment.ts';
import { answerQuery } from '../semantic/answer.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticQuery } from '../semantic/query.ts';
import { Cursor } from '../semantic/sql/read/cursor.ts';
import { readSelect } from '../semantic/sql/read/parser.ts';
import { answerSql, compileSql } from '../semantic/sql/statement.ts';
import type { Backend, Current } from './backend.ts';
import { repeatableOver } from './repeatable.ts';
import type { Job } from './statements.ts';

const DEFAULT_TTL_MINUTES = 5;

export async function semanticJob(
  backend: Backend,
  current: Current,
  query: SemanticQuery,
  ttlMinutes: number = DEFAULT_TTL_MINUTES,
): Promise<Job> {
  const compiled = await backend.compile(current, (layer) => compileQuery(layer, query, { now: Date.now() }));
  return {
    sql: compiled.sql,
    fingerprint: digest([compiled.sql, compiled.totalSql, compiled.cutAt]),
    version: current.version,
    reuse: await reuseOf(backend, current, compiled.sql, query.renewQuery ? 0 : ttlMinutes),
    answer: (trino) => answerQuery(trino, compiled),
  };
}

export async function semanticSqlJob(
  backend: Backend,
  current: Current,
  text: string,
  ttlMinutes: number = DEFAULT_TTL_MINUTES,
): Promise<Job> {
  const select = readSelect(new Cursor(text));
  const compiled = await backend.compile(current, (layer) => compileSql(layer, select, { now: Date.now() }));
  return {
    sql: compiled.sql,
    fingerprint: digest([compiled.sql, compiled.names, compiled.unbounded]),
    version: current.version,
    reuse: await reuseOf(backend, current, compiled.sql, ttlMinutes),
    answer: (trino) => answerSql(trino, compiled),
  };
}

/** A query that takes no kept result leaves none, so it need not wait for the snapshots. */
async function reuseOf(
  backend: Backend,
  { state }: Current,
  sql: string,
  minutes: number,
): Promise<Job['reuse']> {
  const snapshots = minutes > 0 ? await repeatableOver(sql, state, backend.snapshotOf) : undefined;
  return snapshots === undefined ? undefined : { state, snapshots, maxAgeMs: minutes * 60_000 };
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
