import { joinSql, type Sql, sql } from '../../../core/sql/fragment.ts';
import { exactMean, repeatedKeys, rowCount, rowsOf, type Subject, within } from '../subject.ts';
import type { Arguments } from './arguments.ts';
import { type AuditTest, type BuiltIn, outOfRange, queryTest, RANGE_PARAMETERS } from './test.ts';

/** The built-in audits that compare rows with each other, or judge a statistic of them all. */
export const TABLE_AUDITS: Readonly<Record<string, BuiltIn>> = {
  unique_values: {
    parameters: ['columns'],
    test: (args, subject) => args.columns().map((column) => uniqueKey(subject, [column])),
  },
  unique_combination_of_columns: {
    parameters: ['columns'],
    test: (args, subject) => uniqueKey(subject, args.columns()),
  },
  number_of_rows: {
    parameters: ['threshold'],
    test: (args, subject) =>
      aggregate('row count', rowCount(subject), (rows) => sql`${rows} <= ${args.value('threshold')}`),
  },
  at_least_one: {
    parameters: ['column'],
    test: (args, subject) =>
      aggregate(
        'count of values',
        valueCount(args, subject),
        (n) => sql`${n} = 0 AND ${rowCount(subject)} > 0`,
      ),
  },
  not_null_proportion: {
    parameters: ['column', 'threshold'],
    test: (args, subject) =>
      aggregate(
        'share of values that are not NULL',
        sql`CAST(${valueCount(args, subject)} AS double) / greatest(${rowCount(subject)}, 1)`,
        () => sql`${valueCount(args, subject)} <= ${rowCount(subject)} * ${args.value('threshold')}`,
      ),
  },
  not_constant: {
    parameters: ['column'],
    test: (args, subject) =>
      aggregate(
        'count of distinct values',
        sql`count(DISTINCT ${values(args, subject)})`,
        (n) => sql`${n} < 2`,
      ),
  },
  mean_in_range: {
    parameters: RANGE_PARAMETERS,
    test: (args, subject) =>
      aggregate('mean', exactMean(values(args, subject)), (mean) => outOfRange(args, mean)),
  },
  stddev_in_range: {
    parameters: RANGE_PARAMETERS,
    test: (args, subject) =>
      aggregate('standard deviation', sql`stddev(${values(args, subject)})`, (sd) => outOfRange(args, sd)),
  },
  sequential_values: { parameters: ['column', 'interval'], test: sequentialValues },
  mutually_exclusive_ranges: {
    parameters: ['lower_bound_column', 'upper_bound_column', 'partition_clause'],
    test: exclusiveRanges,
  },
  z_score: { parameters: ['column', 'threshold'], test: zScore },
  kl_divergence: { parameters: ['source_column', 'target_column', 'threshold'], test: klDivergence },
  chi_square: { parameters: ['column_a', 'column_b', 'critical_value', 'dependent'], test: chiSquare },
};

/** Inside a ROW, NULL is a value like any other, so two of them are a repeat. */
function uniqueKey(subject: Subject, key: readonly Sql[]): AuditTest {
  const distinct = sql`count(DISTINCT ${within(subject, sql`ROW(${joinSql(key, ', ')})`)})`;
  const probe = { aggregate: sql`${rowCount(subject)} - ${distinct}` };
  return { probe, offenders: repeatedKeys(subject, key), noun: 'duplicate row' };
}

function aggregate(statistic: string, value: Sql, isBad: (value: Sql) => Sql): AuditTest {
  return { statistic, probe: { aggregate: sql`ROW(${value}, ${isBad(value)})` } };
}

function valueCount(args: Arguments, subject: Subject): Sql {
  return sql`count(${values(args, subject)})`;
}

function values(args: Arguments, subject: Subject): Sql {
  return within(subject, args.column());
}

function sequentialValues(args: Arguments, subject: Subject): AuditTest {
  const column = args.column();
  return queryTest(sql`SELECT * FROM (
      SELECT lag(${column}) OVER (ORDER BY ${column}) AS previous, ${column} AS value FROM ${rowsOf(subject)}
    ) WHERE value <> previous + ${args.optional('interval') ?? '1'}`);
}

function exclusiveRanges(args: Arguments, subject: Subject): AuditTest {
  const [lower, upper] = [args.column('lower_bound_column'), args.column('upper_bound_column')];
  const window = sql`${partitioning(args)} ORDER BY ${lower}, ${upper}`;
  return queryTest(sql`SELECT * FROM (
      SELECT ${lower} AS lower_bound, ${upper} AS upper_bound, lead(${lower}) OVER (${window}) AS next_lower_bound
      FROM ${rowsOf(subject)}
    ) WHERE coalesce(lower_bound > upper_bound, true) OR upper_bound > next_lower_bound`);
}

/** Takes the columns alone, or the whole clause, with or without quotes around it. */
function partitioning(args: Arguments): Sql | string {
  const clause = args.clause('partition_clause');
  if (!clause || /^false$/i.test(clause.text)) return '';
  const unquoted = /^'(.*)'$/s.exec(clause.text)?.[1]?.replaceAll("''", "'");
  const written = unquoted === undefined ? clause : sql`${unquoted}`;
  return /^\s*partition\s+by\b/i.test(written.text) ? written : sql`PARTITION BY ${written}`;
}

function zScore(args: Arguments, subject: Subject): AuditTest {
  const number = sql`CAST(${args.column()} AS double)`;
  return queryTest(sql`SELECT * FROM (
      SELECT value, (number - mean) / nullif(deviation, 0) AS z_score
      FROM (SELECT ${args.column()} AS value, ${number} AS number FROM ${rowsOf(subject)})
      CROSS JOIN (SELECT avg(${number}) AS mean, stddev(${number}) AS deviation FROM ${rowsOf(subject)})
    ) WHERE abs(z_score) > ${args.value('threshold')}`);
}

/** In nats. Both columns have the same count of rows, so the ratio of two counts is that of the shares. */
function klDivergence(args: Arguments, subject: Subject): AuditTest {
  const query = sql`SELECT ROW(divergence, divergence > ${args.value('threshold')}) FROM (
      SELECT sum(in_source * ln(CAST(in_source AS double) / in_target)) / sum(in_source) AS divergence FROM (
        SELECT sum(is_source) AS in_source, sum(1 - is_source) AS in_target FROM (
          SELECT ${args.column('source_column')} AS value, 1 AS is_source FROM ${rowsOf(subject)}
          UNION ALL SELECT ${args.column('target_column')}, 0 FROM ${rowsOf(subject)}
        ) GROUP BY value
      ) WHERE in_source > 0
    )`;
  return { statistic: 'divergence', probe: { query } };
}

/** Pearson's statistic as n × Σ observed² / (row total × column total) − n, where empty cells need no row. */
function chiSquare(args: Arguments, subject: Subject): AuditTest {
  const contradicts = args.flag('dependent') ? '<=' : '>';
  const query = sql`SELECT ROW(statistic, statistic ${contradicts} ${args.value('critical_value')}) FROM (
      SELECT sum(observed) * (sum(observed * observed / total_a / total_b) - 1) AS statistic FROM (
        SELECT CAST(count(*) AS double) AS observed,
          sum(count(*)) OVER (PARTITION BY a) AS total_a, sum(count(*)) OVER (PARTITION BY b) AS total_b
        FROM (SELECT ${args.column('column_a')} AS a, ${args.column('column_b')} AS b FROM ${rowsOf(subject)})
        WHERE a IS NOT NULL AND b IS NOT NULL GROUP BY a, b
      )
    )`;
  return { statistic: 'chi-square statistic', probe: { query } };
}
