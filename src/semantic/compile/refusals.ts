import { type Place, UserError } from '../../errors.ts';
import { referencesIn } from '../formulas.ts';
import {
  type ColumnReference,
  findNamed,
  type Measure,
  type SemanticLayer,
  type SemanticModel,
} from '../layer.ts';
import { measureLookup, modelNamed } from '../members.ts';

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
  for (const { model, column } of columns) {
    const masked = modelNamed(layer, model).dimensions.find((each) => each.masked && each.column === column);
    if (masked) throw refusal(`the mask on ${model}.${masked.name}`, 'masks', masked.place);
  }
}

export function refuseRollingWindows(layer: SemanticLayer, model: string, measure: Measure): void {
  if (measure.rollingWindow)
    throw refusal(`the rolling window of ${model}.${measure.name}`, 'rolling windows', measure.place);
  for (const reference of referencesIn(measure.formula)) {
    refusePolicies(modelNamed(layer, reference.model));
    refuseRollingWindows(layer, reference.model, measureLookup(layer)(reference));
  }
}

function refusal(what: string, feature: string, place: Place): UserError {
  return new UserError(`This query depends on ${what}, and ldk does not support ${feature}.`, {
    place,
    fix: 'Ask for something that does not use it, or ask Vulcan.',
  });
}
