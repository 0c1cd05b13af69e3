import type { Model } from '../project/model.ts';
import type { Project } from '../project/project.ts';
import { compileSampleAudits } from './audit/compile.ts';
import type { QualityPack } from './dq/packs.ts';
import type { QualityResult } from './result.ts';
import { withUniqueNames } from './unique-names.ts';

export type CheckId = Pick<QualityResult, 'kind' | 'model' | 'name'>;

/** Every check in the project's files, and those of the `applied` models, which `run` still uses. */
export function declaredChecks(
  project: Project,
  packs: readonly QualityPack[],
  applied: readonly Model[],
): CheckId[] {
  const models = [...project.models, ...applied];
  const ids = (
    kind: CheckId['kind'],
    model: string | undefined,
    named: readonly { name: string }[],
  ): CheckId[] => named.map(({ name }) => ({ kind, model, name }));
  const rulesOf = (key: string): { name: string }[] =>
    withUniqueNames(packs.flatMap((pack) => (pack.key === key ? pack.rules : [])));
  const checks = [
    ...[...models, ...project.externalModels].flatMap((table) =>
      ids('audit', table.key, compileSampleAudits(table, project.config)),
    ),
    ...ids('audit', undefined, project.standaloneAudits),
    ...[...new Set(packs.map(({ key }) => key))].flatMap((key) => ids('dq', key, rulesOf(key))),
    ...[...models, ...packs].flatMap(({ key, profiles }) =>
      ids(
        'profile',
        key,
        profiles.map((name) => ({ name: name.toLowerCase() })),
      ),
    ),
  ];
  return distinctChecks(checks);
}

export function distinctChecks(checks: readonly CheckId[]): CheckId[] {
  return [...new Map(checks.map((check) => [identity(check), check])).values()];
}

/** The last result of each of `checks`, so that one which was removed or renamed no longer counts. */
export function latestResults(
  checks: readonly CheckId[],
  history: readonly QualityResult[],
): { results: QualityResult[]; notRun: CheckId[] } {
  const latest = new Map(history.map((result) => [identity(result), result]));
  return {
    results: checks.flatMap((check) => latest.get(identity(check)) ?? []),
    notRun: checks.filter((check) => !latest.has(identity(check))),
  };
}

function identity({ kind, model, name }: CheckId): string {
  return JSON.stringify([kind, model, name]);
}
