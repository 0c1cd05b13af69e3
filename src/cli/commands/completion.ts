import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { menusOf } from '../completion/menu.ts';
import { SCRIPTS } from '../completion/scripts.ts';

export const declaration = {
  usage: 'completion <shell>',
  summary: 'Print the script that completes commands and flags in bash, zsh or fish',
  arguments: { shell: 'the shell to write it for' },
  choices: ['bash', 'zsh', 'fish'],
} as const satisfies Declaration;

export async function run(
  { program }: CommandContext,
  _options: object,
  [shell]: readonly string[],
): Promise<Outcome> {
  const script = SCRIPTS[shell as keyof typeof SCRIPTS](menusOf(program));
  return { text: script, json: { shell, script } };
}
