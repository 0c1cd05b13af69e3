import { UserError } from '../../core/errors.ts';
import type { Metric, SemanticLayer } from '../layer.ts';
import { follow } from '../members.ts';
import type { Filter, SemanticQuery } from '../query.ts';
import { periodBounds } from './bounds.ts';
import { requireTime } from './conditions.ts';
import {
  columnSql,
  dimensionSql,
  leavesOf,
  type RowSql,
  rowFilter,
  segmentSql,
  splitFilters,
  type View,
  withinBounds,
} from './filters.ts';
import { type Found, lookUp } from './lookup.ts';
import { type Clock, clockIn, type Period, readPeriod } from './moments.ts';
import { restrictionOf } from './policies.ts';
import { withinPeriod } from './times.ts';

export const COMPARED_COLUMN = 'compareDateRange';

/** A query whose names have been looked up. */
export interface Question {
  readonly layer: SemanticLayer;
  readonly clock: Clock;
  readonly dimensions: readonly Found<'dimension'>[];
  readonly measures: readonly Found<'measure'>[];
  /** Those, and the measures that it only filters or sorts by. */
  readonly everyMeasure: readonly Found<'measure'>[];
  readonly segments: readonly Found<'segment'>[];
  readonly ranges: readonly Range[];
  /** The whole question is asked once for each. */
  readonly compared: readonly (Range & { readonly label: string })[];
  readonly rowFilters: readonly Filter[];
  readonly groupFilters: readonly Filter[];
  readonly ungrouped: boolean;
}

export interface Range {
  readonly dimension: Found<'dimension'>;
  readonly period: Period;
}

/** What a question does to rows before it aggregates them. */
export interface RowQuestion {
  readonly keys: readonly RowSql[];
  readonly conditions: readonly RowSql[];
}

export function readQuestion(layer: SemanticLayer, query: SemanticQuery, now: number): Question {
  const clock = clockIn(query.timezone ?? 'UTC', now);
  const times = (query.timeDimensions ?? []).map((each) => {
    const found = lookUp(layer, each.dimension, 'dimension');
    requireTime(found.member, found.name);
    return { ...each, dimension: { ...found, granularity: each.granularity ?? found.granularity } };
  });
  const dimensions = distinct([
    ...(query.dimensions ?? []).map((name) => lookUp(layer, name, 'dimension')),
    ...times.map(({ dimension }) => dimension).filter(({ granularity }) => granularity !== undefined),
  ]);
  const measures = distinct((query.measures ?? []).map((name) => lookUp(layer, name, 'measure')));
  if (dimensions.length + measures.length === 0) {
    throw new UserError('This query only filters, and asks for nothing.', {
      code: 'semantic-query',
      fix: 'Add a measure, a dimension, or a granularity for the time dimension.',
    });
  }
  const { rows, groups } = splitFilters(layer, query.filters ?? []);
  const sortedBy = (query.order ?? []).filter(([name]) => name !== COMPARED_COLUMN);
  const mentioned = [
    ...groups.flatMap(leavesOf).map(({ member }) => member),
    ...sortedBy.map(([name]) => name),
  ]
    .map((name) => lookUp(layer, name, 'dimension', 'measure'))
    .filter((found) => found.role === 'measure');
  const everyMeasure = distinct([...measures, ...mentioned]);
  // A measure may read only other models, and is still its own model's to give or withhold.
  for (const { model } of everyMeasure) restrictionOf(layer, model);
  if (times.filter(({ compareDateRange }) => compareDateRange).length > 1)
    throw new UserError('Two time dimensions have a compareDateRange.', {
      code: 'semantic-query',
      fix: 'Keep one of them.',
    });
  return {
    layer,
    clock,
    dimensions,
    measures,
    everyMeasure,
    segments: (query.segments ?? []).map((name) => lookUp(layer, name, 'segment')),
    ranges: times.flatMap(({ dimension, dateRange }) =>
      dateRange === undefined ? [] : [{ dimension, period: readPeriod(dateRange, clock) }],
    ),
    compared: times.flatMap(({ dimension, compareDateRange = [] }) => {
      const labelled = new Map(compareDateRange.map((range) => [[range].flat().join(' - '), range]));
      return [...labelled].map(([label, range]) => ({ dimension, label, period: readPeriod(range, clock) }));
    }),
    rowFilters: rows,
    groupFilters: groups,
    ungrouped: query.ungrouped ?? false,
  };
}

/** For the measures of `metric`, which brings its own segments and time. `compared` is one of the compared ranges. */
export function rowQuestion(question: Question, metric: Metric | undefined, compared?: Range): RowQuestion {
  const { layer, clock } = question;
  const view = viewOf(question, metric);
  const segments = new Set([
    ...(metric?.segments ?? []).map(({ ref }) => follow(layer, 'segments', ref).member),
    ...question.segments.map(({ member }) => member),
  ]);
  const ranges = [...question.ranges, ...(compared ? [compared] : [])].map(({ dimension, period }) => {
    const column = columnSql(dimension, view);
    return {
      ...withinBounds(column, periodBounds(period), clock.zone),
      sql: withinPeriod(column, period, clock.zone),
    };
  });
  return {
    keys: question.dimensions.map((found) => dimensionSql(found, view)),
    conditions: [
      ...[...segments].map(segmentSql),
      ...ranges,
      ...question.rowFilters.map((filter) => rowFilter(filter, view)),
    ],
  };
}

export function viewOf({ layer, clock, everyMeasure }: Question, metric: Metric | undefined): View {
  return { layer, clock, metric, measured: everyMeasure.flatMap((each) => each.metric ?? []) };
}

export function hasOneRow({ dimensions, compared, ungrouped }: Question): boolean {
  return dimensions.length + compared.length === 0 && !ungrouped;
}

/** The name of its column in the result. */
export function columnName({ name, granularity }: Pick<Found, 'name' | 'granularity'>): string {
  return granularity === undefined ? name : `${name}.${granularity.toLowerCase()}`;
}

function distinct<T extends Found>(found: readonly T[]): T[] {
  return [...new Map(found.map((each) => [columnName(each), each])).values()];
}
