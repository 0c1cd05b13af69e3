import { columnsIn, ownAggregates, referencesIn, valuesOf } from '../../semantic/formulas.ts';
import { type ColumnReference, findNamed, type Named, type SemanticLayer } from '../../semantic/layer.ts';
import { dimensionOver } from '../../semantic/members.ts';
import {
  columnItem,
  type Edge,
  type LineageItem,
  type LinkKind,
  rowsItem,
  type SemanticType,
} from './graph.ts';
import type { Edges } from './model-edges.ts';

/** From columns to dimensions, measures, segments and joins, and from those to metrics. */
export function semanticEdges({ models, metrics }: SemanticLayer): Edges {
  const edges = new Map<string, Edge[]>();
  const tableOf = (model: string): string => findNamed(models, model)?.dependsOn ?? '';
  const columns = (references: readonly ColumnReference[]): LineageItem[] =>
    references.map(({ model, column }) => {
      const { proxy, name } = dimensionOver({ models, metrics }, { model, column }) ?? {};
      return proxy
        ? itemOf('dimension', `${model}.${name}`)
        : columnItem(tableOf(model), column.toLowerCase());
    });
  const linker =
    (to: LineageItem, { place }: Named) =>
    (kind: LinkKind, sources: readonly LineageItem[]): void => {
      for (const from of sources)
        edges.set(from.id, [...(edges.get(from.id) ?? []), { from, to, kind, place }]);
    };
  for (const { name: model, dimensions, measures, segments, joins } of models) {
    const into = (type: SemanticType, member: Named) =>
      linker(itemOf(type, `${model}.${member.name}`), member);
    for (const each of dimensions) {
      const { proxy, column } = each;
      const sources = proxy
        ? [itemOf('measure', `${proxy.model}.${proxy.measure}`)]
        : columns([{ model, column }]);
      into('dimension', each)('copy', sources);
    }
    for (const each of segments) into('segment', each)('expression', columns(columnsIn(each.condition)));
    for (const each of joins) into('join', each)('join', columns(columnsIn(each.condition)));
    for (const each of measures) {
      const [link, aggregates] = [into('measure', each), ownAggregates(each.formula)];
      link('aggregate', columns(aggregates.flatMap(valuesOf)));
      link('filter', columns(aggregates.flatMap(({ filters }) => columnsIn(...filters))));
      link(
        'rows',
        aggregates.map((aggregate) => rowsItem(tableOf(aggregate.model))),
      );
      link(
        'expression',
        referencesIn(each.formula).map((other) => itemOf('measure', `${other.model}.${other.measure}`)),
      );
    }
  }
  for (const metric of metrics) {
    const link = linker(itemOf('metric', metric.name), metric);
    const groups = [...(metric.ts ? [metric.ts] : []), ...metric.dimensions.map(({ ref }) => ref)];
    link('copy', [itemOf('measure', metric.measure)]);
    link(
      'grouping',
      groups.map((name) => itemOf('dimension', name)),
    );
    link(
      'filter',
      metric.segments.map(({ ref }) => itemOf('segment', ref)),
    );
  }
  return ({ id }) => edges.get(id) ?? [];
}

function itemOf(type: SemanticType, name: string): LineageItem {
  return { id: `${type} ${name}`, type };
}
