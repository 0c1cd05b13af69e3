import { printFormula } from '../formulas.ts';
import { joinGraph } from '../join-paths.ts';
import type { MeasureReference } from '../layer.ts';
import { follow, measureLookup } from '../members.ts';
import { groupParts, select } from './grouping.ts';
import type { Found } from './lookup.ts';
import { planParts } from './parts.ts';
import { restrictionOf } from './policies.ts';
import type { Question } from './question.ts';
import type { ProxyQuery } from './relations.ts';

/** A proxy dimension is a question of its own, which the filters and the join hints of the outer one do not reach. */
export function proxyQueries({ layer, clock }: Question): ProxyQuery {
  const measureOf = ({ model, measure }: MeasureReference): Found<'measure'> => {
    const name = `${model}.${measure}`;
    return { role: 'measure', name, ...follow(layer, 'measures', name) };
  };
  return (relations, model, reference) => {
    const measure = measureOf(reference);
    restrictionOf(layer, measure.model);
    const dimensions = relations.grainOf(model).map(({ column }): Found<'dimension'> => {
      const member = {
        name: column,
        column,
        type: '',
        meta: {},
        place: model.place,
        public: false,
        granularities: [],
      };
      return { role: 'dimension', name: `${model.name}.${column}`, model, member };
    });
    const question: Question = {
      ...{ layer, clock, dimensions, measures: [measure], ungrouped: false },
      // The model's own count gives each of its rows a group, even one that matches nothing.
      everyMeasure: [measure, measureOf({ model: model.name, measure: 'count' })],
      ...{ segments: [], ranges: [], compared: [], rowFilters: [], groupFilters: [] },
    };
    const grouping = groupParts(planParts(question, joinGraph(layer.models)), relations, false);
    const value = printFormula(measure.member.formula, measureLookup(layer), (aggregate) =>
      grouping.value({ aggregate, metric: undefined }),
    );
    const items = [...grouping.keys.map((key, index) => `${key} AS key_${index + 1}`), `${value} AS value`];
    return select(items, grouping)
      .map((line) => `  ${line}`)
      .join('\n');
  };
}
