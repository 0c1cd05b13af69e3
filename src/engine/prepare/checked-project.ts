import { asUserError, formatPlace, type UserError } from '../../core/errors.ts';
import type { Progress } from '../../core/progress.ts';
import { killable } from '../../core/signals.ts';
import { seedOf } from '../../project/models/kinds/model-kinds.ts';
import { type CachedForModel, withModelFacts } from '../../project/models/model-cache.ts';
import { modelKeyIn } from '../../project/models/unread-model.ts';
import { type Project, readProject, throwProblems } from '../../project/project.ts';
import type { Drafts } from '../../semantic/read/draft.ts';
import { loadDrafts } from '../../semantic/read/files.ts';
import { compileSampleAudits } from '../quality/audit/compile.ts';
import { checkAuditUses } from '../quality/audits.ts';
import { loadQualityPacks, type QualityPack } from '../quality/checks.ts';
import { lintFailure, lintProject } from '../quality/lint.ts';
import { loadUnitTests, type UnitTest, unitTestFiles } from '../quality/unit/read-tests.ts';
import type { StateStore } from '../state/state-store.ts';
import { inspectSeed } from './shapes.ts';

/** A project that has passed every check that needs no Trino. */
export interface CheckedProject {
  readonly project: Project;
  readonly packs: readonly QualityPack[];
  readonly tests: readonly UnitTest[];
  /** The semantic models and metrics. */
  readonly drafts: Drafts;
  /** Only for a command that keeps going: by model, or by the model's file where that cannot be read. */
  readonly faults?: ReadonlyMap<string, UserError> | undefined;
}

export interface Skips {
  readonly skipTests?: boolean | undefined;
  readonly skipLinter?: boolean | undefined;
}

interface LoadOptions extends Skips {
  readonly gateway?: string | undefined;
  /** Whether a model's fault goes into `faults`, and is not thrown. */
  readonly keepGoing?: boolean | undefined;
}

export async function loadCheckedProject(
  root: string,
  progress: Progress,
  { gateway, keepGoing, ...skips }: LoadOptions,
): Promise<CheckedProject> {
  const { project, problems } = await readProject(root, gateway);
  const unread = problems.filter(
    ({ place, stops = place?.file ?? '' }) => keepGoing && /^models\/.*\.(sql|py)$/.test(stops),
  );
  throwProblems(problems.filter((problem) => !unread.includes(problem)));
  const faults = new Map(
    unread.flatMap((problem) => modelsAt(project, problem).map((key) => [key, problem] as const)),
  );
  const blame = (key: string, error: UserError | undefined): void => {
    if (error && !keepGoing) throw error;
    if (error && !faults.has(key)) faults.set(key, error);
  };
  checkAuditUses({ ...project, models: [] });
  withModelFacts('audits', root, (cached: CachedForModel<number>) => {
    for (const model of project.models) {
      try {
        cached(model, [], () => compileSampleAudits(model, project.config).length);
      } catch (error) {
        blame(model.key, asUserError(error));
      }
    }
  });
  const packs = await loadQualityPacks(project);
  const drafts = loadDrafts(project.config);
  const lints = !skips.skipLinter && project.config.linter.enabled;
  const tests = skips.skipTests && !lints ? [] : await readableTests(project, unread.length > 0, progress);
  const findings = lints ? await killable(() => lintProject(project, tests)) : [];
  for (const { level, place, message, rule } of findings) {
    if (level !== 'error') progress.warn(`${formatPlace(place)}: ${message} (${rule})`);
  }
  const failure = lintFailure(findings);
  if (failure && !keepGoing) throw failure;
  for (const { key } of failure ? project.models : [])
    blame(key, lintFailure(findings.filter(({ model }) => model === key)));
  return {
    project,
    packs,
    drafts,
    tests: skips.skipTests ? [] : tests,
    faults: keepGoing ? faults : undefined,
  };
}

/** The keys of the models in the problem's file, or else the one that it seems to define, or else that file. */
function modelsAt({ models, config }: Project, { place, stops = place?.file ?? '' }: UserError): string[] {
  const keys = models.flatMap((model) => (model.place.file === stops ? model.key : []));
  const seeming = modelKeyIn(stops, config);
  return keys.length > 0 ? keys : [seeming && !models.some(({ key }) => key === seeming) ? seeming : stops];
}

/** A test may be of a model that could not be read. */
async function readableTests(
  project: Project,
  lacksModels: boolean,
  progress: Progress,
): Promise<UnitTest[]> {
  if (!lacksModels) return loadUnitTests(project);
  const files = unitTestFiles(project).map((file) =>
    loadUnitTests(project, [file]).catch((error: unknown) => {
      progress.warn(`The tests in ${file} are left out: ${asUserError(error).message}`);
      return [];
    }),
  );
  return (await Promise.all(files)).flat();
}

/** Reads every cell of the seeds that no plan has seen yet. */
export async function checkNewSeeds({ models, root }: Project, store: StateStore): Promise<void> {
  if (!models.some(({ kind }) => seedOf(kind))) return;
  const { definitions } = await store.read();
  const seen = new Set(
    [...definitions.values()].map(({ model }) => JSON.stringify([model.kind, model.columns])),
  );
  for (const model of models) {
    const seed = seedOf(model.kind);
    if (seed && !seen.has(JSON.stringify([model.kind, model.columns]))) await inspectSeed(model, seed, root);
  }
}
