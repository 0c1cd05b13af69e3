import { type Place, UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { leavesOf } from '../compile/filters.ts';
import { findNamed, type Policy, type SemanticModel } from '../layer.ts';
import type { Mention, PolicyDraft } from '../read/draft.ts';

type Members = Pick<SemanticModel, 'name' | 'dimensions' | 'segments'>;

export function buildPolicy(draft: PolicyDraft, model: Members): Policy {
  const { dimensions, segments } = model;
  const refuse = (fault: string, fix: string, place: Place = draft.place): UserError =>
    new UserError(`The policy for ${draft.name} ${fault}.`, { code: 'semantic-model', place, fix });
  const maskedColumn = ({ name, place }: Mention): string => {
    const dimension = findNamed(dimensions, name);
    if (dimension?.mask) return dimension.column;
    if (dimension) throw refuse(`masks ${name}, which has no mask_expression`, 'Give it one.', place);
    const fix = `${suggestion(name, dimensions)}List each dimension by its name alone.`;
    throw refuse(`masks ${name}, which is no dimension of ${model.name}`, fix, place);
  };
  for (const { member, operator } of draft.filters.flatMap(leavesOf)) {
    const testable = [...dimensions, ...segments];
    if (operator === 'measureFilter') throw refuse('uses measureFilter', 'Test a dimension or a segment.');
    if (findNamed(testable, member)) continue;
    const fix = `${suggestion(member, testable)}A policy chooses rows, so name one of those, without the model.`;
    throw refuse(`filters by ${member}, which is no dimension or segment of ${model.name}`, fix);
  }
  return { ...draft, masked: draft.masked.map(maskedColumn) };
}

function suggestion(written: string, members: readonly Mention[]): string {
  return didYouMean(
    written,
    members.map(({ name }) => name),
  );
}
