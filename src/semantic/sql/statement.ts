import type { Column } from '../../core/sql/names.ts';
import type { Row, Trino } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import { explained } from '../answer.ts';
import { clockIn } from '../compile/moments.ts';
import type { CompiledQuery } from '../compile.ts';
import type { SemanticLayer } from '../layer.ts';
import { MAX_LIMIT } from '../query.ts';
import { inexact } from './errors.ts';
import type { Server } from './plan/planner.ts';
import { planSelect } from './plan/select.ts';
import type { Select } from './read/tree.ts';
import { bounded, listOf } from './translate/value.ts';

/** A query of WITH counts each time that it is read. */
const MAX_TABLES = 500;

export interface CompiledSql
  extends Pick<CompiledQuery, 'sql' | 'guards' | 'warnings' | 'rollups' | 'properties'> {
  /** Of its columns. */
  readonly names: readonly string[];
  /** Whether the statement wants more rows than one gives, so that a full answer may have been cut. */
  readonly unbounded: boolean;
}

interface Options {
  readonly now: number;
  readonly timezone?: string;
  readonly server?: Server;
}

export interface SqlAnswer {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  readonly hasMore: false;
  readonly warnings: readonly string[];
  readonly rollups: readonly string[];
}

/** Pure. Gives one statement for Trino, which reads tables only through semantic queries. */
export function compileSql(
  layer: SemanticLayer,
  select: Select,
  { now, timezone = 'UTC', server }: Options,
): CompiledSql {
  const compiled: CompiledQuery[] = [];
  let tables = 0;
  const newAlias = (): string => {
    if (++tables > MAX_TABLES)
      throw inexact(`This statement reads more than ${MAX_TABLES} tables and subqueries.`, 'Split it.');
    return `"#${tables}"`;
  };
  const { limit = Number.POSITIVE_INFINITY } = select;
  const clock = { ...clockIn(timezone, now), now };
  const { sql, columns, order } = planSelect(
    { ...select, limit: Math.min(limit, MAX_LIMIT) },
    { layer, clock, server, named: new Map(), compiled, plan: planSelect, newAlias },
  );
  const terms = order.map((term) => `result.${term.sql} ${term.direction}`).join(', ');
  return {
    sql: bounded(`SELECT ${listOf(columns)} FROM (\n${sql}\n) AS result${terms && `\nORDER BY ${terms}`}`),
    names: columns.map(({ name }) => name),
    unbounded: limit > MAX_LIMIT,
    guards: compiled.flatMap(({ guards }) => guards),
    rollups: [...new Set(compiled.flatMap(({ rollups }) => rollups))],
    warnings: [...new Set(compiled.flatMap(({ warnings }) => warnings))],
  };
}

export async function answerSql(trino: Trino, compiled: CompiledSql): Promise<SqlAnswer> {
  const { sql, names, unbounded, warnings, rollups, properties } = compiled;
  const { columns, rows } = await trino
    .withSession({ properties })
    .query(sql)
    .catch((error: unknown) => {
      throw explained(error, compiled);
    });
  if (unbounded && rows.length >= MAX_LIMIT) {
    throw inexact(
      `The result has ${count(MAX_LIMIT, 'row')} or more, and one statement gives no more than that.`,
      `Narrow it, or page through it with ORDER BY, LIMIT ${MAX_LIMIT} and OFFSET.`,
    );
  }
  return {
    columns: columns.map(({ type }, index) => ({ name: names[index] ?? '', type })),
    rows,
    hasMore: false,
    warnings,
    rollups,
  };
}
