import { UserError } from '../../core/errors.ts';
import { type Found, lookUp } from '../../semantic/compile/lookup.ts';
import { columnName } from '../../semantic/compile/question.ts';
import { isTimeType, type SemanticLayer } from '../../semantic/layer.ts';
import { type Filter, parseQuery, type SemanticQuery, type TimeDimension } from '../../semantic/query.ts';
import { namesIn, resolveName } from './names.ts';
import { readWhere } from './where.ts';

export interface QueryFlags {
  readonly metrics?: readonly string[];
  readonly groupBy?: readonly string[];
  readonly where?: readonly string[];
  readonly segments?: readonly string[];
  readonly grain?: string;
  readonly start?: string;
  readonly end?: string;
  readonly range?: string;
  readonly time?: string;
  readonly timezone?: string;
  readonly order?: readonly string[];
  readonly limit?: number;
  readonly offset?: number;
  readonly joinPath?: readonly string[];
}

interface Asked {
  readonly layer: SemanticLayer;
  readonly measures: readonly Found<'measure'>[];
  readonly dimensions: readonly Found<'dimension'>[];
  /** What `--time` names. */
  readonly time: Found<'dimension'> | undefined;
}

/** Unlike a request to the server, it has no limit unless it is given one. */
export function queryFromFlags(layer: SemanticLayer, flags: QueryFlags): SemanticQuery {
  const measures = namesIn(flags.metrics).map((name) => resolveName(layer, name, [], 'measure'));
  const near = measures.flatMap(({ metric, model }) => [...(metric ? [metric.name] : []), model.name]);
  const dimension = (name: string): Found<'dimension'> => resolveName(layer, name, near, 'dimension');
  const dimensions = namesIn(flags.groupBy).map(dimension);
  const asked = {
    layer,
    measures,
    dimensions,
    time: flags.time === undefined ? undefined : dimension(flags.time),
  };
  const shown = withGrain(asked, flags.grain);
  const { timeDimensions, bounds } = timeRange(asked, flags);
  const query = parseQuery({
    measures: measures.map(({ name }) => name),
    dimensions: shown.map(columnName),
    timeDimensions,
    filters: [...bounds, ...(flags.where ?? []).flatMap((text) => readWhere(text, layer, near))],
    segments: namesIn(flags.segments).map((name) => resolveName(layer, name, near, 'segment').name),
    order:
      flags.order &&
      namesIn(flags.order).map((term) => orderTerm(term, { ...asked, dimensions: shown }, near)),
    offset: flags.offset,
    timezone: flags.timezone,
    joinHints: flags.joinPath?.map((path) => namesIn([path])),
  });
  return { ...query, limit: flags.limit ?? Infinity };
}

/** The grain goes to a time that is grouped by, if there is one. Otherwise the time comes first. */
function withGrain(asked: Asked, granularity: string | undefined): readonly Found<'dimension'>[] {
  const { dimensions } = asked;
  if (granularity === undefined) return dimensions;
  const open = dimensions.filter((each) => each.granularity === undefined);
  const time = asked.time ?? onlyTime(open) ?? metricTime(asked) ?? modelTime(asked);
  const isTime = (each: Found<'dimension'>): boolean =>
    each.name === time.name && each.granularity === undefined;
  const shown = dimensions.some(isTime) ? dimensions : [{ ...time, granularity: undefined }, ...dimensions];
  return shown.map((each) => (isTime(each) ? { ...each, granularity } : each));
}

function timeRange(asked: Asked, flags: QueryFlags): { timeDimensions: TimeDimension[]; bounds: Filter[] } {
  const { start, end, range, grain } = flags;
  if (range !== undefined && (start ?? end) !== undefined)
    throw usage('--range cannot be combined with --start or --end.', 'Keep one of them.');
  if ((range ?? start ?? end) === undefined) {
    if (asked.time && grain === undefined)
      throw usage('--time alone changes nothing.', 'Add --grain, --range, --start or --end.');
    return { timeDimensions: [], bounds: [] };
  }
  const { name } = asked.time ?? metricTime(asked) ?? onlyTime(asked.dimensions) ?? modelTime(asked);
  const dateRange = start !== undefined && end !== undefined ? ([start, end] as const) : range;
  if (dateRange !== undefined) return { timeDimensions: [{ dimension: name, dateRange }], bounds: [] };
  const operator = start === undefined ? 'beforeOrOnDate' : 'afterOrOnDate';
  return { timeDimensions: [], bounds: [{ member: name, operator, values: [start ?? end ?? ''] }] };
}

function metricTime({ layer, measures }: Asked): Found<'dimension'> | undefined {
  const metric = measures.find((each) => each.metric)?.metric;
  return metric && lookUp(layer, `${metric.name}.ts`, 'dimension');
}

function onlyTime(dimensions: Asked['dimensions']): Found<'dimension'> | undefined {
  const times = dimensions.filter(({ member }) => isTimeType(member.type));
  const names = [...new Set(times.map(({ name }) => name))];
  if (names.length > 1) throw whichTime(names);
  return times[0];
}

function modelTime({ layer, measures, dimensions }: Asked): Found<'dimension'> {
  const models = new Set((measures.length > 0 ? measures : dimensions).map(({ model }) => model));
  const times = [...models].flatMap(({ name, dimensions: all }) =>
    all.filter((each) => each.public && isTimeType(each.type)).map((each) => `${name}.${each.name}`),
  );
  if (times[0] === undefined || times.length > 1) throw whichTime(times);
  return lookUp(layer, times[0], 'dimension');
}

function whichTime(candidates: readonly string[]): UserError {
  const choices = candidates.length > 0 ? `: ${candidates.join(' or ')}` : '';
  return usage(
    'It is not clear which time the grain or the range is about.',
    `Name a time dimension with --time${choices}.`,
  );
}

/** `name`, `name:desc`, `name desc` or `-name`. A column of the result may go by any part of its name. */
function orderTerm(term: string, { layer, dimensions }: Asked, near: readonly string[]): [string, string] {
  const [, minus, name = term, direction = minus ? 'desc' : 'asc'] =
    /^(-)?(.+?)(?:[:\s]+(asc|desc))?$/i.exec(term) ?? [];
  const shown = dimensions
    .map(columnName)
    .filter((column) => column.toLowerCase().split('.').slice(1).includes(name.toLowerCase()));
  const [only] =
    shown.length === 1 ? shown : [columnName(resolveName(layer, name, near, 'dimension', 'measure'))];
  return [only ?? name, direction];
}

function usage(message: string, fix: string): UserError {
  return new UserError(message, { code: 'semantic-query', fix, exitCode: 2 });
}
