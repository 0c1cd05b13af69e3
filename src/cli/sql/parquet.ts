import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { misuse } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { parquetWriter } from '../../engine/load/parquet/parquet-writer.ts';
import { withScratchFolder } from '../../engine/load/scratch-folder.ts';
import type { CommandContext } from '../command.ts';
import { runScript } from './script.ts';

/** Prints the script's one result as a Parquet file, and nothing unless the whole script succeeds. */
export function printParquet(context: CommandContext, trino: Trino, script: SqlTemplate): Promise<void> {
  return withScratchFolder(async (folder) => {
    const path = join(folder, 'result.parquet');
    let results = 0;
    await runScript(context, trino, script, (columns) => {
      if (++results > 1)
        throw misuse('A Parquet file holds one result, and the SQL gives more.', 'Run one query at a time.');
      return parquetWriter(path, columns, context.signal);
    });
    if (results === 0)
      throw misuse('The SQL ran, but gave no result to write as Parquet.', 'End it with a query.');
    for await (const bytes of createReadStream(path)) await context.write(bytes);
  });
}
