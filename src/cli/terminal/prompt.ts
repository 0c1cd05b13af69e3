import { UserError } from '../../core/errors.ts';
import type { CommandContext } from '../command.ts';
import { freeTerminal } from './progress.ts';

export interface Question {
  readonly type: 'input' | 'confirm' | 'select' | 'multiselect';
  readonly message: string;
  readonly hint?: string;
  readonly initial?: unknown;
  readonly choices?: readonly (string | { readonly name: string; readonly hint?: string })[];
  /** How the answer is shown. */
  format?(answer: unknown): string;
  /** True, or what is wrong with the answer. */
  readonly validate?: (answer: string) => true | string;
}

/** Asks in the terminal. Ctrl-C, Escape and a closed terminal all end the command as interrupted. */
export async function ask<Answer>(question: Question): Promise<Answer> {
  const { default: enquirer } = await import('enquirer');
  await freeTerminal();
  // From Node 24, enquirer's clean-up throws on the readline interface that Ctrl-C has just closed.
  const ignoreLateClose = (error: NodeJS.ErrnoException): void => {
    if (error.code !== 'ERR_USE_AFTER_CLOSE') throw error;
    process.stderr.write('\u001B[?25h\n');
    process.exit(130);
  };
  process.on('uncaughtException', ignoreLateClose);
  const options = { ...question, name: 'answer', stdout: process.stderr };
  // Left unanswered by a closed terminal, the process would otherwise end as a success.
  process.exitCode = 130;
  const { answer } = await enquirer.prompt<{ answer: Answer }>(options).catch(() => {
    throw new DOMException('The prompt was cancelled.', 'AbortError');
  });
  process.off('uncaughtException', ignoreLateClose);
  return answer;
}

/** Asks before a step that destroys or changes data. Without a terminal, only `--yes` allows it. */
export async function confirm(context: CommandContext, question: string): Promise<boolean> {
  if (context.yes) return true;
  if (!context.interactive) {
    throw new UserError(`There is no terminal in which to ask: ${question}`, {
      code: 'not-confirmed',
      fix: 'Run the command again with --yes.',
      exitCode: 2,
    });
  }
  const format = (answer: boolean): string => (answer ? 'yes' : 'no');
  return ask<boolean>({ type: 'confirm', message: question, initial: false, format });
}
