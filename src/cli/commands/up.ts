import { UserError } from '../../core/errors.ts';
import { environmentFrom, usingText } from '../../engine/environment-name.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { loadConfig } from '../../project/config/config.ts';
import { readCurrentEnvironment } from '../../project/config/current-environment.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import { bringUp } from '../../workflows/up/bring-up.ts';
import { devEditsError, devEditsText, findDevEdits } from '../../workflows/up/dev-edits.ts';
import { bringUpModels } from '../../workflows/up/models.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { summariseUp, type UpResult } from '../reports/up.ts';
import { showPlan } from '../show-plan.ts';
import { confirm } from '../terminal/prompt.ts';
import { reportError } from '../terminal/report-error.ts';

export const declaration = {
  usage: 'up',
  summary: 'Start the cluster, load the fixtures and build the models',
  options: [
    {
      flags: '--workers <count>',
      help: 'how many workers, for this start only; with 0 the coordinator does the work',
      type: 'integer',
    },
    common.port,
    common.runtime,
    { flags: '--no-models', help: 'stop after the fixtures' },
    { flags: '--watch', help: 'keep running: apply each save, and show the first rows of what changed' },
    common.stubSources,
    common.executionTime,
    ...common.allowOptions,
    common.keepGoing,
    common.engine,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

/** `current` is what `ldk use` said at the start. A later one does not move a watch. */
type Request = Options & { readonly current: string | undefined; readonly trustsNodes?: boolean };

/** Words the outcome, while the lock is still held. */
type Report = (done: UpResult) => Promise<Outcome>;

export async function run(
  context: CommandContext,
  { watch, stubSources, ...flags }: Options,
): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const options = { ...flags, current: await readCurrentEnvironment(root) };
  if (stubSources) await stub(context, root, options, 'given');
  const summary: Report = (done) => summariseUp(context, done);
  if (!watch) {
    return up(context, root, options, summary).catch(async (error: unknown) => {
      if (!(error instanceof UserError && error.code === 'missing-source')) throw error;
      if (!(await import('../stub-sources.ts')).mayOfferStubs(context)) throw error;
      reportError(error, context);
      return (await stub(context, root, options, 'ask'))
        ? up(context, root, options, summary)
        : { failed: true };
    });
  }
  const { reportSave, upOnEverySave } = await import('../up-watch.ts');
  // A save that gave up on the lock would never be applied.
  return upOnEverySave(context, root, options, (round) =>
    round === 'first'
      ? up(context, root, options, summary, Infinity)
      : // --yes speaks of the edits that there were at the start.
        up(
          { ...context, yes: false },
          root,
          { ...options, trustsNodes: round === 'models' },
          reportSave,
          Infinity,
        ),
  );
}

async function up(
  context: CommandContext,
  root: string,
  options: Request,
  report: Report,
  waitMs?: number,
): Promise<Outcome> {
  const { progress } = context;
  const clock = clockFrom(options);
  const settings = await loadSettings(root);
  const engine = options.models ? await externalEngine(root, options) : undefined;
  const checked = options.models && !engine ? await loadCheckedProject(root, progress, options) : undefined;
  const project = checked?.project;
  const config = project?.config ?? (await loadConfig(root, undefined, options.engine));
  const environment = environmentFrom(options.current ?? config.configuredEnvironment, config);
  if (options.models && options.current) progress.note(usingText(environment));
  // Another engine knows the configured default by itself.
  const named = (options.current ?? config.currentEnvironment) && environment;
  const external =
    engine &&
    (await (
      await import('../hand-over.ts')
    ).handOverUp(context, root, engine, { ...options, environment: named }));
  const onPlan = async (plan: PreparedPlan): Promise<void> => {
    await showPlan(context, plan);
    await askAboutDevEdits(context, plan);
  };
  const request = {
    config,
    settings,
    project,
    environment,
    keepGoing: options.keepGoing,
    flags: options,
    trustsNodes: options.trustsNodes,
    progress,
    waitMs,
    ...connectOptions(context),
  };
  return bringUp(request, async (cluster, writer) =>
    report({
      cluster,
      workspace: writer,
      models:
        checked &&
        ((await bringUpModels(writer, checked, { ...options, environment, clock, onPlan })) ?? 'none'),
      external: await external?.(cluster),
    }),
  );
}

async function stub(
  context: CommandContext,
  root: string,
  { engine }: Options,
  consent: 'given' | 'ask',
): Promise<boolean> {
  const { stubAbsentSources } = await import('../stub-sources.ts');
  return stubAbsentSources(
    context,
    { root, engine, now: Date.now(), live: true, ...connectOptions(context) },
    consent,
  );
}

async function askAboutDevEdits(context: CommandContext, plan: PreparedPlan): Promise<void> {
  const edits = context.yes ? undefined : findDevEdits(plan);
  if (!edits) return;
  const mayAsk = context.interactive && !context.json;
  if (mayAsk && (await confirm(context, `${devEditsText(edits)} Publish them to prod?`))) return;
  throw devEditsError(edits, `run \`ldk use ${edits.environment}\` first`);
}
