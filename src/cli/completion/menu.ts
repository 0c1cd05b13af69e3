import type { Command } from 'commander';

/** What can be typed after a command's name. */
export interface Menu {
  /** The words that lead here, such as `plan`. Empty at the top. */
  readonly path: string;
  readonly commands: readonly { readonly name: string; readonly help: string }[];
  /** The values of its argument, where those are fixed. */
  readonly choices: readonly string[];
  readonly takesFiles: boolean;
  readonly flags: readonly Flag[];
}

export interface Flag {
  /** With their dashes. */
  readonly names: readonly string[];
  readonly help: string;
  /** Absent for a switch. */
  readonly value: { readonly choices: readonly string[]; readonly isFile: boolean } | undefined;
}

const NAMES_A_FILE = /^(dir|file|path)/;

/** One for the program and for each of its commands, so that completion can never lag behind help. */
export function menusOf(command: Command, path: string = ''): Menu[] {
  const flags = command.options.map(({ short, long, description, required, flags, argChoices }) => ({
    names: [short, long].filter((name) => name !== undefined),
    help: description,
    value: required
      ? { choices: argChoices ?? [], isFile: NAMES_A_FILE.test(flags.replace(/^.*</, '')) }
      : undefined,
  }));
  const menu = {
    path,
    commands: command.commands.map((each) => ({ name: each.name(), help: each.description() })),
    choices: command.registeredArguments[0]?.argChoices ?? [],
    takesFiles: command.registeredArguments.some((argument) => NAMES_A_FILE.test(argument.name())),
    flags: [...flags, { names: ['--help'], help: 'show the usage', value: undefined }],
  };
  return [menu, ...command.commands.flatMap((each) => menusOf(each, `${path} ${each.name()}`.trim()))];
}
