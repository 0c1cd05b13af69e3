import { FINER_THAN_A_DAY } from '../../../../semantic/layer.ts';
import { type Member, metricsFirst, type QueryableModel } from '../../../../semantic/members.ts';
import type { Overview } from '../../overview.ts';
import { type Route, type Unknown, unknownIn } from '../route.ts';

export const MAX_ROWS = 2_000;
/** The grain that asks for a total over time. */
export const NO_GRAIN = 'none';
export const RANGES = [
  'last 7 days',
  'last 30 days',
  'last 12 months',
  'this month',
  'this year',
  'last year',
];

/** A custom range, as the REST API words it. Both days are included. */
const CUSTOM_RANGE = /^from (\d{4}-\d\d-\d\d) to (\d{4}-\d\d-\d\d)$/;

/** A metric, or one measure of a semantic model. */
export interface Subject {
  /** `model.measure`. */
  readonly key: string;
  readonly model: QueryableModel;
  readonly measure: Member;
}

/** What the explorer asks, and what else it could. Members are named `model.member`. */
export interface Question {
  readonly subject: Subject;
  readonly times: readonly string[];
  readonly time: string | undefined;
  readonly grains: readonly string[];
  readonly grain: string | undefined;
  /** About how long a period of the grain lasts. */
  readonly periodMs: number;
  readonly range: string | undefined;
  readonly splits: readonly string[];
  readonly by: string | undefined;
}

export function subjectsOf(models: readonly QueryableModel[]): Subject[] {
  return metricsFirst(models).flatMap((model) =>
    model.members
      .filter(({ role }) => role === 'measure')
      .map((measure) => ({ key: `${model.name}.${measure.name}`, model, measure })),
  );
}

export function titleOf({ model, measure }: Subject): string {
  return model.kind === 'metric' ? model.name : measure.name;
}

/** The first and the last day, if `range` is a custom one. */
export function customDays(range = ''): readonly [string, string] | undefined {
  const [, first, last] = CUSTOM_RANGE.exec(range) ?? [];
  return first && last ? [first, last] : undefined;
}

/** What `route` asks for that `question` cannot be asked with, as after a plan. */
export function unknownPart({ times, time, grains, splits }: Question, route: Route): Unknown | undefined {
  const ranges = time ? [...RANGES, ...(route.range && customDays(route.range) ? [route.range] : [])] : [];
  return (
    unknownIn(route, 'time', 'time dimension', times) ??
    unknownIn(route, 'grain', 'grain', [NO_GRAIN, ...grains]) ??
    unknownIn(route, 'range', 'period', ranges) ??
    unknownIn(route, 'by', 'split', splits)
  );
}

/** Ask it only if `unknownPart` finds nothing. */
export function questionFor(
  subject: Subject,
  { semantic: models, grainLengths }: Overview,
  route: Route,
): Question {
  const { model } = subject;
  const joined = models.filter(({ name }) => model.joins.some((join) => join.name === name));
  const dimensions = [model, ...joined].flatMap((owner) =>
    owner.members
      .filter(({ role }) => role === 'dimension')
      .map((member) => ({ ...member, key: `${owner.name}.${member.name}`, isOwn: owner === model })),
  );
  const times = dimensions.filter(
    ({ isOwn, granularities, name }) => isOwn && granularities && (model.kind === 'model' || name === 'ts'),
  );
  const time = times.find(({ key }) => key === route.time) ?? times[0];
  const grains = (time?.granularities ?? []).filter(
    (each) => time?.type !== 'date' || !FINER_THAN_A_DAY.includes(each),
  );
  const splits = dimensions.filter((each) => each !== time).map(({ key }) => key);
  const grain = route.grain ?? model.defaultGranularity ?? 'day';
  return {
    subject,
    times: times.map(({ key }) => key),
    time: time?.key,
    // A metric's own grain may be finer than its column, such as an hour of a date.
    grains: time ? [...new Set([...grains, model.defaultGranularity ?? 'day'])] : [],
    grain: time && route.grain !== NO_GRAIN ? grain : undefined,
    periodMs: grainLengths[`${time?.key}.${grain}`] ?? grainLengths[grain] ?? 0,
    range: route.range,
    splits,
    by: route.by,
  };
}

/** The REST `query`. Past the limit it is the oldest periods, or else the smallest values, that are left out. */
export function queryFor({ subject, time, grain, range, by }: Question): object {
  return {
    measures: [subject.key],
    dimensions: by ? [by] : [],
    timeDimensions: grain || range ? [{ dimension: time, granularity: grain, dateRange: range }] : [],
    order: [...(grain ? [[`${time}.${grain}`, 'desc']] : []), [subject.key, 'desc']],
    limit: MAX_ROWS + 1,
  };
}
