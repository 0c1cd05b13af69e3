import { lookUp } from '../../compile/lookup.ts';
import { aggregatesIn } from '../../formulas.ts';
import { fansOut, type JoinGraph, joinGraph } from '../../join-paths.ts';
import { findNamed, type SemanticLayer } from '../../layer.ts';
import { measureLookup, type QueryableModel } from '../../members.ts';
import { inexact } from '../errors.ts';
import type { Field } from '../read/tree.ts';
import type { NonAdditive } from '../translate/value.ts';
import type { Owner } from './computed.ts';

/** How the models of one FROM clause are related. */
export class ModelJoins {
  /** The joins that they declare to each other. These win over any shorter way through other models. */
  readonly hints: string[][];
  readonly #layer: SemanticLayer;
  readonly #tables: readonly Owner[];
  readonly #graph: JoinGraph;

  constructor(layer: SemanticLayer, models: readonly QueryableModel[]) {
    this.hints = models.flatMap((model, index) => {
      const earlier = models.slice(0, index);
      const parent = earlier.findLast(({ joins }) => findNamed(joins, model.name));
      const child = earlier.find(({ name }) => findNamed(model.joins, name));
      return parent ? [[parent.name, model.name]] : child ? [[model.name, child.name]] : [];
    });
    this.#layer = layer;
    this.#tables = models.map(({ name, kind }) =>
      kind === 'model' ? { table: name, model: name } : this.#owner(`${name}.measure`),
    );
    this.#graph = joinGraph(layer.models, this.hints);
  }

  get first(): Owner | undefined {
    return this.#tables[0];
  }

  /** The table that the join has one row for each row of. */
  rowOwner(): Owner {
    const finest = this.#finest(this.#tables);
    if (finest) return finest;
    throw inexact(
      `The join pairs the rows of ${this.#tables.map(({ table }) => table).join(' and ')}, none of which decides the others.`,
      'Ask for measures, or about one model at a time.',
    );
  }

  /** Of what is computed from these fields. It makes no difference to a condition. */
  ownerOf(fields: readonly Field[], isCondition: boolean): Owner {
    const owners = fields.map(({ member }) => this.#owner(member));
    const chosen = isCondition ? this.#tables[0] : (this.#finest(owners) ?? owners[0]);
    return chosen ?? this.rowOwner();
  }

  /** The aggregates that would give a wrong total of a measure that was computed for each value of `groups`. */
  refusedOver({ member }: Field, groups: readonly Field[]): NonAdditive['refuses'] {
    const { model, member: measure } = lookUp(this.#layer, member, 'measure');
    if (measure.kind === 'avg' || measure.kind === 'number') return ['SUM', 'AVG'];
    const isInSeveralGroups = groups.some((field) =>
      fansOut(this.#graph.path(model.name, this.#owner(field.member).model)),
    );
    const adds = aggregatesIn(measure.formula, measureLookup(this.#layer)).every(
      (each) => ['sum', 'count'].includes(each.function) && !each.distinct && !each.window,
    );
    return ['sum', 'count'].includes(measure.kind) && adds && !isInSeveralGroups ? [] : ['SUM'];
  }

  #owner(member: string): Owner {
    const { model, metric } = lookUp(this.#layer, member, 'dimension', 'measure', 'segment');
    return { table: (metric ?? model).name, model: model.name };
  }

  #finest(owners: readonly Owner[]): Owner | undefined {
    return owners.find((from) => owners.every((to) => !fansOut(this.#graph.path(from.model, to.model))));
  }
}
