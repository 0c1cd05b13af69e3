import { type Place, UserError } from '../../core/errors.ts';
import { findNamed, type SemanticModel } from '../layer.ts';

// An answer that left one of these features out would differ from production's, so there is none.

export function refuseUnsupportedName(model: SemanticModel, name: string): void {
  const found = findNamed(model.unsupported, name);
  if (found)
    throw refusal(`the ${found.feature} ${model.name}.${found.name}`, `${found.feature}s`, found.place);
}

function refusal(what: string, feature: string, place: Place): UserError {
  return new UserError(`This query depends on ${what}, and ldk does not support ${feature}.`, {
    code: 'semantic-query',
    place,
    fix: 'Ask for something that does not use it, or ask Vulcan.',
  });
}
