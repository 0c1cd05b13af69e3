import { type TableName, tableKey } from '../core/sql/names.ts';
import { count } from '../core/words.ts';
import type { ScdResult } from '../engine/load/scd/relation.ts';
import type { TargetRequest } from '../engine/load/write/target-table.ts';
import type { CommandContext, Outcome } from './command.ts';
import { type LineageOptions, lineageLogFrom } from './options/lineage-log.ts';
import { tableArgument } from './options/table.ts';
import { openTarget, type TargetOptions, withDataWriter } from './target.ts';

/** What `scd1` and `scd2` do around their load. */
export async function runScdLoad(
  context: CommandContext,
  options: TargetOptions & LineageOptions,
  [command, from = '', into = '']: readonly [string, ...string[]],
  load: (request: TargetRequest & { readonly source: TableName }) => Promise<ScdResult>,
): Promise<Outcome> {
  const log = await lineageLogFrom(context, options, command);
  const target = await openTarget(context, options);
  const [source, table] = [tableArgument(from, target), tableArgument(into, target)];
  const trino = log?.({ ...target, loads: table }) ?? target.trino;
  const result = await withDataWriter(context, target, command, (safeguards) =>
    context.progress.step(`Load ${tableKey(table)}`, () => load({ trino, source, table, ...safeguards })),
  );
  const origin = `${count(result.sourceRows, 'row')} of ${tableKey(source)}`;
  return { text: `${result.created ? 'Created' : 'Updated'} ${result.table} from ${origin}.`, json: result };
}
