import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import type { Declaration, OptionDeclaration } from './command.ts';
import { clusterCommands } from './declarations/cluster.ts';
import { dataCommands } from './declarations/data.ts';
import { loadCommands } from './declarations/loads.ts';
import { modelCommands } from './declarations/models.ts';
import { projectCommands } from './declarations/project.ts';
import { qualityCommands } from './declarations/quality.ts';
import { semanticCommands } from './declarations/semantic.ts';

const GROUPS: Readonly<Record<string, readonly Declaration[]>> = {
  Project: projectCommands,
  Cluster: clusterCommands,
  Models: modelCommands,
  Quality: qualityCommands,
  Data: [...dataCommands, ...loadCommands],
  'Semantic layer': semanticCommands,
};

export function buildProgram(): Command {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = new Command('ldk')
    .description('A local development kit for Trino. Start with `ldk init`, then `ldk up`.')
    .version(version)
    .option('-C, --dir <dir>', 'the project folder (default: the current one)')
    .option('--json', 'print the result as JSON')
    .option('-y, --yes', 'answer yes to every question')
    .option('--verbose', 'show each statement sent to Trino, and more detail')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run with --help for usage.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
  for (const [group, declarations] of Object.entries(GROUPS)) {
    for (const declaration of declarations) declare(program, declaration).helpGroup(`${group}:`);
  }
  return program.helpCommand(false);
}

function declare(program: Command, declaration: Declaration): Command {
  const command = program.command(declaration.usage).description(declaration.summary);
  if (declaration.choices) command.registeredArguments[0]?.choices(declaration.choices);
  for (const option of declaration.options ?? []) command.addOption(toOption(option));
  return command.action(async () => {
    const { execute } = await import('./execute.ts');
    await execute(() => declaration.load(program), program.opts(), command.opts(), command.args);
  });
}

function toOption({ flags, help, choices, type }: OptionDeclaration): Option {
  const option = new Option(flags, help);
  if (choices) return option.choices(choices);
  if (type === 'integer') return option.argParser(parseWholeNumber);
  if (type === 'list') return option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  return option;
}

function parseWholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('Give a whole number.');
  return Number(value);
}
