import { UserError } from '../../core/errors.ts';
import { aggregatesIn, columnsIn, columnsReadBy, valuesOf } from '../formulas.ts';
import { fansOut, type JoinGraph, type Path } from '../join-paths.ts';
import type { Aggregate, ColumnReference, Metric, SemanticModel } from '../layer.ts';
import { measureLookup, modelNamed } from '../members.ts';
import { type Question, type RowQuestion, rowQuestion } from './question.ts';
import { type RolledUp, withRollup } from './rollups.ts';
import { type Series, windowedRows } from './windows.ts';

/** Each is a scan of its own, and Trino limits the stages of a query. */
const MAX_PARTS = 48;

/** An aggregate, as one metric or the plain measures need it. */
export interface Value {
  readonly aggregate: Aggregate;
  readonly metric: Metric | undefined;
}

/** The share of a question that the rows of one model answer. Its joins start there, and so lose none of them. */
export interface Part extends RowQuestion {
  readonly home: SemanticModel;
  readonly steps: Path;
  readonly values: readonly Value[];
  /** Of the range that it is for, where ranges are compared. */
  readonly label: string | undefined;
  /** All that its keys, conditions and values read. */
  readonly columns: readonly ColumnReference[];
  readonly metric: Metric | undefined;
  /** Set if its values have a rolling window, and the question has periods. */
  readonly series?: Series | undefined;
  readonly rolledUp?: RolledUp | undefined;
}

interface Share {
  readonly home: string;
  readonly metric: Metric | undefined;
  readonly values: readonly Value[];
}

export function valueKey({ aggregate, metric }: Value): string {
  return JSON.stringify([aggregate, effectOf(metric)]);
}

/** All that a metric does to the rows of its measure. Metrics that do the same can share an aggregation. */
function effectOf(metric: Metric | undefined): unknown {
  return metric && [metric.segments, metric.ts];
}

export function planParts(question: Question, graph: JoinGraph): Part[] {
  const { layer, compared } = question;
  const values = question.everyMeasure.flatMap(({ member, metric }) =>
    aggregatesIn(member.formula, measureLookup(layer)).map((aggregate) => ({ aggregate, metric })),
  );
  const distinct = [...new Map(values.map((value) => [valueKey(value), value])).values()];
  const all = distinct.length > 0 ? shareValues(distinct, graph) : shareDimensions(question);
  const shares = question.ungrouped ? finestShares(question, all, graph) : all;
  if (shares.length * Math.max(1, compared.length) > MAX_PARTS)
    throw new UserError(`This query needs more than ${MAX_PARTS} separate aggregations.`, {
      code: 'semantic-query',
      fix: 'Split it.',
    });
  return (compared.length > 0 ? compared : [undefined]).flatMap((range) =>
    shares.map((share): Part => {
      const window = share.values[0]?.aggregate.window;
      const rows = window
        ? windowedRows(question, window, share.metric, range)
        : rowQuestion(question, share.metric, range);
      const columns = [
        ...[...rows.keys, ...rows.conditions].flatMap((each) => each.columns),
        ...share.values.flatMap(({ aggregate }) => columnsReadBy(aggregate)),
      ];
      const steps = graph.tree(
        share.home,
        columns.map(({ model }) => model),
      );
      const part = {
        ...rows,
        home: modelNamed(layer, share.home),
        steps,
        values: share.values,
        label: range?.label,
        columns,
        metric: share.metric,
      };
      return withRollup(part, question);
    }),
  );
}

/** Aggregates share a scan if they are over the same rows, and need the same joins that repeat rows. */
function shareValues(values: readonly Value[], graph: JoinGraph): Share[] {
  const shares = new Map<string, Share>();
  for (const value of values) {
    const { aggregate, metric } = value;
    const home = aggregate.model;
    const repeating = [valuesOf(aggregate), columnsIn(...aggregate.filters)].map((columns) =>
      [...new Set(columns.map(({ model }) => model))]
        .filter((model) => fansOut(graph.path(home, model)))
        .sort(),
    );
    const key = JSON.stringify([home, repeating, effectOf(metric), aggregate.window]);
    shares.set(key, { home, metric, values: [...(shares.get(key)?.values ?? []), value] });
  }
  return [...shares.values()];
}

/** With no measure, each dimension's model adds its rows, so that none is lost for lack of a match. */
function shareDimensions({ dimensions }: Question): Share[] {
  const shares = dimensions.map(({ model, metric }) => ({ home: model.name, metric, values: [] }));
  const metric = shares.find((share) => share.metric)?.metric;
  return [...new Map(shares.map((share) => [share.home, { ...share, metric }])).values()];
}

/** An ungrouped result has a row for each row of one model, so all else must have one value for that row. */
function finestShares({ dimensions }: Question, shares: readonly Share[], graph: JoinGraph): Share[] {
  const named = [
    ...new Set([...shares.map(({ home }) => home), ...dimensions.map(({ model }) => model.name)]),
  ];
  const finest = named.find((from) => named.every((to) => !fansOut(graph.path(from, to))));
  const coarser = shares.find(({ home, values }) => home !== finest && values.length > 0);
  if (finest && !coarser) return shares.filter(({ home }) => home === finest);
  const fault = finest
    ? `would repeat the measures of ${coarser?.home} on every row of ${finest}`
    : `would pair the rows of ${named.join(' and ')}, none of which decides the others`;
  throw new UserError(`An ungrouped result ${fault}.`, {
    code: 'semantic-query',
    fix: 'Group the query, or ask about one model at a time.',
  });
}
