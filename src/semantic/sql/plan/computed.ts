import { lookUp } from '../../compile/lookup.ts';
import { trueKey } from '../../compile/policies.ts';
import {
  type Aggregate,
  type Dimension,
  findNamed,
  type Measure,
  type SemanticLayer,
  type SemanticModel,
} from '../../layer.ts';
import { modelNamed } from '../../members.ts';
import { lacks } from '../errors.ts';
import { SUNDAY_WEEK } from './periods.ts';

// What a statement computes from dimensions is added to a copy of the layer. So it is compiled as any member is:
// before measures are aggregated, and after policies are applied.

/** The compiler moves a timestamp to the query's zone, which these have been already. */
const OPAQUE = 'computed';

export interface Extended {
  readonly layer: SemanticLayer;
  /** As a query names it. */
  readonly member: string;
}

/** `table` is the model or the metric that it is named through, and `model` is the one whose rows it describes. */
export interface Owner {
  readonly table: string;
  readonly model: string;
}

export function withDimension(
  layer: SemanticLayer,
  owner: Owner,
  computed: NonNullable<Dimension['computed']>,
  isCondition: boolean,
): Extended {
  const model = modelNamed(layer, owner.model);
  const name = newName(layer);
  const dimension = {
    ...named(name, model),
    column: model.grain[0] ?? '',
    type: isCondition ? 'boolean' : OPAQUE,
    granularities: [],
    computed,
  };
  const reference = { name, ref: `${model.name}.${name}`, meta: {} };
  const metrics = layer.metrics.map((each) =>
    each.name === owner.table ? { ...each, dimensions: [...each.dimensions, reference] } : each,
  );
  return {
    layer: replaced({ ...layer, metrics }, { ...model, dimensions: [...model.dimensions, dimension] }),
    member: `${owner.table}.${name}`,
  };
}

export function withMeasure(layer: SemanticLayer, owner: Owner, aggregate: Aggregate): Extended {
  const model = modelNamed(layer, owner.model);
  const name = newName(layer);
  const measure: Measure = {
    ...named(name, model),
    kind: 'number',
    type: OPAQUE,
    formula: [aggregate],
  };
  const extended = replaced(layer, { ...model, measures: [...model.measures, measure] });
  const metric = findNamed(layer.metrics, owner.table);
  if (!metric) return { layer: extended, member: `${model.name}.${name}` };
  const twin = { ...metric, name, measure: `${model.name}.${name}` };
  return { layer: { ...extended, metrics: [...layer.metrics, twin] }, member: `${name}.measure` };
}

/** A segment of the rows of a join to which the model gave a row. */
export function withPresence(layer: SemanticLayer, modelName: string): Extended {
  const model = modelNamed(layer, modelName);
  const name = newName(layer);
  const key = { model: model.name, column: model.grain[0] ?? '' };
  // A mask may be NULL.
  if (trueKey(layer, key).column !== key.column)
    throw lacks(`LEFT JOIN … ON from ${model.name} while its grain is masked`, 'Write JOIN or CROSS JOIN.');
  const condition = [key, ' IS NOT NULL'];
  return {
    layer: replaced(layer, { ...model, segments: [...model.segments, { ...named(name, model), condition }] }),
    member: `${model.name}.${name}`,
  };
}

export function withSundayWeeks(layer: SemanticLayer, time: string): Extended {
  const { model, member } = lookUp(layer, time, 'dimension');
  const weeks = {
    ...named(SUNDAY_WEEK, model),
    unit: 'day',
    length: 7,
    origin: Date.UTC(1970, 0, 4),
    shiftSeconds: 0,
  } as const;
  const dimensions = model.dimensions.map((each) =>
    each.name === member.name ? { ...each, granularities: [...each.granularities, weeks] } : each,
  );
  return { layer: replaced(layer, { ...model, dimensions }), member: `${time}.${SUNDAY_WEEK}` };
}

/** No name in a file can have a `#`. */
function newName({ models }: SemanticLayer): string {
  return `#${models.reduce((sum, each) => sum + each.dimensions.length + each.measures.length + each.segments.length, 0)}`;
}

function named(
  name: string,
  { place }: SemanticModel,
): Pick<Dimension, 'name' | 'meta' | 'place' | 'public'> {
  return { name, meta: {}, place, public: true };
}

function replaced(layer: SemanticLayer, model: SemanticModel): SemanticLayer {
  return { ...layer, models: layer.models.map((each) => (each.name === model.name ? model : each)) };
}
