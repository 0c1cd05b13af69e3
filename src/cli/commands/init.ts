import { basename, join, resolve } from 'node:path';
import { checkClusterFlags } from '../../cluster/flags.ts';
import { UserError } from '../../core/errors.ts';
import { count, didYouMean } from '../../core/words.ts';
import { isFile } from '../../project/files/text-file.ts';
import { writeGithubWorkflow } from '../../project/github-workflow.ts';
import { SCHEMA_FILE, writeSettingsSchema } from '../../project/settings/json-schema.ts';
import { DEFAULT_WORKERS, MOST_WORKERS, SETTINGS_FILE } from '../../project/settings/settings.ts';
import {
  EXTRA_CATALOGS,
  hasConfig,
  LAKEHOUSES,
  type StarterChoices,
  type StarterOutcome,
  writeStarter,
} from '../../project/starter.ts';
import { chooseAdopted } from '../adopt-catalogs.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { paint } from '../terminal/colour.ts';
import { ask, type Question } from '../terminal/prompt.ts';

export const declaration = {
  usage: 'init [dir]',
  summary: 'Create a starter project that needs no credentials',
  arguments: { dir: 'the folder to create it in (default: the current one)' },
  options: [
    { flags: '--name <name>', help: "the project's name (default: the folder's)" },
    {
      flags: '--workers <count>',
      help: 'how many workers; with 0 the coordinator does the work (default: 2)',
      type: 'integer',
    },
    {
      flags: '--catalogs <names>',
      help: 'catalogs to add, separated by commas: tpch, memory or none (default: tpch)',
    },
    {
      flags: '--lakehouse <kind>',
      help: 'the catalog lakehouse: embedded, or a REST catalog on S3 as in production (default: embedded)',
      choices: ['embedded', 'rest'],
    },
    {
      flags: '--github',
      help: 'add a GitHub Actions workflow that runs `ldk ci`, also to an existing project',
    },
    { flags: '--adopt', help: "use the folder's hand-written catalog/*.properties, without asking" },
    { flags: '--no-adopt', help: 'leave those files unused' },
    common.port,
    common.runtime,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

type Catalogs = StarterChoices['catalogs'];

const DEFAULT_CATALOGS: Catalogs = ['tpch'];
const LONGEST_NAME = 60;

export async function run(
  context: CommandContext,
  { github, ...options }: Options,
  args: readonly string[],
): Promise<Outcome> {
  const root = resolve(context.dir, args[0] ?? '.');
  const wasProject = hasConfig(root);
  const written = [
    // It would ask about a cluster that ldk.yaml has already settled.
    ...(github && isFile(root, SETTINGS_FILE) && wasProject
      ? []
      : [writeStarter(root, await choose(context, options, root), Date.now())]),
    ...(github ? [await writeGithubWorkflow(root)] : []),
  ];
  const outcome = {
    created: written.flatMap(({ created }) => created),
    kept: written.flatMap(({ kept }) => kept),
  };
  if (outcome.created.includes('ldk.yaml')) writeSettingsSchema(join(root, SCHEMA_FILE));
  if (outcome.kept.includes('.gitignore') && !wasProject) {
    context.progress.warn('.gitignore was kept as it is. Check that it lists .ldk/, .secrets/ and .env.');
  }
  if (outcome.kept.includes('ldk.yaml') && Object.keys(options).length > 0) {
    context.progress.warn('ldk.yaml was kept as it is, so the options did not change the cluster.');
  }
  return { text: describe(root, outcome, wasProject), json: { root, ...outcome } };
}

/** Flags are checked before the first question, and are not asked about. */
async function choose(context: CommandContext, options: Options, root: string): Promise<StarterChoices> {
  const { name, workers, port, runtime = 'auto' } = options;
  if (name !== undefined) checkFlag('--name', checkName(name));
  checkClusterFlags(options);
  const catalogs = options.catalogs === undefined ? undefined : parseCatalogs(options.catalogs);
  const asks = context.interactive && !context.yes;
  const answer = async <T>(question: Question & { initial: T }): Promise<T> =>
    asks ? ask<T>(question) : question.initial;
  return {
    name: name ?? (hasConfig(root) ? nameFor(root) : await answer(nameQuestion(root))),
    workers: workers ?? Number(await answer(WORKERS_QUESTION)),
    catalogs: catalogs ?? (await answer(CATALOGS_QUESTION)),
    lakehouse: options.lakehouse ?? (await answer(LAKEHOUSE_QUESTION)),
    adopted: await chooseAdopted(context, root, options.adopt),
    runtime,
    port,
  };
}

function nameQuestion(root: string): Question & { initial: string } {
  return { type: 'input', message: 'Project name', initial: nameFor(root), validate: checkName };
}

const WORKERS_QUESTION = {
  type: 'input',
  message: 'Workers (with 0, the coordinator does the work)',
  initial: String(DEFAULT_WORKERS),
  validate: checkWorkers,
} as const;

const CATALOGS_QUESTION = {
  type: 'multiselect',
  message: 'Catalogs to add',
  hint: 'space chooses, enter goes on',
  initial: DEFAULT_CATALOGS,
  choices: Object.entries(EXTRA_CATALOGS).map(([name, { hint }]) => ({ name, hint })),
} as const;

const LAKEHOUSE_QUESTION = {
  type: 'select',
  message: 'The Iceberg catalog lakehouse',
  initial: 'embedded',
  choices: Object.entries(LAKEHOUSES).map(([name, hint]) => ({ name, hint })),
} as const;

function nameFor(root: string): string {
  const plain = basename(root).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .match(/[a-z0-9_]+/g)
      ?.join('-')
      .replace(/^[_-]+/, '')
      .slice(0, LONGEST_NAME) || 'my-project'
  );
}

function checkName(name: string): true | string {
  const isValid = /^[a-z0-9][\w-]*$/i.test(name) && name.length <= LONGEST_NAME;
  return isValid || `Use up to ${LONGEST_NAME} letters, digits, - and _, starting with a letter or a digit.`;
}

function checkWorkers(text: string): true | string {
  const isValid = /^\d+$/.test(text.trim()) && Number(text) <= MOST_WORKERS;
  return isValid || `Give a whole number from 0 to ${MOST_WORKERS}.`;
}

function parseCatalogs(list: string): Catalogs {
  const known = Object.keys(EXTRA_CATALOGS);
  const names = new Set(
    list
      .toLowerCase()
      .match(/[^,\s]+/g)
      ?.filter((name) => name !== 'none'),
  );
  for (const name of names) {
    const fix = `${didYouMean(name, known)}Choose from ${known.join(', ')} or none; add others in ldk.yaml.`;
    checkFlag(`--catalogs ${name}`, known.includes(name) || fix);
  }
  return [...names] as Catalogs;
}

function checkFlag(flag: string, verdict: true | string): void {
  if (verdict !== true)
    throw new UserError(`${flag} is not valid.`, { code: 'usage', fix: verdict, exitCode: 2 });
}

function describe(root: string, { created, kept }: StarterOutcome, wasProject: boolean): string {
  const steps = wasProject ? ['ldk up'] : ['ldk up', 'ldk sql "SELECT * FROM gold.customer_value"'];
  return [
    wasProject ? `${root} is already a project.` : `Created ${count(created.length, 'file')} in ${root}:`,
    ...created.map((path) => `  ${paint('green', '+')} ${path}`),
    ...kept.map((path) => `  ${paint('yellow', '=')} ${path} ${paint('dim', '(already there, kept)')}`),
    '',
    root === process.cwd() ? 'Next:' : 'Next, in that folder:',
    ...steps.map((step) => `  ${paint('bold', step)}`),
  ].join('\n');
}
