import { relative } from 'node:path';
import { asUserError, misuse, UserError } from '../../core/errors.ts';
import { exactJson } from '../../core/trino/value-text.ts';
import { loadConfig } from '../../project/config/config.ts';
import { gatewayConnection } from '../../project/connections/gateway-connection.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { isFailure, runChecks } from '../../workflows/check/check.ts';
import { repairProject } from '../../workflows/check/repair.ts';
import { catalogWrite, sourceRows } from '../../workflows/check/rules/catalogs.ts';
import { unknownRule } from '../../workflows/check/rules.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import * as common from '../options/common.ts';
import { chooseFormat } from '../options/format.ts';
import { clockFrom } from '../options/models.ts';
import { rehearseProject } from '../rehearsal.ts';
import { guardRemote } from '../remote.ts';
import { checkText } from '../reports/check.ts';
import { checkJson, githubText, junitText } from '../reports/check-formats.ts';
import { mayOfferStubs, stubAbsentSources } from '../stub-sources.ts';
import { showSignIn } from '../terminal/sign-in.ts';

export const declaration = {
  usage: 'check',
  summary: 'Verify the machine, the cluster, the project and its deploy manifest',
  options: [
    { flags: '--strict', help: 'also fail on warnings, and on rules that needed a cluster and had none' },
    { flags: '--fix', help: 'mend what has one right answer, keeping comments and layout' },
    { flags: '--rehearse', help: 'also build the project with ldk and with SQLMesh, and compare the rows' },
    common.stubSources,
    { flags: '--no-live', help: 'leave out the rules that ask the cluster' },
    { flags: '--skip <rules>', help: 'turn these rules off, separated by commas', type: 'list' },
    {
      flags: '--format <format>',
      help: 'how to print it (default: text)',
      choices: ['text', 'json', 'junit', 'github'],
    },
    common.engine,
    {
      ...common.executionTime,
      help: "the time against which the manifest's endOn is judged, and at which --rehearse builds",
    },
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const { strict = false, live, engine, gateway } = options;
  const format = chooseFormat(context, options.format) ?? 'text';
  const skipped = (options.skip ?? []).flatMap((list) => list.match(/[^,\s]+/g) ?? []);
  const misnamed = skipped.map((name) => unknownRule(name)).find(Boolean);
  if (misnamed) throw misnamed;
  if (options.rehearse && (gateway !== undefined || !live)) {
    throw misuse('--rehearse builds on the local cluster.', `Leave out ${live ? '--gateway' : '--no-live'}.`);
  }
  if (options.stubSources && gateway !== undefined)
    throw misuse('Fixtures exist on the local cluster only.', 'Leave out --gateway or --stub-sources.');
  const root = findProjectRoot(context.dir);
  const now = clockFrom(options).executionTime;
  const mayWrite = gateway !== undefined && (await allowsTrialWrite(context, root, options, skipped));
  const request = {
    root,
    now,
    live,
    engine,
    gateway,
    mayWrite,
    onSignIn: showSignIn,
    ...connectOptions(context),
  };
  const fixed = options.fix ? await repairProject(request, skipped) : undefined;
  if (options.stubSources) await stubAbsentSources(context, request);
  const checks = await runChecks(request, skipped);
  const rehearsed = options.rehearse ? await rehearseProject(context, root, now) : undefined;
  const results = [...checks, ...(rehearsed?.results ?? [])];
  context.signal.throwIfAborted();
  const report = { results, fixed, strict, gateway };
  const json = { ...checkJson(report), ...rehearsed?.json };
  const text = {
    text: () => [rehearsed?.diff, checkText(report)].filter(Boolean).join('\n\n'),
    json: () => exactJson(json, 2),
    junit: () => junitText(report),
    // GitHub finds a file from the top of the repository.
    github: () => githubText(report, relative(process.env.GITHUB_WORKSPACE ?? process.cwd(), root)),
  }[format]();
  const failed = results.some((result) => isFailure(result, strict));
  const lacksSources = results.some(
    ({ rule, status }) => rule === sourceRows.name && ['fail', 'warn'].includes(status),
  );
  if (!lacksSources || format !== 'text' || !mayOfferStubs(context)) return { text, json, failed };
  await context.write(`${text}\n`);
  await stubAbsentSources(context, request, 'ask');
  return { failed };
}

/** False where nobody can be asked. An unknown gateway is wrong usage; its other faults are for the rules to report. */
async function allowsTrialWrite(
  context: CommandContext,
  root: string,
  { gateway, live }: Options,
  skipped: readonly string[],
): Promise<boolean> {
  const connection = await loadConfig(root, gateway).then(gatewayConnection).catch(asUserError);
  if (connection instanceof UserError) {
    if (connection.exitCode === 2) throw connection;
    return false;
  }
  for (const warning of connection.warnings) context.progress.warn(warning);
  if (!live || skipped.includes(catalogWrite.name) || !(context.yes || context.interactive)) return false;
  return guardRemote(context, connection, 'check').ask('Write a trial table, and drop it,');
}
