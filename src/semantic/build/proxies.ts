import { type Place, UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { leavesOf } from '../compile/filters.ts';
import { aggregatesIn, columnsIn, columnsReadBy } from '../formulas.ts';
import type { JoinGraph } from '../join-paths.ts';
import {
  type ColumnReference,
  findNamed,
  type MeasureReference,
  type SemanticLayer,
  type SemanticModel,
  UNTYPED,
} from '../layer.ts';
import { dimensionOver, measureLookup } from '../members.ts';
import type { Mention, ModelDraft } from '../read/draft.ts';
import { atPlace } from './measure-checks.ts';
import { measureNames, type Scope, sourceNamed, type WrappedModel } from './scope.ts';

/** SQL names a proxy dimension as it would a column. */
export function withProxyColumns(wrapped: WrappedModel, { dimensions, dependsOn }: ModelDraft): WrappedModel {
  const added = dimensions.flatMap(({ name, proxy, place }) => {
    if (!proxy) return [];
    const rival = findNamed(wrapped.columns, name);
    if (!rival) return [{ name: name.toLowerCase(), type: UNTYPED }];
    if (rival.type === UNTYPED) return [];
    throw refusal(
      `The proxy dimension ${name} has the name of a column of ${dependsOn.name}.`,
      'Rename it.',
      place,
    );
  });
  return { ...wrapped, columns: [...wrapped.columns, ...added] };
}

export function proxiedMeasure({ name, place }: Mention, scope: Scope): MeasureReference {
  const [owner = '', ...rest] = name.replace(/^\{(.*)\}$/, '$1').split('.');
  const { draft } = sourceNamed(scope.sources, owner, place);
  const [written, known] = [rest.join('.'), measureNames(draft)];
  const measure = known.find((each) => each.toLowerCase() === written.toLowerCase());
  if (measure) return { model: draft.name, measure };
  const fix = `${didYouMean(written, known)}Write model.measure, for one of: ${known.join(', ')}.`;
  throw refusal(`There is no measure ${name}.`, fix, place);
}

export function checkProxies(layer: SemanticLayer, graph: JoinGraph): void {
  const lookUp = measureLookup(layer);
  const follow = (reference: ColumnReference, trail: readonly string[]): void => {
    const { proxy, place, name } = dimensionOver(layer, reference) ?? {};
    if (!proxy || !place) return;
    const steps = [...trail, `${reference.model}.${name}`];
    if (new Set(steps).size < steps.length)
      throw refusal(`Proxy dimensions go in a circle: ${steps.join(' → ')}.`, 'Break the circle.', place);
    for (const aggregate of aggregatesIn(lookUp(proxy).formula, lookUp)) {
      if (aggregate.window) {
        const fault = `The proxy dimension ${name} has no time for the rolling window of ${proxy.measure}.`;
        throw refusal(fault, 'Name a measure that has none.', place);
      }
      atPlace(place, () => graph.path(aggregate.model, reference.model));
      for (const column of columnsReadBy(aggregate)) follow(column, steps);
    }
  };
  for (const model of layer.models) {
    for (const { column } of model.dimensions) follow({ model: model.name, column }, []);
    for (const { what, columns, place } of tableReaders(model)) {
      const found = columns.find((column) => dimensionOver(layer, column)?.proxy);
      if (found)
        throw refusal(`${what} reads the proxy dimension ${found.column}.`, 'Use columns only.', place);
    }
  }
}

/** What must be known before any measure is computed. */
function tableReaders(model: SemanticModel): { what: string; columns: ColumnReference[]; place: Place }[] {
  const { name, joins, dimensions, segments, policies } = model;
  const columnsOf = (member: string): ColumnReference[] => {
    const dimension = findNamed(dimensions, member);
    return dimension
      ? [{ model: name, column: dimension.column }]
      : columnsIn(findNamed(segments, member)?.condition ?? []);
  };
  return [
    ...joins.map(({ condition, place }) => ({ what: 'This join', columns: columnsIn(condition), place })),
    ...dimensions.map(({ mask = [], place }) => ({ what: 'This mask', columns: columnsIn(mask), place })),
    ...policies.map(({ filters, place }) => ({
      what: 'This policy',
      columns: filters.flatMap(leavesOf).flatMap(({ member }) => columnsOf(member)),
      place,
    })),
  ];
}

function refusal(message: string, fix: string, place: Place): UserError {
  return new UserError(message, { code: 'semantic-model', place, fix });
}
