import { type Place, UserError } from '../../core/errors.ts';
import { referencesIn } from '../formulas.ts';
import { findNamed, type MeasureReference, type SemanticLayer, type SemanticModel } from '../layer.ts';
import { measureLookup } from '../members.ts';

// An answer that left one of these features out would differ from production's, so there is none.

export function refuseUnsupportedName(model: SemanticModel, name: string): void {
  const found = findNamed(model.unsupported, name);
  if (found)
    throw refusal(`the ${found.feature} ${model.name}.${found.name}`, `${found.feature}s`, found.place);
}

export function refuseUnsupportedMeasure(layer: SemanticLayer, reference: MeasureReference): void {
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
