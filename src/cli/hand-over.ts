import type { LocalCluster } from '../cluster/connect.ts';
import { withLock } from '../core/lock.ts';
import { environmentFrom } from '../engine/environment-name.ts';
import { loadConfig } from '../project/config/config.ts';
import { loadSettings } from '../project/settings/settings.ts';
import { type ExternalCommand, type Flags, programArguments } from '../workflows/hand-over/arguments.ts';
import type { ExternalEngine } from '../workflows/hand-over/engines.ts';
import { checkHandover, type Handover, prepareLaunch } from '../workflows/hand-over/launch.ts';
import { runProgram } from '../workflows/hand-over/program.ts';
import type { AllowOptions } from '../workflows/plan/allowances.ts';
import type { CommandContext, Outcome } from './command.ts';
import { connect } from './connect.ts';

interface ExternalRequest {
  readonly root: string;
  readonly engine: ExternalEngine;
  readonly command: ExternalCommand;
  /** The command's own, as parsed. */
  readonly options: object;
  readonly environment?: string | undefined;
}

/** `migrate`, `plan` or `run`, done by the real program. */
export async function handOver(context: CommandContext, request: ExternalRequest): Promise<Outcome> {
  const { root, command } = request;
  const handover = await checkRequest(context, request);
  return withLock(root, { ...context, command }, async () =>
    launch(context, handover, await connect(context, root)),
  );
}

/** The model half of `ldk up`, in one launch. What can fail without a cluster fails here. */
export async function handOverUp(
  context: CommandContext,
  root: string,
  engine: ExternalEngine,
  {
    environment,
    executionTime,
    allowDestructiveModel,
    allowAdditiveModel,
  }: AllowOptions & { readonly executionTime?: string; readonly environment?: string | undefined },
): Promise<(cluster: LocalCluster) => Promise<Outcome>> {
  const options = {
    autoApply: true,
    prompts: false,
    run: true,
    executionTime,
    allowDestructiveModel,
    allowAdditiveModel,
  };
  const handover = await checkRequest(context, { root, engine, command: 'plan', options, environment });
  return (cluster) => launch(context, handover, cluster);
}

async function checkRequest(context: CommandContext, request: ExternalRequest): Promise<Handover> {
  const { root, engine, command, environment } = request;
  const [config, settings] = [await loadConfig(root, undefined, engine), await loadSettings(root)];
  const flags: Flags = { ...request.options, engine: undefined };
  const isChosen =
    environment !== undefined || (command !== 'migrate' && config.currentEnvironment !== undefined);
  const args = programArguments(
    engine,
    command,
    command === 'plan' ? withConsent(context, flags) : flags,
    isChosen ? environmentFrom(environment, config, context.progress) : undefined,
  );
  return checkHandover({ engine, args, config, settings });
}

/** As under ldk's own engine, a plan that nobody can be asked about is only shown. */
function withConsent({ yes, interactive, json }: CommandContext, flags: Flags): Flags {
  const prompts = flags.prompts !== false && interactive && !json && !yes;
  const autoApply = !flags.explain && Boolean(flags.autoApply || yes);
  return { ...flags, prompts, autoApply, explain: Boolean(flags.explain) || !(autoApply || prompts) };
}

async function launch(context: CommandContext, handover: Handover, cluster: LocalCluster): Promise<Outcome> {
  const { engine, args } = handover;
  const prepared = await prepareLaunch(handover, cluster, context.progress);
  context.progress.note(`Running ${engine} ${args.join(' ')}`);
  await runProgram(prepared, context);
  const text = args.includes('--explain')
    ? 'Nothing was applied. To apply a plan, use --auto-apply without --explain.'
    : '';
  return { text, json: { engine, arguments: args } };
}
