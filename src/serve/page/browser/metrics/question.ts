import { FINER_THAN_A_DAY } from '../../../../semantic/layer.ts';
import { type Member, metricsFirst, type QueryableModel } from '../../../../semantic/members.ts';
import type { Route } from '../route.ts';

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

/** Whatever in `route` no longer applies, as after a plan, falls back to its default. */
export function questionFor(subject: Subject, models: readonly QueryableModel[], route: Route): Question {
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
  const grain = grains.find((each) => each === route.grain) ?? model.defaultGranularity ?? 'day';
  return {
    subject,
    times: times.map(({ key }) => key),
    time: time?.key,
    grains,
    grain: time && route.grain !== NO_GRAIN ? grain : undefined,
    range: time && RANGES.find((each) => each === route.range),
    splits,
    by: splits.find((each) => each === route.by),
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
