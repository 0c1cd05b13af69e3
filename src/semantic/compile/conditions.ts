import { UserError } from '../../core/errors.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { isTimeType } from '../layer.ts';
import type { MemberFilter, Operator } from '../query.ts';
import { literal } from './literals.ts';
import { type Clock, readDay, readMoment, readPeriod } from './moments.ts';
import { compareTime, type Typed, withinPeriod } from './times.ts';

/** Each is "not that one", and keeps the rows whose value is NULL. */
const OPPOSITES: Partial<Record<Operator, Operator>> = {
  notEquals: 'equals',
  notIn: 'in',
  notContains: 'contains',
  notStartsWith: 'startsWith',
  notEndsWith: 'endsWith',
  notLike: 'like',
  notIlike: 'ilike',
  notInDateRange: 'inDateRange',
};
const SIGNS: Partial<Record<Operator, string>> = { gt: '>', gte: '>=', lt: '<', lte: '<=' };
const WILDCARDS: Partial<Record<Operator, readonly [before: string, after: string]>> = {
  contains: ['%', '%'],
  startsWith: ['', '%'],
  endsWith: ['%', ''],
};

/** SQL that tests `value`, and is safe to join to others with AND or OR. */
export function condition(value: Typed, filter: MemberFilter, clock: Clock): string {
  const { member, operator, values = [] } = filter;
  if (operator === 'set' || operator === 'notSet')
    return `${value.sql} IS ${operator === 'set' ? 'NOT ' : ''}NULL`;
  const opposite = OPPOSITES[operator];
  if (opposite) return `NOT coalesce(${condition(value, { ...filter, operator: opposite }, clock)}, false)`;
  const given = values.filter((each) => each !== null);
  if (operator === 'equals' || operator === 'in') {
    const orNull = given.length < values.length ? [`${value.sql} IS NULL`] : [];
    return combine([...equalities(value, given, member, clock), ...orNull], 'OR');
  }
  const [first] = given;
  if (first === undefined || given.length < values.length)
    throw new UserError(`The filter ${operator} on ${member} cannot take null.`, {
      code: 'semantic-query',
      fix: 'Use set or notSet.',
    });
  if (operator === 'like' || operator === 'ilike') return matches(value, first, operator === 'ilike');
  const [sign, wildcards] = [SIGNS[operator], WILDCARDS[operator]];
  if (wildcards)
    return combine(
      given.map((text) => like(value, text, wildcards)),
      'OR',
    );
  if (!sign) return dateCondition(value, filter, [first, given[1]], clock);
  if (isTimeType(value.type)) return compareTime(value, sign, readMoment(first, clock), clock.zone);
  return `${value.sql} ${sign} ${literal(first, value.type, member)}`;
}

export function combine(conditions: readonly string[], operator: 'AND' | 'OR'): string {
  return conditions.length > 1 ? `(${conditions.join(` ${operator} `)})` : conditions.join('');
}

export function requireTime({ type }: Pick<Typed, 'type'>, member: string): void {
  if (isTimeType(type)) return;
  throw new UserError(`${member} is of type ${type}, so it has no time grain or date range.`, {
    code: 'semantic-query',
    fix: 'Name a DATE or TIMESTAMP dimension.',
  });
}

function equalities(value: Typed, given: readonly string[], member: string, clock: Clock): string[] {
  if (isTimeType(value.type))
    return given.map((text) => compareTime(value, '=', readMoment(text, clock), clock.zone));
  const literals = given.map((text) => literal(text, value.type, member));
  if (literals.length > 1) return [`${value.sql} IN (${literals.join(', ')})`];
  return literals.map((only) => `${value.sql} = ${only}`);
}

/** It ignores case, and a `%` or `_` in `text` is only itself. */
function like(value: Typed, text: string, [before, after]: readonly [string, string]): string {
  return matches(value, before + text.replace(/[\\%_]/g, '\\$&') + after, true);
}

/** `pattern` is that of SQL's LIKE, with a backslash as the escape. */
function matches({ sql, type }: Typed, pattern: string, ignoresCase: boolean): string {
  const sides = [type.startsWith('varchar') ? sql : `CAST(${sql} AS varchar)`, quoteString(pattern)];
  const test = sides.map((side) => (ignoresCase ? `lower(${side})` : side)).join(' LIKE ');
  return pattern.includes('\\') ? `${test} ESCAPE '\\'` : test;
}

function dateCondition(
  value: Typed,
  { member, operator }: MemberFilter,
  [first, last]: readonly [string, string | undefined],
  clock: Clock,
): string {
  requireTime(value, member);
  const { zone } = clock;
  if (operator === 'onTheDate') return `(${withinPeriod(value, readDay(first, clock), zone)})`;
  const period = readPeriod(last === undefined ? first : [first, last], clock);
  const { start, end, includesEnd } = period;
  if (operator === 'beforeDate') return compareTime(value, '<', start, zone);
  if (operator === 'afterOrOnDate') return compareTime(value, '>=', start, zone);
  if (operator === 'beforeOrOnDate') return compareTime(value, includesEnd ? '<=' : '<', end, zone);
  if (operator === 'afterDate') return compareTime(value, includesEnd ? '>' : '>=', end, zone);
  return `(${withinPeriod(value, period, zone)})`;
}
