import { stringify } from 'lossless-json';
import { UserError } from '../core/errors.ts';
import type { CommandContext, Outcome } from './command.ts';
import { reportError } from './terminal/report-error.ts';

/**
 * One round of a command that stays. Prints its outcome, as one line under --json, or its error. True if it passed.
 * A fault in the command line would be the same in every round, so `onMisuse` by default ends the command.
 */
export async function playRound(
  context: CommandContext,
  round: () => Promise<Outcome>,
  onMisuse: 'end' | 'report' = 'end',
): Promise<boolean> {
  try {
    const { text, json, failed } = await round();
    const printed = context.json ? stringify(json) : text;
    if (printed) await context.write(`${printed}\n`);
    return !failed;
  } catch (error) {
    const isMisuse = error instanceof UserError && error.exitCode === 2;
    if (context.signal.aborted || (isMisuse && onMisuse === 'end')) throw error;
    reportError(error, context);
    return false;
  }
}
