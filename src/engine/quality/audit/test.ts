import { type Sql, sql } from '../../../core/sql/fragment.ts';
import { needsParts, rowsWhereAny } from '../many-conditions.ts';
import { countOf, type Probe } from '../probe.ts';
import { anyOf, countWhere, rowsWhere, type Subject } from '../subject.ts';
import type { Arguments } from './arguments.ts';

export type AuditTest = CountTest | StatisticTest;

/** Fails when its probe counts any offender. */
interface CountTest {
  readonly probe: Probe;
  readonly offenders: Sql;
  /** What is counted, in the singular. */
  readonly noun: string;
}

/** Its probe gives a ROW of a statistic and whether that is bad. */
interface StatisticTest {
  readonly probe: Probe;
  readonly statistic: string;
}

export interface BuiltIn {
  /** Besides `condition`, which they all take. */
  readonly parameters: readonly string[];
  readonly test: (args: Arguments, subject: Subject) => AuditTest | AuditTest[];
}

export function rowTest(subject: Subject, offends: Sql): CountTest {
  const probe = { aggregate: countWhere(subject, offends) };
  return { probe, offenders: rowsWhere(subject, offends), noun: 'bad row' };
}

/** A row is bad if it meets any of the conditions, of which there may be thousands. */
export function anyRowTest(subject: Subject, conditions: readonly Sql[]): AuditTest {
  const test = rowTest(subject, anyOf(conditions));
  if (!needsParts(conditions)) return test;
  const offenders = rowsWhereAny(subject, conditions);
  return { ...test, offenders, probe: { ...test.probe, sentAs: countOf(offenders).query } };
}

export function queryTest(offenders: Sql): AuditTest {
  return { probe: countOf(offenders), offenders, noun: 'bad row' };
}

export const RANGE_PARAMETERS: readonly string[] = ['column', 'min_v', 'max_v', 'inclusive'];

export function outOfRange(args: Arguments, value: Sql): Sql {
  const orEqual = args.flag('inclusive') ? '' : '=';
  const [min, max] = [args.optional('min_v'), args.optional('max_v')];
  if (!min && !max) throw args.fault('has no bound, so it can never fail', 'Give it min_v, max_v or both.');
  return anyOf([
    ...(min ? [sql`${value} <${orEqual} ${min}`] : []),
    ...(max ? [sql`${value} >${orEqual} ${max}`] : []),
  ]);
}
