import { UserError } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import {
  appliedDefinitions,
  type Destination,
  goalFromFiles,
  type RestatementGoal,
  requireEnvironment,
  restatementGoal,
} from '../../engine/prepare/goals.ts';
import { hasWork, preparePlan } from '../../engine/prepare/prepare.ts';
import { requireRestated } from '../../engine/unloaded-time.ts';
import type { Writer } from '../../engine/writer.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { Model } from '../../project/models/model.ts';
import { checkQuality, passUnitTests } from '../../workflows/audit/quality-steps.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import { allowancesFrom } from '../../workflows/plan/allowances.ts';
import { noteUnappliedEdits } from '../../workflows/plan/unapplied-edits.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { offerPlan } from '../offer-plan.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { notAppliedText, planJson } from '../reports/plan.ts';
import { promotionJson, promotionLines, promotionRisks } from '../reports/promotion.ts';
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
  if (options.restateModel && options.selectModel) {
    throw new UserError(
      '--restate-model reloads the applied models, so it cannot be combined with --select-model.',
      { code: 'usage', fix: 'Run two plans.', exitCode: 2 },
    );
  }
  const clock = clockFrom(options);
  const checked = await loadCheckedProject(root, context.progress, options);
  const { config, models } = checked.project;
  const environment = environmentFrom(typed, config);
  const heading = {
    command: 'plan',
    environment,
    explain: options.explain,
    expected: { environment, models },
  } as const;
  return withRecordedWriter(context, config, heading, async (writer) => {
    const restatement = options.restateModel && restating(writer, models, options, { environment, clock });
    const goal =
      restatement ?? goalFromFiles(writer, checked, options.selectModel ?? [], { environment, clock });
    const plan = await preparePlan(writer, goal);
    if (restatement) requireRestated(plan, restatement.selections);
    const refused = restatement ? [] : promotionRisks(plan, options);
    const outcome = (text: string, applied: boolean): Outcome => ({
      text: [...promotionLines(refused), text].filter(Boolean).join('\n'),
      json: { ...planJson(plan, applied), ...promotionJson(refused) },
    });
    const planned = new Set(goal.definitions.map(({ model }) => model.key));
    const tests = options.restateModel ? [] : checked.tests.filter(({ model }) => planned.has(model.key));
    await passUnitTests(writer, { ...checked, tests }, plan.shapes);
    const evaluated = await offerPlan(context, writer, plan, {
      options,
      accepts: () => accepts(context, writer, environment, options),
    });
    if (!evaluated) {
      const text = hasWork(plan) ? notAppliedText(options, writer.remote ? '--yes' : '--auto-apply') : '';
      return outcome(text, false);
    }
    await checkQuality(writer, checked, {
      environment,
      executionTime: clock.executionTime,
    });
    return outcome(hasWork(plan) ? `Applied to ${environment}.` : '', hasWork(plan));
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

function restating(
  writer: Writer,
  local: readonly Model[],
  options: Options,
  destination: Destination,
): RestatementGoal {
  const { state } = writer.ledger;
  const applied = appliedDefinitions(requireEnvironment(state, destination.environment).release, state);
  const { destructive } = allowancesFrom(
    options,
    applied.map(({ model }) => model),
    writer.config.catalog,
  );
  const goal = restatementGoal(writer, options.restateModel ?? [], destructive, destination);
  for (const { model, reason } of goal.skipped) writer.progress.note(`${model} is not restated: ${reason}.`);
  noteUnappliedEdits(writer, local, destination.environment);
  return goal;
}
