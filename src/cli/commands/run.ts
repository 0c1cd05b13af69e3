import { UserError } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadConfig } from '../../project/config/config.ts';
import { gatewayConnection } from '../../project/connections/gateway-connection.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { checkQuality } from '../../workflows/audit/quality-steps.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import { readableFiles, reportFault } from '../../workflows/plan/readable-files.ts';
import { noteUnappliedEdits } from '../../workflows/plan/unapplied-edits.ts';
import { runEnvironment } from '../../workflows/run/run.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { lineageLogFrom } from '../options/lineage-log.ts';
import { clockFrom } from '../options/models.ts';
import { guardRemote } from '../remote.ts';
import { runJson, runText } from '../reports/run.ts';
import { withRecordedWriter } from '../workspace.ts';

export const declaration = {
  usage: 'run [env]',
  summary: 'Load the intervals that are due',
  arguments: common.environmentArgument,
  options: [
    { flags: '--select-model <selector>', help: 'load only these models and their upstream', type: 'list' },
    { flags: '--no-auto-upstream', help: 'with --select-model, leave their upstream out' },
    { flags: '--force', help: 'load the latest interval again, even though it is done' },
    { flags: '--schedule', help: "keep running: load at each tick of the deploy manifest's crons" },
    ...common.timeOptions,
    common.engine,
    common.gateway,
    common.lineageLog,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  { schedule, ...options }: Options,
  [typed]: readonly string[],
): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  if (!schedule) return runOnce(context, root, options, typed);
  if (options.executionTime !== undefined) {
    throw new UserError('--schedule follows the real clock.', {
      code: 'usage',
      fix: 'Leave out --execution-time.',
      exitCode: 2,
    });
  }
  // A mistake in the times or the log's path must not wait for the first tick.
  clockFrom(options);
  await lineageLogFrom(context, options, 'run');
  const { runOnSchedule } = await import('../run-schedule.ts');
  // Settled now, so that a later `ldk use` does not move the schedule. Another engine knows its own default.
  const config = await loadConfig(root, options.gateway, options.engine);
  const isOthersDefault = config.currentEnvironment === undefined && (await externalEngine(root, options));
  const environment = isOthersDefault ? typed : environmentFrom(typed, config, context.progress);
  const unattended = await agreedInAdvance(context, root, options);
  return runOnSchedule(context, root, () => runOnce(unattended, root, options, environment));
}

/** Nobody will be there at each tick to allow a write to another cluster. */
async function agreedInAdvance(
  context: CommandContext,
  root: string,
  options: Options,
): Promise<CommandContext> {
  if (options.gateway === undefined || (await externalEngine(root, options))) return context;
  const connection = gatewayConnection(await loadConfig(root, options.gateway));
  await guardRemote(context, connection, 'run --schedule').permit();
  return { ...context, yes: true };
}

async function runOnce(
  context: CommandContext,
  root: string,
  options: Options,
  typed: string | undefined,
): Promise<Outcome> {
  const engine = await externalEngine(root, options);
  if (engine) {
    const { handOver } = await import('../hand-over.ts');
    return handOver(context, { root, engine, command: 'run', options, environment: typed });
  }
  const clock = clockFrom(options);
  const config = await loadConfig(root, options.gateway);
  const environment = environmentFrom(typed, config, context.progress);
  const request = {
    environment,
    clock,
    select: options.selectModel ?? [],
    autoUpstream: options.autoUpstream,
    force: options.force ?? false,
  };
  const log = await lineageLogFrom(context, options, 'run');
  const { files, fault } = await readableFiles(config.root, context.progress, options.gateway);
  const outcome = await withRecordedWriter(
    context,
    config,
    { command: 'run', environment, log },
    async (writer) => {
      if (files) noteUnappliedEdits(writer, files.project.models, environment);
      const due = await runEnvironment(writer, request);
      await checkQuality(writer, files, {
        environment,
        executionTime: clock.executionTime,
        waitsForTick: true,
      });
      return {
        text: runText(due, request, config.defaultEnvironment, options.gateway),
        json: runJson(due, request),
      };
    },
  );
  if (fault) await reportFault(config, context.progress, environment, fault);
  return outcome;
}
