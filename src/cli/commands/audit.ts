import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { count } from '../../core/words.ts';
import { currentQuality, runnableChecks } from '../../engine/current-quality.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { type CheckId, type QualityResult, shownResult, worstFirst } from '../../engine/quality/result.ts';
import { withStore } from '../../engine/state/open-state.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { selectModels } from '../../project/models/select.ts';
import type { Project } from '../../project/project.ts';
import { auditPublished, qualityFacts } from '../../workflows/audit/audit-published.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { notRunLine, resultLines, tally } from '../reports/audit.ts';
import { withWriter } from '../workspace.ts';

export const declaration = {
  usage: 'audit [env]',
  summary: 'Show the results of audits and data quality rules; exits 1 if one failed or has not run',
  arguments: common.environmentArgument,
  options: [
    common.modelOption,
    { flags: '--run', help: 'first run them all, on the published tables' },
    { flags: '--profiles', help: 'show column profiles too' },
    { ...common.executionTime, help: 'the time that --run treats as now' },
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [typed]: readonly string[],
): Promise<Outcome> {
  const { executionTime } = clockFrom(options);
  const root = findProjectRoot(context.dir);
  await requireOwnEngine({ root, remote: options.gateway !== undefined }, 'audit');
  const files = await loadCheckedProject(root, context.progress, {
    skipLinter: true,
    skipTests: true,
    gateway: options.gateway,
  });
  const { project } = files;
  const { config } = project;
  const environment = environmentFrom(typed, project.config);
  const selected = options.model && selectModels(project.models, options.model, project.config.catalog);
  const isSelected = (check: CheckId): boolean => !selected || concerns(check, selected, project);
  const runAll = (): Promise<QualityResult[]> =>
    withWriter(context, config, 'audit', async (writer) => {
      requireEnvironment(writer.ledger.state, environment, config.defaultEnvironment);
      const facts = await qualityFacts(writer, files, environment);
      const checks = runnableChecks(facts).filter(isSelected);
      return context.progress.step('Quality checks', () =>
        auditPublished(writer, facts, checks, executionTime),
      );
    });
  const fresh = options.run ? await runAll() : [];
  const { stored, state } = await withStore(config, async (store) => ({
    stored: await store.qualityHistory(environment),
    state: await store.read(),
  }));
  // A first plan that an audit stopped leaves results, and no environment.
  if (!stored.some(({ basis }) => (basis?.environment ?? environment) === environment))
    requireEnvironment(state, environment, config.defaultEnvironment);
  // On a gateway, only the fresh results have their rows.
  const current = currentQuality({ config, environment, state, files, history: [...stored, ...fresh] });
  const results = worstFirst(current.results.filter(isSelected)).map(shownResult);
  const notRun = current.notRun.filter(isSelected);
  const failed = results.some(({ status }) => status === 'fail') || notRun.some(({ canFail }) => canFail);
  // A profile that could not be taken is news even to someone who did not ask for profiles.
  const shown = results.filter(
    ({ kind, status }) => options.profiles || kind !== 'profile' || status !== 'pass',
  );
  const lines = [
    ...shown.flatMap(resultLines),
    ...notRun.filter(({ kind }) => options.profiles || kind !== 'profile').map(notRunLine),
    `${environment}: ${tally(shown) || (notRun.some(({ earlier }) => earlier) ? 'only earlier results' : 'no results')}.`,
    ...hints(results.length - shown.length, notRun.length).map((hint) =>
      onGateway(inEnvironment(hint, environment, project.config.defaultEnvironment), options.gateway),
    ),
  ];
  return {
    text: lines.join('\n'),
    json: { ok: !failed, environment, results, notRun: notRun.map(({ canFail, ...check }) => check) },
    failed,
  };
}

/** A standalone audit concerns the models that it reads. */
function concerns(
  { model, name }: CheckId,
  selected: ReadonlySet<string>,
  { standaloneAudits }: Project,
): boolean {
  const tables = model ? [model] : (standaloneAudits.find((audit) => audit.name === name)?.reads ?? []);
  return tables.some((key) => selected.has(key));
}

function hints(hiddenProfiles: number, notRun: number): string[] {
  return [
    ...(hiddenProfiles > 0 ? [`--profiles shows ${count(hiddenProfiles, 'column profile')}.`] : []),
    ...(notRun > 0 ? [`Not run yet: ${count(notRun, 'check')}. \`ldk plan\` runs what is missing.`] : []),
  ];
}
