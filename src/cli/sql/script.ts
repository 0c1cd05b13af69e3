import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import type { Result, Row, Trino } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import type { CommandContext } from '../command.ts';
import { type RowFormat, rowPrinter } from '../terminal/rows.ts';

/** Where one result's rows go. */
interface RowSink {
  add(rows: readonly Row[]): Promise<void>;
  finish(): Promise<void>;
}

type OpenSink = (columns: readonly Column[]) => RowSink;

export function printingAs({ write }: CommandContext, format: RowFormat): OpenSink {
  return (columns) => {
    const printer = rowPrinter(format, columns);
    return { add: (rows) => write(printer.add(rows)), finish: () => write(printer.end()) };
  };
}

/** Runs statements in one session until one fails, handing on rows as they come. Counts those that gave rows. */
export async function runScript(
  context: CommandContext,
  trino: Trino,
  script: SqlTemplate,
  open: OpenSink,
): Promise<number> {
  let results = 0;
  for (const statement of splitTokens(tokenize(script))) {
    if (await printResult(context, trino.stream(toSql(statement)), open)) results += 1;
  }
  return results;
}

async function printResult(
  context: CommandContext,
  pages: AsyncIterable<Result>,
  open: OpenSink,
): Promise<boolean> {
  let sink: RowSink | undefined;
  let receipt: string | undefined;
  for await (const page of pages) {
    receipt = receiptOf(page);
    if (receipt) continue;
    sink ??= open(page.columns);
    await sink.add(page.rows);
  }
  await sink?.finish();
  // Kept off standard output, so that a script's CSV or JSON holds rows alone.
  if (receipt) context.progress.note(receipt);
  return sink !== undefined;
}

/** What a statement that changes something did, unless it has more to say than a count. */
function receiptOf({ updateType, updateCount, columns }: Result): string | undefined {
  if (!updateType || columns.some(({ name }) => name !== 'rows' && name !== 'result')) return undefined;
  return updateCount === undefined ? updateType : `${updateType}: ${count(updateCount, 'row')}`;
}
