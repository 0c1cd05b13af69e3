import type { ScdResult } from '../data/scd/relation.ts';
import type { TargetRequest } from '../data/write/target-table.ts';
import { type TableName, tableKey } from '../sql/names.ts';
import { count } from '../words.ts';
import type { CommandContext, Outcome } from './command.ts';
import { type LineageOptions, lineageLogFrom } from './lineage-option.ts';
import { tableArgument } from './table-argument.ts';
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
