import { formatPlace, misuse } from '../../core/errors.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { firstWriteRisk } from '../../core/sql/read-only.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { chooseFormat } from '../options/format.ts';
import { lineageLogFrom } from '../options/lineage-log.ts';
import { describeRemote, guardRemote } from '../remote.ts';
import { openHistory } from '../sql/history.ts';
import { printParquet } from '../sql/parquet.ts';
import { SqlPrompt } from '../sql/prompt.ts';
import { readScript } from '../sql/read-script.ts';
import { printingAs, runScript } from '../sql/script.ts';
import { openTarget } from '../target.ts';

export const declaration = {
  usage: 'sql [sql]',
  summary: 'Run SQL from the argument, a file, standard input or a prompt',
  arguments: { sql: 'statements, separated by semicolons, or - for standard input' },
  options: [
    { flags: '-f, --file <file>', help: 'read the statements from a file' },
    { ...common.rowFormat, choices: [...common.rowFormat.choices, 'parquet'] },
    ...common.targetOptions,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  args: readonly string[],
): Promise<Outcome> {
  const format = chooseFormat(context, options.format) ?? 'table';
  const log = await lineageLogFrom(context, options, 'sql');
  const script = await readScript(context, options.file, args[0]);
  if (format === 'parquet' && (process.stdout.isTTY || !script)) {
    throw misuse(
      'Parquet is binary, so it cannot go to a terminal or come from the prompt.',
      'Give a query and a file, as in `ldk sql "SELECT 1 AS n" --format parquet > rows.parquet`.',
    );
  }
  const target = await openTarget(context, options);
  const { config, destination } = target;
  const trino = log?.(target) ?? target.trino;
  if (script) {
    const risk = destination && firstWriteRisk(tokenize(script));
    if (risk?.cause === 'unparsed' && risk.at?.place)
      context.progress.note(`ldk cannot parse the SQL at ${formatPlace(risk.at.place)}, so it may write.`);
    if (destination && risk) await guardRemote(context, destination, 'sql').permit();
    if (format === 'parquet') {
      await printParquet(context, trino, script);
      return {};
    }
    const results = await runScript(context, trino, script, printingAs(context, format));
    if (results === 0 && format === 'json') await context.write('[]\n');
  } else if (format !== 'parquet') {
    const history = await openHistory(context.dir, config);
    const remote = destination && describeRemote(destination);
    await new SqlPrompt(context, trino, { format, history, remote }).run();
  }
  return {};
}
