import { UserError } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { hasWork } from '../../engine/prepare/prepare.ts';
import type { Writer } from '../../engine/writer.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import { planProject } from '../../workflows/plan/plan.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { notAppliedText, planJson } from '../reports/plan.ts';
import { promotionJson, promotionLines } from '../reports/promotion.ts';
import { withUnbuilt } from '../reports/unbuilt.ts';
import { showPlan } from '../show-plan.ts';
import { confirm } from '../terminal/prompt.ts';
import { withRecordedWriter } from '../workspace.ts';

export const declaration = {
  usage: 'plan [env]',
  summary: 'Show what your edits change, then build, audit and publish them',
  arguments: common.environmentArgument,
  options: [
    { flags: '--auto-apply', help: 'apply without asking; with --gateway, only --yes does that' },
    { flags: '--explain', help: 'show the plan and apply nothing' },
    { flags: '--no-prompts', help: 'never ask; apply only with --auto-apply or --yes' },
    { flags: '--select-model <selector>', help: 'take edits from these models only', type: 'list' },
    {
      flags: '-r, --restate-model <selector>',
      help: 'load these models again, and all that is downstream',
      type: 'list',
    },
    ...common.timeOptions,
    ...common.allowOptions,
    common.keepGoing,
    { flags: '--skip-tests', help: 'do not run the unit tests' },
    { flags: '--skip-linter', help: 'do not run the linter' },
    { flags: '--no-diff', help: 'do not show SQL diffs' },
    common.engine,
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [typed]: readonly string[],
): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const engine = await externalEngine(root, options);
  if (engine) {
    const { handOver } = await import('../hand-over.ts');
    return handOver(context, { root, engine, command: 'plan', options, environment: typed });
  }
  if (options.restateModel && (options.selectModel || options.keepGoing)) {
    throw new UserError(
      `--restate-model reloads the applied models, so it cannot be combined with ${options.selectModel ? '--select-model' : '--keep-going'}.`,
      { code: 'usage', fix: 'Run two plans.', exitCode: 2 },
    );
  }
  const clock = clockFrom(options);
  const checked = await loadCheckedProject(root, context.progress, options);
  const { config, models } = checked.project;
  const environment = environmentFrom(typed, config, context.progress);
  const heading = {
    command: 'plan',
    environment,
    explain: options.explain,
    expected: { environment, models },
  } as const;
  return withRecordedWriter(context, config, heading, async (writer) => {
    const request = { ...options, environment, clock };
    const { plan, accepted, promotionRisks, unbuilt } = await planProject(writer, checked, request, {
      show: (plan) => showPlan(context, plan, options.diff),
      accepts: () => accepts(context, writer, environment, options),
    });
    const verdict = accepted
      ? `Applied to ${environment}.`
      : notAppliedText(options, writer.remote ? '--yes' : '--auto-apply');
    const outcome = {
      text: [...promotionLines(promotionRisks), ...(hasWork(plan) ? [verdict] : [])].join('\n'),
      json: { ...planJson(plan, accepted && hasWork(plan)), ...promotionJson(promotionRisks) },
    };
    return withUnbuilt(outcome, unbuilt);
  });
}

/** `--auto-apply` is a habit on the local cluster, so on another it does not answer the question. */
async function accepts(
  context: CommandContext,
  { remote }: Writer,
  environment: string,
  { autoApply, prompts }: Options,
): Promise<boolean> {
  const isWanted = autoApply || context.yes;
  const mayAsk = prompts && context.interactive && !context.json;
  if (!remote) return isWanted || (mayAsk && confirm(context, 'Apply this plan?'));
  return (isWanted || mayAsk) && remote.ask(`Apply this plan to ${environment}`);
}
