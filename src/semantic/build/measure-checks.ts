import { type Place, UserError } from '../../core/errors.ts';
import {
  aggregatesIn,
  columnsReadBy,
  ignoresRepeats,
  type MeasureLookup,
  ownAggregates,
  referencesIn,
  valuesOf,
} from '../formulas.ts';
import { fansOut, type JoinGraph } from '../join-paths.ts';
import type { Measure, SemanticModel } from '../layer.ts';

/** Of a measure with every reference written out. */
const MAX_AGGREGATES = 200;
const MAX_DEPTH = 32;

/** Refuses measures that refer to themselves, or that would be too large to write out. */
export function checkReferences(models: readonly SemanticModel[], lookUp: MeasureLookup): void {
  const sizes = new Map<unknown, number>();
  const sizeOf = ({ formula }: Pick<Measure, 'formula'>, trail: readonly string[], place: Place): number => {
    const refuse = (fault: string, fix: string): UserError =>
      new UserError(`The measure ${trail[0]} ${fault}.`, { code: 'semantic-model', place, fix });
    if (new Set(trail).size < trail.length)
      throw refuse(`goes in a circle: ${trail.join(' → ')}`, 'Break the circle.');
    if (trail.length > MAX_DEPTH) throw refuse(`nests measures more than ${MAX_DEPTH} deep`, 'Simplify it.');
    const size =
      sizes.get(formula) ??
      referencesIn(formula).reduce(
        (sum, each) => sum + sizeOf(lookUp(each), [...trail, `${each.model}.${each.measure}`], place),
        ownAggregates(formula).length,
      );
    if (size > MAX_AGGREGATES)
      throw refuse(`expands to more than ${MAX_AGGREGATES} aggregates`, 'Simplify it.');
    sizes.set(formula, size);
    return size;
  };
  for (const { name, measures } of models)
    for (const measure of measures) sizeOf(measure, [`${name}.${measure.name}`], measure.place);
}

/** Refuses a measure that reads a model which it is not joined to, or whose value for one row is not one value. */
export function checkReach({ name, formula, place }: Measure, graph: JoinGraph): void {
  for (const aggregate of ownAggregates(formula)) {
    const models = columnsReadBy(aggregate).map(({ model }) => model);
    atPlace(place, () => graph.tree(aggregate.model, models));
    const many = valuesOf(aggregate).find(({ model }) => fansOut(graph.path(aggregate.model, model)));
    if (!many || ignoresRepeats(aggregate)) continue;
    throw new UserError(
      `The measure ${name} aggregates ${many.model}.${many.column}, of which one row of ${aggregate.model} may have several.`,
      {
        code: 'semantic-model',
        place,
        fix: `Define that measure in ${many.model}, and refer to it as {${many.model}.measure}.`,
      },
    );
  }
}

export function refuseNestedWindows({ name, formula, place }: Measure, lookUp: MeasureLookup): void {
  const inner = referencesIn(formula).find(
    (each) => each.window && aggregatesIn(lookUp(each).formula, lookUp).some(({ window }) => window),
  );
  if (!inner) return;
  throw new UserError(`The measure ${name} has a rolling window, and so does ${inner.measure} in it.`, {
    code: 'semantic-model',
    place,
    fix: 'Remove one of the two.',
  });
}

/** A fault in joins that a file needs. A file can give no hint, so its fix is another one. */
export function atPlace<T>(place: Place, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(error.message, {
      code: 'semantic-model',
      place,
      fix: 'Declare a join directly between the two models.',
    });
  }
}
