import { asUserError } from '../../core/errors.ts';
import { fractionText, parseFraction, percentage, subtract } from '../../core/fraction.ts';
import type { Mask } from '../../core/mask.ts';
import { bothSides, type Pair } from '../../core/sql/comparable.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { tableKey } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import { isNumberType } from '../../core/sql/types.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';
import { exactJson, valueText } from '../../core/trino/value-text.ts';
import { overModels, type Published } from '../../engine/published.ts';
import { answerQuery } from '../../semantic/answer.ts';
import { type CompiledQuery, compileQuery } from '../../semantic/compile.ts';
import { aggregatesIn } from '../../semantic/formulas.ts';
import { findNamed, type SemanticLayer } from '../../semantic/layer.ts';
import { follow, measureLookup, withoutPolicies, withoutRollups } from '../../semantic/members.ts';
import { metricQuery } from '../../semantic/metric-query.ts';
import type { SemanticQuery } from '../../semantic/query.ts';
import { maskValue } from './mask.ts';
import { diffRelations } from './tables.ts';

/** Enough to print the difference of any two doubles in full. */
const ALL_PLACES = 400;

/** A metric's total over all time. A side that lacks the metric, or could not answer, has no value. */
export interface MetricMove extends Partial<Pair<Value>> {
  readonly metric: string;
  readonly status: 'added' | 'removed' | 'changed' | 'same' | 'failed';
  /** Exact, where both are finite numbers. */
  readonly change?: string | undefined;
  /** To six places, unless it was zero before. */
  readonly percent?: string | undefined;
  /** Where both sides have one granularity: how many periods either has, and how many of them differ. */
  readonly periods?:
    | { readonly granularity: string; readonly all: number; readonly differing: number }
    | undefined;
  readonly error?: string | undefined;
}

export interface Reach {
  /** For each model that differs, the columns that do, or `rows` if that may be any. */
  readonly differing: ReadonlyMap<string, readonly string[] | 'rows'>;
  /** Absent: all. */
  readonly selected?: ReadonlySet<string> | undefined;
}

/** The metrics that read something that differs, or whose own definition does. */
export function affectedMetrics(published: Pair<Published>, { differing, selected }: Reach): string[] {
  // Over one set of names, the SQL differs only where the definitions do.
  const layers = bothSides((side) => overModels(published[side]));
  const names = new Set(
    [...layers.after.metrics, ...layers.before.metrics].map(({ name }) => name.toLowerCase()),
  );
  const isReached = (name: string, queryOf: typeof totalQuery): boolean => {
    const { before, after } = bothSides((side) => {
      try {
        return queryOf(layers[side], name);
      } catch (error) {
        const home = findNamed(layers[side].metrics, name)?.measure.split('.')[0] ?? '';
        const table = findNamed(layers[side].models, home)?.table;
        return { sql: quoteString(asUserError(error).message), reads: table ? [table] : [] };
      }
    });
    const reads = [before, after].flatMap((query) => query?.reads.map(tableKey) ?? []);
    if (selected && !reads.some((key) => selected.has(key))) return false;
    if (before?.sql !== after?.sql) return true;
    const named = new Set(tokensOf(after?.sql ?? '').map(nameOf));
    return reads.some((key) => {
      const columns = differing.get(key) ?? [];
      return columns === 'rows' || columns.some((column) => named.has(column));
    });
  };
  return [...names].filter((name) => isReached(name, totalQuery) || isReached(name, periodQuery));
}

export async function moveOf(
  trino: Trino,
  published: Pair<Published>,
  metric: string,
  mask: Mask,
): Promise<MetricMove> {
  try {
    const queries = bothSides((side) => totalQuery(published[side].layer, metric));
    const [before, after] = await Promise.all(
      Object.values(queries).map(async (query) => {
        if (!query) return undefined;
        const total = (await answerQuery(trino, query)).rows[0]?.at(-1) ?? null;
        return givesNumber(query) ? total : maskValue(total, mask);
      }),
    );
    if (before === undefined) return { metric, status: 'added', after };
    if (after === undefined) return { metric, status: 'removed', before };
    const areNumbers = Object.values(queries).every(givesNumber);
    const { isSame, ...change } = changeOf({ before, after }, areNumbers);
    const periods = await periodsOf(trino, published, metric);
    return {
      metric,
      status: isSame && !periods?.differing ? 'same' : 'changed',
      before,
      after,
      ...change,
      periods,
    };
  } catch (error) {
    const { code, message } = asUserError(error);
    if (!(error instanceof QueryError) && !['broken-key', 'semantic-query', 'unsupported'].includes(code))
      throw error;
    return { metric, status: 'failed', error: mask(message) };
  }
}

function givesNumber(query: CompiledQuery | undefined): boolean {
  return isNumberType(query?.columns.at(-1)?.type ?? '');
}

function changeOf(
  totals: Pair<Value>,
  areNumbers: boolean,
): Pick<MetricMove, 'change' | 'percent'> & { isSame: boolean } {
  const { before, after } = bothSides((side) =>
    areNumbers ? parseFraction(valueText(totals[side])) : undefined,
  );
  if (!before || !after) return { isSame: exactJson(totals.before) === exactJson(totals.after) };
  const change = subtract(after, before);
  return {
    isSame: change.numerator === 0n,
    change: fractionText(change, ALL_PLACES),
    percent: before.numerator === 0n ? undefined : fractionText(percentage(change, before), 6),
  };
}

/** A total stays the same when amounts only move from one day to another. */
async function periodsOf(
  trino: Trino,
  published: Pair<Published>,
  name: string,
): Promise<MetricMove['periods']> {
  const grains = bothSides((side) => {
    const metric = findNamed(published[side].layer.metrics, name);
    return metric?.ts && metric.granularity;
  });
  if (!grains.after || grains.after !== grains.before) return undefined;
  const relations = bothSides((side) => {
    const { sql, columns } = periodQuery(published[side].layer, name) as CompiledQuery;
    return { query: sql, columns };
  });
  const key = relations.after.columns.slice(0, 1).map((column) => column.name);
  const { rows } = await diffRelations(trino, relations, { key, samples: 0 });
  const all = rows.before + rows.added;
  return { granularity: grains.after, all, differing: all - rows.unchanged };
}

/** A rolling window has no total, so its latest period stands for one. */
function totalQuery(layer: SemanticLayer, name: string): CompiledQuery | undefined {
  const metric = findNamed(layer.metrics, name);
  if (!metric) return undefined;
  const { formula } = follow(layer, 'measures', metric.measure).member;
  const query: SemanticQuery =
    metric.ts && aggregatesIn(formula, measureLookup(layer)).some(({ window }) => window)
      ? { ...metricQuery(layer, name, { limit: 1 }), order: [[`${metric.name}.ts`, 'desc']] }
      : { measures: [`${metric.name}.measure`] };
  return compileQuery(withoutPolicies(withoutRollups(layer)), query, { now: Date.now() });
}

function periodQuery(layer: SemanticLayer, name: string): CompiledQuery | undefined {
  if (!findNamed(layer.metrics, name)?.ts) return undefined;
  const query = { ...metricQuery(layer, name, {}), order: [], limit: Infinity };
  return compileQuery(withoutPolicies(withoutRollups(layer)), query, { now: Date.now() });
}
