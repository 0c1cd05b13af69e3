import type { ClusterFlags } from '../../cluster/flags.ts';
import type { AllowOptions } from '../../engine/allowances.ts';
import { loadCheckedProject } from '../../engine/checked-project.ts';
import type { PreparedPlan } from '../../engine/prepare.ts';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { loadSettings } from '../../project/settings.ts';
import { bringUp } from '../../up/bring-up.ts';
import { bringUpModels } from '../../up/models.ts';
import { type EngineOptions, externalEngine } from '../choose-engine.ts';
import { paint } from '../colour.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import { clockFrom, type TimeOptions } from '../model-options.ts';
import { planText } from '../plan-report.ts';
import { describeCluster, reportModels } from '../up-report.ts';

interface Options extends EngineOptions, ClusterFlags, AllowOptions, TimeOptions {
  /** False with --no-models. */
  readonly models: boolean;
}

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const { progress } = context;
  const clock = clockFrom(options);
  const root = findProjectRoot(context.dir);
  const settings = await loadSettings(root);
  const engine = options.models ? await externalEngine(root, options) : undefined;
  const external =
    engine && (await (await import('../hand-over.ts')).handOverUp(context, root, engine, options));
  const checked = options.models && !engine ? await loadCheckedProject(root, progress, {}) : undefined;
  const project = checked?.project;
  const config = project?.config ?? (await loadConfig(root));
  const onPlan = async (plan: PreparedPlan): Promise<void> => {
    if (!context.json) await context.write(`${planText(plan, paint, true)}\n`);
  };
  const request = { config, settings, project, flags: options, progress, ...connectOptions(context) };
  return bringUp(request, async (cluster, writer) => {
    const models = checked
      ? await reportModels(context, await bringUpModels(writer, checked, { ...options, clock, onPlan }))
      : await external?.(cluster);
    const { text, json } = describeCluster(cluster);
    return {
      text: [text, models?.text].filter(Boolean).join('\n'),
      json: { cluster: json, ...(models?.json ?? {}) },
    };
  });
}
