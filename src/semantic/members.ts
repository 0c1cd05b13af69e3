import type {
  ColumnReference,
  Dimension,
  Measure,
  MeasureKind,
  MeasureReference,
  Meta,
  Metric,
  SemanticLayer,
  SemanticModel,
} from './layer.ts';
import { findNamed, granularityNames, isTimeType } from './layer.ts';

export type Role = 'dimension' | 'measure' | 'segment';

/** Queries name it `model.name`. */
export interface Member {
  readonly name: string;
  readonly role: Role;
  /** In Trino's spelling. */
  readonly type: string;
  readonly meta: Meta;
  /** Of a measure. */
  readonly kind?: MeasureKind;
  /** Of a date or a timestamp: the standard ones, then its own. */
  readonly granularities?: readonly string[];
  /** Of a dimension: whether it is part of the model's grain. */
  readonly primaryKey?: boolean;
}

/** A metric is queried like a model whose members are `measure`, `ts`, and its dimensions and segments. */
export interface QueryableModel {
  readonly name: string;
  readonly kind: 'model' | 'metric';
  readonly meta: Meta;
  /** The key of the model whose rows it measures. */
  readonly dependsOn: string;
  readonly members: readonly Member[];
  /** The joins that it declares. */
  readonly joins: readonly { readonly name: string; readonly type: string }[];
  /** Of a metric that has a `ts`. */
  readonly defaultGranularity?: string | undefined;
}

/** Each model and metric, with its public members. */
export function listModels(layer: SemanticLayer): QueryableModel[] {
  return [
    ...layer.models.map(describeModel),
    ...layer.metrics.map((metric) => describeMetric(layer, metric)),
  ];
}

/** The groups that any policy names. */
export function listGroups({ models }: SemanticLayer): string[] {
  return [
    ...new Set(models.flatMap(({ policies }) => policies.map(({ name }) => name.toLowerCase()))),
  ].sort();
}

/** For the project's owner, who can read its tables anyway. */
export function withoutPolicies(layer: SemanticLayer): SemanticLayer {
  return { ...layer, models: layer.models.map((model) => ({ ...model, policies: [] })) };
}

export function withoutRollups(layer: SemanticLayer): SemanticLayer {
  return { ...layer, models: layer.models.map((model) => ({ ...model, rollups: undefined })) };
}

export function metricsFirst(models: readonly QueryableModel[]): QueryableModel[] {
  return models.toSorted((a, b) => Number(a.kind === 'model') - Number(b.kind === 'model'));
}

/** What a `model.member` in the layer itself points at. The layer is valid, so it is there. */
export function follow<Kind extends 'dimensions' | 'measures' | 'segments'>(
  layer: SemanticLayer,
  kind: Kind,
  reference: string,
): { readonly model: SemanticModel; readonly member: SemanticModel[Kind][number] } {
  const [owner = '', ...rest] = reference.split('.');
  const model = modelNamed(layer, owner);
  const member = findNamed<SemanticModel[Kind][number]>(model[kind], rest.join('.'));
  if (!member) throw new Error(`The semantic layer has lost ${reference}.`);
  return { model, member };
}

export function measureLookup(layer: SemanticLayer): (reference: MeasureReference) => Measure {
  return ({ model, measure }) => follow(layer, 'measures', `${model}.${measure}`).member;
}

export function modelNamed(layer: SemanticLayer, name: string): SemanticModel {
  const model = findNamed(layer.models, name);
  if (!model) throw new Error(`The semantic layer has lost ${name}.`);
  return model;
}

/** None, if the file does not list the column. */
export function dimensionOver(
  layer: SemanticLayer,
  { model, column }: ColumnReference,
): Dimension | undefined {
  return modelNamed(layer, model).dimensions.find((each) => each.column === column);
}

function describeModel(model: SemanticModel): QueryableModel {
  const { name, meta, dependsOn, grain } = model;
  const members = [
    ...model.dimensions
      .filter((each) => each.public)
      .map((each) => ({ ...dimensionMember(each), primaryKey: grain.includes(each.column) })),
    ...model.measures.filter((each) => each.public).map(measureMember),
    ...model.segments.filter((each) => each.public).map((each) => segmentMember(each.name, each.meta)),
  ];
  const joins = model.joins.map((join) => ({ name: join.name, type: join.type }));
  return { name, kind: 'model', meta, dependsOn, members, joins };
}

function describeMetric(layer: SemanticLayer, metric: Metric): QueryableModel {
  const { name, meta, ts } = metric;
  const { model, member: measure } = follow(layer, 'measures', metric.measure);
  const dimensions = [...(ts ? [{ name: 'ts', ref: ts, meta: {} }] : []), ...metric.dimensions];
  const members = [
    { ...measureMember(measure), name: 'measure' },
    ...dimensions.map((each) => {
      const member = dimensionMember(follow(layer, 'dimensions', each.ref).member);
      return { ...member, name: each.name, meta: { ...member.meta, ...each.meta } };
    }),
    ...metric.segments.map((each) =>
      segmentMember(each.name, follow(layer, 'segments', each.ref).member.meta),
    ),
  ];
  const defaultGranularity = ts && metric.granularity;
  return { name, kind: 'metric', meta, dependsOn: model.dependsOn, members, joins: [], defaultGranularity };
}

function dimensionMember(dimension: Dimension): Member {
  const { name, type, meta } = dimension;
  const periods = isTimeType(type) && { granularities: granularityNames(dimension) };
  return { name, role: 'dimension', type, meta, ...periods };
}

function measureMember({ name, type, meta, kind }: Measure): Member {
  return { name, role: 'measure', type, meta, kind };
}

function segmentMember(name: string, meta: Meta): Member {
  return { name, role: 'segment', type: 'boolean', meta };
}
