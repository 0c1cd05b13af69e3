import type { ClusterFlags } from '../../cluster/flags.ts';
import type { AllowOptions } from '../../engine/allowances.ts';
import { loadCheckedProject } from '../../engine/checked-project.ts';
import type { PreparedPlan } from '../../engine/prepare.ts';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { loadSettings } from '../../project/settings.ts';
import { bringUp } from '../../up/bring-up.ts';
import { devEditsError, devEditsText, findDevEdits } from '../../up/dev-edits.ts';
import { bringUpModels } from '../../up/models.ts';
import { type EngineOptions, externalEngine } from '../choose-engine.ts';
import { paint } from '../colour.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import { clockFrom, type TimeOptions } from '../model-options.ts';
import { planText } from '../plan-report.ts';
import { confirm } from '../prompt.ts';
import { summariseUp, type UpResult } from '../up-report.ts';

interface Options extends EngineOptions, ClusterFlags, AllowOptions, TimeOptions {
  /** False with --no-models. */
  readonly models: boolean;
  readonly watch?: boolean;
}

/** Words the outcome, while the lock is still held. */
type Report = (done: UpResult) => Promise<Outcome>;

export async function run(context: CommandContext, { watch, ...options }: Options): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const summary: Report = (done) => summariseUp(context, done);
  if (!watch) return up(context, root, options, summary);
  const { reportSave, upOnEverySave } = await import('../up-watch.ts');
  // A save that gave up on the lock would never be applied.
  return upOnEverySave(context, root, options, (round) =>
    round === 'first'
      ? up(context, root, options, summary, Infinity)
      : // --yes speaks of the edits that there were at the start.
        up({ ...context, yes: false }, root, options, reportSave, Infinity),
  );
}

async function up(
  context: CommandContext,
  root: string,
  options: Options,
  report: Report,
  waitMs?: number,
): Promise<Outcome> {
  const { progress } = context;
  const clock = clockFrom(options);
  const settings = await loadSettings(root);
  const engine = options.models ? await externalEngine(root, options) : undefined;
  const external =
    engine && (await (await import('../hand-over.ts')).handOverUp(context, root, engine, options));
  const checked = options.models && !engine ? await loadCheckedProject(root, progress, {}) : undefined;
  const project = checked?.project;
  const config = project?.config ?? (await loadConfig(root));
  const onPlan = async (plan: PreparedPlan): Promise<void> => {
    if (!context.json) await context.write(`${planText(plan, paint, true)}\n`);
    await askAboutDevEdits(context, plan);
  };
  const request = { config, settings, project, flags: options, progress, waitMs, ...connectOptions(context) };
  return bringUp(request, async (cluster, writer) =>
    report({
      cluster,
      workspace: writer,
      models: checked && ((await bringUpModels(writer, checked, { ...options, clock, onPlan })) ?? 'none'),
      external: await external?.(cluster),
    }),
  );
}

async function askAboutDevEdits(context: CommandContext, plan: PreparedPlan): Promise<void> {
  const edits = context.yes ? undefined : findDevEdits(plan);
  if (!edits) return;
  const mayAsk = context.interactive && !context.json;
  if (mayAsk && (await confirm(context, `${devEditsText(edits)} Publish them to prod?`))) return;
  throw devEditsError(edits, 'start with `ldk up --no-models`');
}
