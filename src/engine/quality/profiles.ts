import { plainNumber } from '../../core/fraction.ts';
import { type Sql, sql } from '../../core/sql/fragment.ts';
import type { Column } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { isNumberType } from '../../core/sql/types.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { didYouMean } from '../../core/words.ts';
import { fieldsOf, measure, type Probe } from './probe.ts';
import type { QualityResult } from './result.ts';
import { exactMean, exactSum } from './subject.ts';

interface ProfileRun {
  readonly trino: Trino;
  readonly source: Sql;
  readonly columns: readonly Column[];
  /** The columns to profile, as the user wrote them. */
  readonly names: readonly string[];
}

export type ColumnProfile = Pick<QualityResult, 'name' | 'status' | 'message' | 'statistics'>;

/** Some named figures, and the probe that gives a ROW of them. */
interface Figures {
  readonly names: readonly string[];
  readonly probe: Probe;
}

const TEXT_TYPE = /^(?:var)?char\b/;
const TIME_TYPE = /^(?:date|time)/;
const BUCKETS = '10';
const FREQUENT_VALUES = '5';

/** One profile for each column. One that cannot be taken fails. */
export async function profileColumns({
  trino,
  source,
  columns,
  names,
}: ProfileRun): Promise<ColumnProfile[]> {
  const planned = [...new Set(names.map((name) => name.toLowerCase()))].map((name) => {
    const column = columns.find((candidate) => candidate.name.toLowerCase() === name);
    return { name, figures: column ? figuresFor(column, source) : [] };
  });
  const readings = await measure(
    { trino, source },
    planned.flatMap(({ figures }) => figures.map(({ probe }) => probe)),
  );
  return planned.map(({ name, figures }) => {
    const own = readings.splice(0, figures.length);
    if (figures.length === 0) {
      const suggestion = didYouMean(
        name,
        columns.map((column) => column.name),
      );
      return { name, status: 'fail', message: `there is no such column. ${suggestion}`.trim() };
    }
    const error = own.find((reading) => reading instanceof QueryError);
    if (error) return { name, status: 'fail', message: `could not run: ${error.message}` };
    const statistics = Object.fromEntries(
      figures.flatMap(({ names }, index) => figureTexts(names, own[index] as Value)),
    );
    const { rows, nulls, distinct } = statistics;
    return { name, status: 'pass', message: `${rows} rows, ${nulls} NULL, ${distinct} distinct`, statistics };
  });
}

function figuresFor({ name, type }: Column, source: Sql): Figures[] {
  const column = quoteIdentifier(name);
  const extremes = { min: `min(${column})`, max: `max(${column})` };
  const counts = aggregates({ rows: 'count(*)', nulls: `count(*) - count(${column})` });
  const common = [counts, frequencies(column, source, TEXT_TYPE.test(type))];
  if (TIME_TYPE.test(type)) return [...common, aggregates(extremes)];
  if (TEXT_TYPE.test(type)) {
    const length = `length(${column})`;
    return [
      ...common,
      aggregates({
        min_length: `min(${length})`,
        max_length: `max(${length})`,
        avg_length: `avg(${length})`,
      }),
    ];
  }
  if (!isNumberType(type)) return common;
  const moments = {
    avg: exactMean(sql`${column}`).text,
    sum: exactSum(sql`${column}`).text,
    stddev: `stddev(${column})`,
    variance: `variance(${column})`,
  };
  return [...common, aggregates({ ...extremes, ...moments }), histogram(column, source)];
}

function aggregates(byName: Readonly<Record<string, string>>): Figures {
  return { names: Object.keys(byName), probe: { aggregate: sql`ROW(${Object.values(byName).join(', ')})` } };
}

/** `duplicates` counts the values that occur more than once, as the rule duplicate_count does. */
function frequencies(column: string, source: Sql, withCommonest: boolean): Figures {
  const commonest = `min_by(format('%s (%s)', value, n), ROW(-n, value), ${FREQUENT_VALUES})`;
  const query = sql`SELECT ROW(count(*), count_if(n > 1), ${withCommonest ? `array_join(${commonest}, ', ')` : 'NULL'})
    FROM (SELECT ${column} AS value, count(*) AS n FROM ${source} WHERE ${column} IS NOT NULL GROUP BY 1)`;
  return { names: ['distinct', 'duplicates', 'frequent'], probe: { query } };
}

/** The counts in equally wide buckets from the least value to the greatest. */
function histogram(column: string, source: Sql): Figures {
  const numbers = sql`(SELECT value FROM (SELECT CAST(${column} AS double) AS value FROM ${source}) WHERE is_finite(value))`;
  const query = sql`SELECT ROW(array_join(transform(sequence(1, ${BUCKETS}), b -> coalesce(element_at(counts, b), 0)), ' '))
    FROM (
      SELECT histogram(IF(low = high, 1, least(width_bucket(value, low, high, ${BUCKETS}), ${BUCKETS}))) AS counts
      FROM ${numbers} CROSS JOIN (SELECT min(value) AS low, max(value) AS high FROM ${numbers})
    )`;
  return { names: ['histogram'], probe: { query } };
}

function figureTexts(names: readonly string[], row: Value): [string, string][] {
  return fieldsOf(row).flatMap((value, index) =>
    value === null ? [] : [[names[index] ?? '', plainNumber(valueText(value))]],
  );
}
