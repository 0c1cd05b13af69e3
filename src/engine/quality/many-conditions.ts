import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { anyOf, type Subject, within } from './subject.ts';

// Trino compiles each expression to one JVM method, which holds about a thousand comparisons. So a check of very many
// conditions computes them in parts, a column for each, and then tests those columns.

const CONDITIONS_PER_PART = 100;
const PART = 'ldk_part_';

export function needsParts(conditions: readonly Sql[]): boolean {
  return conditions.length > CONDITIONS_PER_PART;
}

export function isPartColumn(name: string): boolean {
  return name.startsWith(PART);
}

export function rowsWhereAny(subject: Subject, conditions: readonly Sql[]): Sql {
  const names = Array.from(
    { length: Math.ceil(conditions.length / CONDITIONS_PER_PART) },
    (_, index) => PART + index,
  );
  const parts = names.map((name, index) => {
    const part = anyOf(conditions.slice(index * CONDITIONS_PER_PART, (index + 1) * CONDITIONS_PER_PART));
    // Always true, but the optimiser would put deterministic parts together again.
    return sql`(${within(subject, part)}) AND rand() < 1 AS ${name}`;
  });
  return sql`SELECT * FROM (SELECT *, ${joinSql(parts, ',\n')} FROM ${subject.source}) WHERE ${names.join(' OR ')}`;
}
