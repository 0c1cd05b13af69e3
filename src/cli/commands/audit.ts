import { onGateway } from '../../command-text.ts';
import { auditPublished } from '../../engine/audit-published.ts';
import { loadCheckedProject } from '../../engine/checked-project.ts';
import { environmentFrom, inEnvironment } from '../../engine/environment-name.ts';
import { appliedDefinitions, requireEnvironment } from '../../engine/goals.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import type { Project } from '../../project/project.ts';
import { selectModels } from '../../project/select.ts';
import { type CheckId, declaredChecks, latestResults } from '../../quality/latest.ts';
import { worstFirst } from '../../quality/result.ts';
import { count } from '../../words.ts';
import { resultLines, tally } from '../audit-report.ts';
import { requireOwnEngine } from '../choose-engine.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { clockFrom, type GatewayOptions } from '../model-options.ts';
import { withStore, withWriter } from '../workspace.ts';

interface Options extends GatewayOptions {
  readonly model?: readonly string[];
  readonly run?: boolean;
  readonly profiles?: boolean;
  readonly executionTime?: string;
}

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
  const { project, packs } = files;
  const environment = environmentFrom(typed, project.config);
  const selected = options.model && selectModels(project.models, options.model, project.config.catalog);
  if (options.run) {
    const request = { environment, executionTime, isSelected: (key: string) => selected?.has(key) ?? true };
    await withWriter(context, project.config, 'audit', (writer) =>
      context.progress.step('Quality checks', () => auditPublished(writer, files, request)),
    );
  }
  const { history, state } = await withStore(project.config, async (store) => ({
    history: await store.qualityHistory(environment),
    state: await store.read(),
  }));
  // A first plan that an audit stopped leaves results, and no environment.
  if (history.length === 0) requireEnvironment(state, environment, project.config.defaultEnvironment);
  const applied = appliedDefinitions(state.environments.get(environment)?.release ?? {}, state).map(
    ({ model }) => model,
  );
  const checks = declaredChecks(project, packs, applied).filter(
    (check) => !selected || concerns(check, selected, project),
  );
  const latest = latestResults(checks, history);
  const results = worstFirst(latest.results);
  const failed = results.some(({ status }) => status === 'fail');
  // A profile that could not be taken is news even to someone who did not ask for profiles.
  const shown = results.filter(
    ({ kind, status }) => options.profiles || kind !== 'profile' || status !== 'pass',
  );
  const lines = [
    ...shown.flatMap(resultLines),
    `${environment}: ${tally(shown) || 'no results'}.`,
    ...hints(results.length - shown.length, latest.notRun.length).map((hint) =>
      onGateway(inEnvironment(hint, environment, project.config.defaultEnvironment), options.gateway),
    ),
  ];
  return {
    text: lines.join('\n'),
    json: { ok: !failed, environment, results, notRun: latest.notRun },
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
    ...(notRun > 0
      ? [
          `Not run yet: ${count(notRun, 'check')}. \`ldk plan\` applies new audits, and \`ldk audit --run\` runs the rest.`,
        ]
      : []),
  ];
}
