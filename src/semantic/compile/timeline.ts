import { UserError } from '../../core/errors.ts';
import { isTimeType, type Metric } from '../layer.ts';
import type { Filter, MemberFilter } from '../query.ts';
import { type Bounds, filterBounds, narrowest, periodBounds } from './bounds.ts';
import { columnSql, leavesOf, type RowSql, type View } from './filters.ts';
import { type Found, lookUp } from './lookup.ts';
import { type Question, type Range, viewOf } from './question.ts';
import { divides } from './times.ts';

/** The time that a question's rolling windows move along. What it says of that time chooses periods, and no rows. */
export interface Timeline extends Bounds {
  /** None, if the question says nothing of time. */
  readonly time?: Found<'dimension'> | undefined;
  /** Which of the question's dimensions shows the periods. -1: there is only one, from `from` until `until`. */
  readonly position: number;
  /** Further tests of each period's start. */
  readonly periodFilters: readonly Filter[];
  /** The question without its ranges and filters on that time. */
  readonly rest: Question;
  readonly compared: Range | undefined;
}

export function timelineOf(question: Question, metric: Metric | undefined, compared?: Range): Timeline {
  const view = viewOf(question, metric);
  const ranges = [...question.ranges, ...(compared ? [compared] : [])];
  const shown = shownTime(question, view);
  const time = shown ?? filteredTime(question, ranges, view);
  const position = shown ? question.dimensions.indexOf(shown) : -1;
  if (!time) return { position, periodFilters: [], rest: question, compared };
  const column = columnSql(time, view);
  const isTime = (found: Found): boolean =>
    found.role === 'dimension' && columnSql(found, view).sql === column.sql;
  const onTime = question.rowFilters.filter((filter) =>
    leavesOf(filter).some((leaf) => isTime(tested(view, leaf))),
  );
  const granularity = shown && (shown.granularity?.toLowerCase() ?? 'day');
  const bounds = ranges.flatMap(({ dimension, period }) => (isTime(dimension) ? [periodBounds(period)] : []));
  const periodFilters: Filter[] = [];
  for (const filter of onTime) {
    const isBare = 'member' in filter && tested(view, filter).granularity === undefined;
    const found = isBare ? filterBounds(filter, view.clock) : undefined;
    if (found) bounds.push(found);
    else if (
      leavesOf(filter).every(
        (leaf) => isTime(tested(view, leaf)) && testsPeriods(tested(view, leaf), column, granularity),
      )
    )
      periodFilters.push(filter);
    else {
      const fix = 'Give it a range, or filter by the period that the result shows.';
      throw refusal(`cannot follow this filter on ${time.name}, which may cut through a period`, fix);
    }
  }
  const rest = {
    ...question,
    ranges: question.ranges.filter(({ dimension }) => !isTime(dimension)),
    rowFilters: question.rowFilters.filter((filter) => !onTime.includes(filter)),
  };
  return {
    ...narrowest(bounds, column),
    time: { ...time, granularity },
    position,
    periodFilters,
    rest,
    compared: compared && !isTime(compared.dimension) ? compared : undefined,
  };
}

export function refusal(fault: string, fix: string): UserError {
  return new UserError(`A rolling window ${fault}.`, { code: 'semantic-query', fix });
}

function tested({ layer }: View, { member }: MemberFilter): Found {
  return lookUp(layer, member, 'dimension', 'measure', 'segment');
}

/** The one that has a granularity. Failing that, a date is its own period. */
function shownTime({ dimensions, ungrouped }: Question, view: View): Found<'dimension'> | undefined {
  if (ungrouped) throw refusal('has no value for a single row', 'Group the query.');
  const times = dimensions.filter((each) => isTimeType(columnSql(each, view).type));
  const bucketed = times.filter(({ granularity }) => granularity !== undefined);
  const [only, second] = bucketed.length > 0 ? bucketed : times;
  if (!only) return undefined;
  const column = columnSql(only, view);
  if (second || times.some((each) => each !== only && columnSql(each, view).sql === column.sql))
    throw refusal('moves along one time, and this query shows several', 'Group by one, at one granularity.');
  if (only.granularity === undefined && column.type !== 'date')
    throw refusal(`needs periods, and ${only.name} has no granularity here`, 'Give it one, such as day.');
  return only;
}

/** A metric's own, or else the only one that has a range, or else the only one that has a filter. */
function filteredTime(
  { rowFilters }: Question,
  ranges: readonly Range[],
  view: View,
): Found<'dimension'> | undefined {
  const ranged = ranges.map(({ dimension }) => dimension);
  const filtered = rowFilters
    .flatMap(leavesOf)
    .map((leaf) => tested(view, leaf))
    .filter((found) => found.role === 'dimension')
    .filter(({ member }) => isTimeType(member.type));
  if (view.metric?.ts) return lookUp(view.layer, `${view.metric.name}.ts`, 'dimension');
  const candidates = ranged.length > 0 ? ranged : filtered;
  if (new Set(candidates.map((each) => columnSql(each, view).sql)).size < 2) return candidates[0];
  throw refusal('moves along one time, and this query limits several', 'Group by the one that you mean.');
}

/** Whether all of a period passes or fails together. */
function testsPeriods({ granularity }: Found, { type }: RowSql, shown: string | undefined): boolean {
  const unit = granularity?.toLowerCase() ?? (type === 'date' ? 'day' : undefined);
  return shown !== undefined && unit !== undefined && (unit === shown || divides(shown, unit));
}
