import { misuse, UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';

/** The ways to write a table's key: whole, without its catalog, and without its schema too. */
export function endingsOf(key: string): string[] {
  const parts = typedName(key).split('.');
  return parts.map((_, index) => parts.slice(index).join('.'));
}

export function typedName(typed: string): string {
  return typed.trim().replaceAll('"', '').toLowerCase();
}

export function findSource<Source extends { readonly key: string }>(
  typed: string,
  sources: readonly Source[],
): Source {
  const [found, twin] = sources.filter(({ key }) => endingsOf(key).includes(typedName(typed)));
  if (found && twin)
    throw misuse(`${typed} could be ${found.key} or ${twin.key}.`, 'Write more of its name.');
  if (found) return found;
  throw new UserError(`${typed} is not one of the project's source tables.`, {
    code: 'not-found',
    fix: `${didYouMean(
      typed,
      sources.flatMap(({ key }) => endingsOf(key)),
    )}Name a table that a model reads, or that external_models.yaml declares.`,
    exitCode: 2,
  });
}
