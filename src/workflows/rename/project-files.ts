import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { unitTestFiles } from '../../engine/quality/unit/read-tests.ts';

/** The YAML files that can name a model or a column, by what they hold. One file may hold both of the last two. */
export function yamlFiles({
  project,
  packs,
  drafts,
}: CheckedProject): Record<'tests' | 'packs' | 'semantic', string[]> {
  const filesOf = (items: readonly { readonly place: { readonly file: string } }[]): string[] => [
    ...new Set(items.map(({ place }) => place.file)),
  ];
  return {
    tests: unitTestFiles(project),
    packs: filesOf(packs),
    semantic: filesOf([...drafts.models, ...drafts.metrics]),
  };
}
