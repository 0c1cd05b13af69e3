import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { count } from '../../core/words.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { shownResult } from '../../engine/quality/result.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { auditEnvironment } from '../../workflows/audit/audit.ts';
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
  const { config } = files.project;
  const environment = environmentFrom(typed, config, context.progress);
  const audited = await auditEnvironment(files, {
    environment,
    selectors: options.model,
    executionTime,
    withWriter: options.run ? (work) => withWriter(context, config, 'audit', work) : undefined,
  });
  const { notRun, failed } = audited;
  const results = audited.results.map(shownResult);
  // A profile that could not be taken is news even to someone who did not ask for profiles.
  const shown = results.filter(
    ({ kind, status }) => options.profiles || kind !== 'profile' || status !== 'pass',
  );
  const lines = [
    ...shown.flatMap(resultLines),
    ...notRun.filter(({ kind }) => options.profiles || kind !== 'profile').map(notRunLine),
    `${environment}: ${tally(shown) || (notRun.some(({ earlier }) => earlier) ? 'only earlier results' : 'no results')}.`,
    ...hints(results.length - shown.length, notRun.length).map((hint) =>
      onGateway(inEnvironment(hint, environment, config.defaultEnvironment), options.gateway),
    ),
  ];
  return {
    text: lines.join('\n'),
    json: { ok: !failed, environment, results, notRun: notRun.map(({ canFail, ...check }) => check) },
    failed,
  };
}

function hints(hiddenProfiles: number, notRun: number): string[] {
  return [
    ...(hiddenProfiles > 0 ? [`--profiles shows ${count(hiddenProfiles, 'column profile')}.`] : []),
    ...(notRun > 0 ? [`Not run yet: ${count(notRun, 'check')}. \`ldk plan\` runs what is missing.`] : []),
  ];
}
