import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { PROD } from '../../engine/names.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { rollBack } from '../../workflows/plan/rollback.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { confirmOn } from '../remote.ts';
import { planJson } from '../reports/plan.ts';
import { showPlan } from '../show-plan.ts';
import { withRecordedWriter } from '../workspace.ts';

export const declaration = {
  usage: 'rollback [env]',
  summary: 'Return an environment to its previous plan; your files stay as they are',
  arguments: common.environmentArgument,
  options: [common.executionTime, ...common.allowOptions, common.gateway],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [typed]: readonly string[],
): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir), options.gateway);
  await requireOwnEngine(config, 'rollback');
  const name = environmentFrom(typed, config, context.progress);
  const advise = (text: string): string =>
    onGateway(inEnvironment(text, name, config.defaultEnvironment), options.gateway);
  return withRecordedWriter(context, config, { command: 'rollback', environment: name }, async (writer) => {
    const environment = requireEnvironment(writer.ledger.state, name);
    if (environment.rolledBack) {
      const text = `${name} is already rolled back. A rollback goes back one plan, and \`ldk plan\` goes forward again.`;
      return {
        text: advise(text),
        json: { environment: name, applied: false, changes: [] },
      };
    }
    const request = { ...options, clock: clockFrom(options) };
    const { plan, applied } = await rollBack(writer, environment, request, {
      show: (plan) => showPlan(context, plan),
      accepts: () => confirmOn(context, writer.remote, `Roll ${name} back to its previous plan`),
    });
    const text = applied
      ? `Rolled ${name} back. Your files are unchanged, so the next \`ldk plan\`${writer.remote || name !== PROD ? '' : ' or `ldk up`'} applies them again.`
      : 'Nothing was changed.';
    return { text: advise(text), json: planJson(plan, applied) };
  });
}
