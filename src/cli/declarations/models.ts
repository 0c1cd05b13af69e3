import type { Declaration, OptionDeclaration } from '../command.ts';
import {
  allowOptions,
  engine,
  environmentArgument,
  executionTime,
  gateway,
  gatewaySettings,
  lineageLog,
} from './shared.ts';

const timeOptions: readonly OptionDeclaration[] = [
  { flags: '-s, --start <time>', help: 'load nothing earlier' },
  { flags: '-e, --end <time>', help: 'load nothing later; a date includes that day' },
  executionTime,
  { flags: '--ignore-cron', help: 'load every finished interval, without waiting for the next cron tick' },
];

export const modelCommands: readonly Declaration[] = [
  {
    usage: 'plan [env]',
    summary: 'Show what your edits change, then build, audit and publish them',
    arguments: environmentArgument,
    options: [
      { flags: '--auto-apply', help: 'apply without asking; with --gateway, only --yes does that' },
      { flags: '--explain', help: 'show the plan and apply nothing' },
      { flags: '--no-prompts', help: 'never ask; apply only with --auto-apply or --yes' },
      { flags: '--select-model <selector>', help: 'take edits from these models only', type: 'list' },
      {
        flags: '-r, --restate-model <selector>',
        help: 'load these models again, and all that is downstream',
        type: 'list',
      },
      ...timeOptions,
      ...allowOptions,
      { flags: '--skip-tests', help: 'do not run the unit tests' },
      { flags: '--skip-linter', help: 'do not run the linter' },
      { flags: '--no-diff', help: 'do not show SQL diffs' },
      engine,
      gateway,
    ],
  },
  {
    usage: 'run [env]',
    summary: 'Load the intervals that are due',
    arguments: environmentArgument,
    options: [
      { flags: '--select-model <selector>', help: 'load only these models and their upstream', type: 'list' },
      { flags: '--no-auto-upstream', help: 'with --select-model, leave their upstream out' },
      { flags: '--force', help: 'load the latest interval again, even though it is done' },
      { flags: '--schedule', help: "keep running: load at each tick of the deploy manifest's crons" },
      ...timeOptions,
      engine,
      gateway,
      lineageLog,
    ],
  },
  {
    usage: 'migrate',
    summary: "Create or upgrade the state, which is ldk's record of what it has built",
    options: [engine, gateway],
  },
  {
    usage: 'rollback [env]',
    summary: 'Return an environment to its previous plan; your files stay as they are',
    arguments: environmentArgument,
    options: [executionTime, ...allowOptions, gateway],
  },
  {
    usage: 'environments',
    summary: 'List the environments',
    options: [gateway],
  },
  {
    usage: 'janitor',
    summary: 'Drop expired environments and the tables that nothing needs',
    options: [
      { flags: '--ignore-ttl', help: 'drop unneeded tables however recent they are' },
      { flags: '--environment <env>', help: 'drop this environment now', type: 'list' },
      gateway,
    ],
  },
  {
    usage: 'render <model>',
    summary: "Print a model's SQL with its macros expanded",
    arguments: { model: 'its name, such as gold.daily_sales' },
    options: [
      {
        flags: '-s, --start <time>',
        help: 'the start of the window (default: one cron period before its end)',
      },
      { flags: '-e, --end <time>', help: 'the end of the window; a date includes that day' },
      executionTime,
      gatewaySettings,
    ],
  },
  {
    usage: 'lineage [model]',
    summary: 'Show which models read which tables',
    arguments: { model: 'only what feeds this model or source table, and what it feeds' },
    options: [
      {
        flags: '--format <format>',
        help: 'how to print it (default: tree)',
        choices: ['tree', 'mermaid', 'json'],
      },
      gatewaySettings,
    ],
  },
];
