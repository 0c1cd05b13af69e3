import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { PROD } from '../../engine/names.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { checkQuality } from '../../workflows/audit/quality-steps.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { readableFiles } from '../../workflows/plan/readable-files.ts';
import { prepareRollback } from '../../workflows/plan/rollback.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { offerPlan } from '../offer-plan.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { confirmOn } from '../remote.ts';
import { planJson } from '../reports/plan.ts';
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
  const name = environmentFrom(typed, config);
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
    const clock = clockFrom(options);
    const plan = await prepareRollback(writer, environment, clock);
    const applied = await offerPlan(context, writer, plan, {
      options,
      accepts: () => confirmOn(context, writer.remote, `Roll ${name} back to its previous plan`),
    });
    if (applied) {
      // The files may be what the user is rolling back from, so their fault is no failure here.
      const { files, fault } = await readableFiles(config.root, context.progress, options.gateway);
      await checkQuality(writer, files, { environment: name, executionTime: clock.executionTime });
      if (fault) context.progress.warn(`No check has run, because a file has a fault: ${fault.message}`);
    }
    const text = applied
      ? `Rolled ${name} back. Your files are unchanged, so the next \`ldk plan\`${writer.remote || name !== PROD ? '' : ' or `ldk up`'} applies them again.`
      : 'Nothing was changed.';
    return { text: advise(text), json: planJson(plan, applied !== undefined) };
  });
}
