import { UserError } from '../../core/errors.ts';
import type { CommandContext } from '../command.ts';

/** What `--json` and `--format` ask for together. Undefined where neither is given. */
export function chooseFormat<Format extends string>(
  { json }: Pick<CommandContext, 'json'>,
  format: Format | undefined,
): Format | 'json' | undefined {
  if (!json) return format;
  if (format === undefined || format === 'json') return 'json';
  throw new UserError(`--json and --format ${format} disagree.`, {
    code: 'usage',
    fix: 'Keep one of them.',
    exitCode: 2,
  });
}
