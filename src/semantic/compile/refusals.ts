import { type Place, UserError } from '../../core/errors.ts';
import { referencesIn } from '../formulas.ts';
import {
  type ColumnReference,
  findNamed,
  type MeasureReference,
  type SemanticLayer,
  type SemanticModel,
} from '../layer.ts';
import { dimensionOver, measureLookup, modelNamed } from '../members.ts';

// An answer that left one of these features out would differ from production's, so there is none.

export function refuseUnsupportedName(model: SemanticModel, name: string): void {
  const found = findNamed(model.unsupported, name);
  if (found)
    throw refusal(`the ${found.feature} ${model.name}.${found.name}`, `${found.feature}s`, found.place);
}

export function refusePolicies({ name, policies, place }: SemanticModel): void {
  if (policies.length > 0)
    throw refusal(`the policies of ${name} (${policies.join(', ')})`, 'policies', place);
}

export function refuseMasks(layer: SemanticLayer, columns: readonly ColumnReference[]): void {
  for (const column of columns) {
    const dimension = dimensionOver(layer, column);
    if (dimension?.masked)
      throw refusal(`the mask on ${column.model}.${dimension.name}`, 'masks', dimension.place);
  }
}

/** A measure depends on its model's policies, and on all that the measures in its formula depend on. */
export function refuseUnsupportedMeasure(layer: SemanticLayer, reference: MeasureReference): void {
  refusePolicies(modelNamed(layer, reference.model));
  const { name, rollingWindow, place, formula } = measureLookup(layer)(reference);
  if (rollingWindow)
    throw refusal(`the rolling window of ${reference.model}.${name}`, 'rolling windows', place);
  for (const inner of referencesIn(formula)) refuseUnsupportedMeasure(layer, inner);
}

function refusal(what: string, feature: string, place: Place): UserError {
  return new UserError(`This query depends on ${what}, and ldk does not support ${feature}.`, {
    code: 'semantic-query',
    place,
    fix: 'Ask for something that does not use it, or ask Vulcan.',
  });
}
