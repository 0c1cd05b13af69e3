import { loadScd1 } from '../../engine/load/scd/scd1.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { columnList } from '../options/table.ts';
import { runScdLoad } from '../scd-load.ts';

export const declaration = {
  usage: 'scd1 <source> <target>',
  summary: 'Overwrite a dimension with the rows of a table or view',
  arguments: common.dimensionArguments,
  options: [
    {
      flags: '--id-column <columns>',
      help: 'match rows by these columns, and keep the rows that the source lacks',
      type: 'list',
    },
    ...common.targetOptions,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export function run(context: CommandContext, options: Options, args: readonly string[]): Promise<Outcome> {
  return runScdLoad(context, options, ['scd1', ...args], (request) =>
    loadScd1({ ...request, idColumns: columnList(options.idColumn) }),
  );
}
