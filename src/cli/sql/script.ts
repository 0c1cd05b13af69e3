import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { toSql } from '../../core/sql/print.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import type { Result, Trino } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import type { CommandContext } from '../command.ts';
import { type RowFormat, type RowPrinter, rowPrinter } from '../terminal/rows.ts';

/** Runs statements in one session until one fails, printing rows as they come. Counts those that gave rows. */
export async function runScript(
  context: CommandContext,
  trino: Trino,
  script: SqlTemplate,
  format: RowFormat,
): Promise<number> {
  let results = 0;
  for (const statement of splitTokens(tokenize(script))) {
    if (await printResult(context, trino.stream(toSql(statement)), format)) results += 1;
  }
  return results;
}

async function printResult(
  context: CommandContext,
  pages: AsyncIterable<Result>,
  format: RowFormat,
): Promise<boolean> {
  let printer: RowPrinter | undefined;
  let receipt: string | undefined;
  for await (const page of pages) {
    receipt = receiptOf(page);
    if (receipt) continue;
    printer ??= rowPrinter(format, page.columns);
    await context.write(printer.add(page.rows));
  }
  if (printer) await context.write(printer.end());
  // Kept off standard output, so that a script's CSV or JSON holds rows alone.
  if (receipt) context.progress.note(receipt);
  return printer !== undefined;
}

/** What a statement that changes something did, unless it has more to say than a count. */
function receiptOf({ updateType, updateCount, columns }: Result): string | undefined {
  if (!updateType || columns.some(({ name }) => name !== 'rows' && name !== 'result')) return undefined;
  return updateCount === undefined ? updateType : `${updateType}: ${count(updateCount, 'row')}`;
}
