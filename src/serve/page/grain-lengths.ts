import { DAY_MS } from '../../core/time.ts';
import type { Dimension, GRANULARITIES, SemanticLayer } from '../../semantic/layer.ts';
import { follow } from '../../semantic/members.ts';
import type { GrainLengths } from './overview.ts';

const MEAN_MONTH_MS = (365.25 / 12) * DAY_MS;
const STANDARD: Readonly<Record<(typeof GRANULARITIES)[number], number>> = {
  second: 1_000,
  minute: 60_000,
  hour: 3_600_000,
  day: DAY_MS,
  week: 7 * DAY_MS,
  month: MEAN_MONTH_MS,
  quarter: 3 * MEAN_MONTH_MS,
  year: 12 * MEAN_MONTH_MS,
};

export function grainLengths(layer: SemanticLayer | undefined): GrainLengths {
  if (!layer) return {};
  const own = (key: string, { granularities }: Dimension): [string, number][] =>
    granularities.map(({ name, unit, length }) => [`${key}.${name}`, length * STANDARD[unit]]);
  const custom = [
    ...layer.models.flatMap(({ name, dimensions }) =>
      dimensions.flatMap((each) => own(`${name}.${each.name}`, each)),
    ),
    ...layer.metrics.flatMap(({ name, ts }) =>
      ts ? own(`${name}.ts`, follow(layer, 'dimensions', ts).member) : [],
    ),
  ];
  return { ...STANDARD, ...Object.fromEntries(custom) };
}
