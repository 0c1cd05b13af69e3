import { UserError } from '../core/errors.ts';
import { didYouMean } from '../core/words.ts';
import { findNamed, type Metric, type SemanticLayer } from './layer.ts';
import { parseQuery, type SemanticQuery } from './query.ts';

/** As a request gives them: `parseQuery` checks the values. */
interface MetricRequest {
  /** The metric's own short names, or `model.dimension`. */
  readonly dimensions?: readonly string[] | undefined;
  /** Absent: the metric's own. */
  readonly granularity?: string | undefined;
  readonly timezone?: string | undefined;
  readonly filters?: unknown;
  readonly limit?: number | string | undefined;
  readonly offset?: number | string | undefined;
}

/** A metric over time, or its total if it has no `ts`. */
export function metricQuery(layer: SemanticLayer, name: string, request: MetricRequest): SemanticQuery {
  const metric = findNamed(layer.metrics, name);
  if (!metric) {
    const known = layer.metrics.map((each) => each.name);
    throw new UserError(`There is no metric ${name}.`, {
      code: 'semantic-query',
      fix: `${didYouMean(name, known)}${known.length > 0 ? `The metrics are: ${known.join(', ')}.` : 'Add a `kind: metric` file and run `ldk plan`.'}`,
    });
  }
  const { dimensions = [], granularity = metric.ts && metric.granularity } = request;
  if (granularity && !metric.ts) throw timeless(metric);
  return parseQuery({
    measures: [`${metric.name}.measure`],
    dimensions: dimensions.map((each) => (each.includes('.') ? each : `${metric.name}.${each}`)),
    timeDimensions: granularity ? [{ dimension: `${metric.name}.ts`, granularity }] : [],
    filters: request.filters,
    timezone: request.timezone,
    limit: request.limit,
    offset: request.offset,
  });
}

export function timeless({ name, place }: Metric): UserError {
  return new UserError(`The metric ${name} has no ts, so it has no time grain or time range.`, {
    code: 'semantic-query',
    place,
    fix: 'Ask for its total, or add `ts: model.column` to the metric and run `ldk plan`.',
  });
}
