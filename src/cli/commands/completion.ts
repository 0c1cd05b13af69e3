import type { Command } from 'commander';
import type { Handler } from '../command.ts';
import { menusOf } from '../completion/menu.ts';
import { SCRIPTS } from '../completion/scripts.ts';

/** Unlike other commands, this one needs the whole program, which it cannot import without a cycle. */
export function completionOf(program: Command): { run: Handler<never> } {
  return {
    async run(_context, _options, [shell]) {
      const script = SCRIPTS[shell as keyof typeof SCRIPTS](menusOf(program));
      return { text: script, json: { shell, script } };
    },
  };
}
