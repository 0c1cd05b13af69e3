import { asUserError, misuse } from '../../core/errors.ts';
import { bothSides, type Pair } from '../../core/sql/comparable.ts';
import { tableKey } from '../../core/sql/names.ts';
import { exactJson } from '../../core/trino/value-text.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { requireLatestStore } from '../../engine/warehouse/receipt.ts';
import { requireViewsInPlace } from '../../engine/warehouse/view-drift.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { readProject } from '../../project/project.ts';
import { maskError, sqlMask } from '../../project/secrets.ts';
import { describeEnvironments, describeTables } from '../../workflows/diff/describe.ts';
import { comparedEnvironments, diffEnvironments } from '../../workflows/diff/environments.ts';
import type { Report } from '../../workflows/diff/report.ts';
import { DEFAULT_SAMPLES, diffTables, MAX_SAMPLES } from '../../workflows/diff/tables.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { noteUnappliedEdits } from '../../workflows/plan/unapplied-edits.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { chooseFormat } from '../options/format.ts';
import { columnList, tableArgument } from '../options/table.ts';
import { diffText } from '../reports/diff.ts';
import { diffMarkdown } from '../reports/diff-markdown.ts';
import { openTarget } from '../target.ts';
import { withWorkspace } from '../workspace.ts';

export const declaration = {
  usage: 'diff [name] [table]',
  summary: "Compare an environment's columns, rows and metrics with prod's, or compare two tables",
  arguments: {
    name: 'the environment (default: the current one, or the only one beside prod), or the first table',
    table: 'the second table, as [catalog.]schema.table',
  },
  options: [
    common.modelOption,
    { flags: '--base <env>', help: 'the environment to compare with (default: prod)' },
    {
      flags: '--key <columns>',
      help: "the columns that identify a row (default: a model's grain)",
      type: 'list',
    },
    {
      flags: '--samples <rows>',
      help: `how many rows to show of each kind (default: ${DEFAULT_SAMPLES})`,
      type: 'integer',
    },
    {
      flags: '--format <format>',
      help: 'how to print it (default: text)',
      choices: ['text', 'markdown', 'json'],
    },
    { flags: '--exit-code', help: 'exit with 1 if anything differs' },
    common.gateway,
    common.connection,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

interface Compared {
  readonly json: { readonly differs: boolean };
  readonly report: Report;
}

export async function run(
  context: CommandContext,
  options: Options,
  [name, table]: readonly string[],
): Promise<Outcome> {
  const format = chooseFormat(context, options.format);
  if ((options.samples ?? 0) > MAX_SAMPLES)
    throw misuse(
      `--samples takes at most ${MAX_SAMPLES}.`,
      'For more rows, query the tables with `ldk sql`.',
    );
  const { json, report } =
    name === undefined || table === undefined
      ? await compareEnvironments(context, options, name)
      : await compareTables(context, options, { before: name, after: table });
  const print = format === 'markdown' ? diffMarkdown : diffText;
  return {
    json,
    text: format === 'json' ? exactJson(json, 2) : print(report),
    failed: (options.exitCode && json.differs) || report.sections.some(({ status }) => status === 'failed'),
  };
}

async function compareEnvironments(
  context: CommandContext,
  { gateway, connection, base, model, key, samples }: Options,
  typed: string | undefined,
): Promise<Compared> {
  if (connection !== undefined || typed?.includes('.')) {
    throw misuse(
      connection === undefined ? `${typed} is no environment.` : 'A connection has no environments.',
      'Name two tables to compare them. For one model of an environment, use --model.',
    );
  }
  const { config, models } = (await readProject(findProjectRoot(context.dir), gateway)).project;
  await requireOwnEngine(config, 'diff');
  const isChosen = typed !== undefined || config.currentEnvironment !== undefined;
  const environment = isChosen ? environmentFrom(typed, config, context.progress) : undefined;
  const baseName = base && environmentFrom(base, config);
  const request = { environment, base: baseName, selectors: model, key: columnList(key), samples };
  const json = await withWorkspace(context, config, async ({ trino, store }) => {
    const state = await store.read();
    const compared = comparedEnvironments({ state, config }, request);
    const names = Object.values(compared);
    noteUnappliedEdits({ ledger: { state }, config, progress: context.progress }, models, compared.after);
    // An outdated state would compare tables that are no longer the published ones.
    if (config.remote) await requireLatestStore(trino, store);
    else await Promise.all(names.map((name) => requireViewsInPlace(trino, store.read, name)));
    return diffEnvironments({ trino, state, config }, request);
  });
  return { json, report: describeEnvironments(json) };
}

async function compareTables(
  context: CommandContext,
  options: Options,
  typed: Pair<string>,
): Promise<Compared> {
  const { model, base, key, samples, connection } = options;
  if (model || base !== undefined)
    throw misuse('--model and --base are for environments.', 'Leave them out to compare two tables.');
  if (connection === undefined && !Object.values(typed).some((name) => name.includes('.'))) {
    throw misuse(
      `${typed.before} and ${typed.after} are not tables.`,
      'Write each as [catalog.]schema.table. For two environments, give one of them to --base.',
    );
  }
  const target = await openTarget(context, options);
  const tables = bothSides((side) => tableArgument(typed[side], target));
  const mask = target.config ? sqlMask(target.config) : String;
  const diff = await diffTables(target.trino, tables, {
    key: columnList(key),
    samples,
    mask,
    config: target.config,
  }).catch((error: unknown) => {
    throw maskError(asUserError(error), mask);
  });
  const names = bothSides((side) => tableKey(tables[side]));
  return { json: { ...names, ...diff }, report: describeTables(diff, names) };
}
