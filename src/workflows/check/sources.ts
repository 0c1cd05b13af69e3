import type { UserError } from '../../core/errors.ts';
import { checkAuditUses } from '../../engine/quality/audits.ts';
import { loadQualityPacks, type QualityPack } from '../../engine/quality/checks.ts';
import { packFiles } from '../../engine/quality/dq/packs.ts';
import { loadUnitTests, type UnitTest, unitTestFiles } from '../../engine/quality/unit/read-tests.ts';
import { askedGateway, type Config } from '../../project/config/config.ts';
import { UnknownModelError } from '../../project/models/unknown-model.ts';
import { modelKeyIn } from '../../project/models/unread-model.ts';
import { attempt, keepProblem } from '../../project/problems.ts';
import { type Project, readProject } from '../../project/project.ts';
import type { Drafts } from '../../semantic/read/draft.ts';
import { readDrafts } from '../../semantic/read/files.ts';
import { type Mention, mentionsIn } from './mentions.ts';

/** The models, audits, dq rules, unit tests and semantic files that can be read, and a problem for each file that cannot. */
export interface Sources {
  readonly project: Project;
  readonly packs: readonly QualityPack[];
  readonly tests: readonly UnitTest[];
  readonly drafts: Drafts;
  readonly problems: readonly UserError[];
  /** Every place where their SQL names a table. */
  readonly mentions: readonly Mention[];
  /** The keys of the models, with those that a file which cannot be read seems to define. */
  readonly modelKeys: ReadonlySet<string>;
}

export async function readSources(config: Config): Promise<Sources> {
  const { project, problems } = await readProject(config.root, askedGateway(config));
  const unread = problems.flatMap(({ place }) => (place && modelKeyIn(place.file, config)) ?? []);
  const later: UserError[] = [];
  const eachFile = async <T>(
    files: readonly string[],
    load: (file: string) => Promise<T[]>,
  ): Promise<T[]> => {
    const loaded = files.map((file) => load(file).catch((error: unknown) => keepProblem(later, error) ?? []));
    return (await Promise.all(loaded)).flat();
  };
  const alone = { ...project, models: [], externalModels: [] };
  for (const model of project.models) attempt(later, () => checkAuditUses({ ...alone, models: [model] }));
  attempt(later, () => checkAuditUses({ ...alone, externalModels: project.externalModels }));
  const packs = await eachFile(packFiles(project), (file) => loadQualityPacks(project, [file]));
  const tests = await eachFile(unitTestFiles(project), (file) => loadUnitTests(project, [file]));
  // A dq rule or a test is not at fault for naming a model whose own file is.
  const own = later.filter((error) => !(error instanceof UnknownModelError && unread.includes(error.key)));
  const semantic = readDrafts(config);
  return {
    project,
    drafts: semantic.drafts,
    packs,
    tests,
    problems: [
      ...problems,
      ...own,
      ...semantic.problems.filter(({ place }) => !own.some((each) => each.place?.file === place?.file)),
    ],
    mentions: mentionsIn(project, packs),
    modelKeys: new Set([...project.models.map(({ key }) => key), ...unread]),
  };
}
