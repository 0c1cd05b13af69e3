import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';

/** One value to measure: an aggregate over the table under test, or a query of one row and one column. */
export type Probe = ({ readonly aggregate: Sql } | { readonly query: Sql }) & {
  /** A query for the same value, sent instead where Trino could not compile the probe. It is no part of a digest. */
  readonly sentAs?: Sql;
};

/** What a probe measured, or why Trino would not measure it. */
export type Reading = Value | QueryError;

export interface ProbeRun {
  readonly trino: Trino;
  /** What the aggregates read. Probes that are all queries need none. */
  readonly source?: Sql | undefined;
  /** Has Trino check the probes and read nothing. Only the errors among the readings then mean anything. */
  readonly analyseOnly?: boolean;
}

/** Each query or DISTINCT adds stages to a statement, and Trino refuses one of more than 150. */
const MAX_COSTLY_PROBES = 16;

/** Measures all the probes in one statement, with one scan for the aggregates, unless there are very many. */
export async function measure(run: ProbeRun, given: readonly Probe[]): Promise<Reading[]> {
  const probes = given.map((probe) => (probe.sentAs ? { query: probe.sentAs } : probe));
  if (probes.length === 0) return [];
  if (probes.filter(isCostly).length > MAX_COSTLY_PROBES) return measureHalves(run, probes);
  try {
    return await measureTogether(run, probes);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    // Halving finds the broken probes, so that they take the blame and the others still get a verdict.
    return probes.length === 1 ? [error] : measureHalves(run, probes);
  }
}

export function countOf(rows: Sql): { readonly query: Sql } {
  return { query: sql`SELECT count(*) FROM (\n${rows}\n)` };
}

/** The fields of a ROW, which is how one probe measures several things. */
export function fieldsOf(row: Value): Value[] {
  return Object.values(row ?? {});
}

function isCostly(probe: Probe): boolean {
  return 'query' in probe || probe.aggregate.text.includes('DISTINCT');
}

async function measureHalves(run: ProbeRun, probes: readonly Probe[]): Promise<Reading[]> {
  const middle = Math.ceil(probes.length / 2);
  return [...(await measure(run, probes.slice(0, middle))), ...(await measure(run, probes.slice(middle)))];
}

async function measureTogether(run: ProbeRun, probes: readonly Probe[]): Promise<Value[]> {
  const aggregates = probes.flatMap((probe, index) =>
    'aggregate' in probe ? [sql`${probe.aggregate} AS p${String(index)}`] : [],
  );
  const queries = probes.flatMap((probe, index) =>
    'query' in probe ? [sql`(${probe.query}) AS q${String(index)} (p${String(index)})`] : [],
  );
  const scan =
    aggregates.length > 0 ? [sql`(SELECT ${joinSql(aggregates, ',\n')}\nFROM ${run.source ?? ''})`] : [];
  const names = probes.map((_, index) => `p${index}`).join(', ');
  const statement = sql`SELECT ${names} FROM\n${joinSql([...scan, ...queries], '\nCROSS JOIN ')}`;
  const { rows } = await run.trino.query(
    run.analyseOnly ? sql`EXPLAIN (TYPE VALIDATE) ${statement}` : statement,
  );
  return probes.map((_, index) => rows[0]?.[index] ?? null);
}
