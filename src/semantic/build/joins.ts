import { UserError } from '../../core/errors.ts';
import { columnsIn } from '../formulas.ts';
import type { ColumnReference, Expression, Join } from '../layer.ts';
import type { JoinDraft } from '../read/draft.ts';
import { readExpression } from './expressions.ts';
import { type Scope, sourceNamed } from './scope.ts';

export function buildJoin({ expression, ...draft }: JoinDraft, scope: Scope): Join {
  const own = scope.draft.name;
  const target = sourceNamed(scope.sources, draft.name, draft.place).draft.name;
  if (target === own) {
    throw new UserError(`${own} is joined to itself.`, {
      code: 'semantic-model',
      place: draft.place,
      fix: 'Add a second semantic model over the same model, and join to that.',
    });
  }
  const { place } = expression;
  const condition = readExpression(expression, scope);
  const read = new Set(columnsIn(condition).map(({ model }) => model));
  if (read.size !== 2 || !read.has(own) || !read.has(target)) {
    throw new UserError(`This join's condition must read ${own} and ${target}, and no other model.`, {
      code: 'semantic-model',
      place,
      fix: `Write it as "{${own}.column} = {${target}.column}".`,
    });
  }
  return { ...draft, name: target, place, condition, keys: keysOf(condition, own) };
}

/** For a condition that is only equalities between the two models' columns, joined by AND. */
function keysOf(condition: Expression, own: string): Join['keys'] {
  const shape = condition.map((part) => (typeof part === 'string' ? part : part.model === own ? '#' : '@'));
  const terms = shape
    .join('')
    .replace(/[\s()]/g, '')
    .split(/and/i);
  if (!terms.every((term) => term === '#=@' || term === '@=#')) return undefined;
  const columnsOf = (isWanted: (each: ColumnReference) => boolean): string[] => [
    ...new Set(
      columnsIn(condition)
        .filter(isWanted)
        .map(({ column }) => column),
    ),
  ];
  return { own: columnsOf(({ model }) => model === own), target: columnsOf(({ model }) => model !== own) };
}
