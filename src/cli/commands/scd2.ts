import { UserError } from '../../core/errors.ts';
import { loadScd2 } from '../../engine/load/scd/scd2.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { columnList } from '../options/table.ts';
import { runScdLoad } from '../scd-load.ts';

export const declaration = {
  usage: 'scd2 <source> <target>',
  summary: "Add the changes in a table or view to a dimension's history",
  arguments: common.dimensionArguments,
  options: [
    { flags: '--id-column <columns>', help: 'the natural key (required)', type: 'list' },
    {
      flags: '--updated-at-column <column>',
      help: "the source's time of each change (default: updated_at)",
    },
    {
      flags: '--value-columns <columns>',
      help: "the columns to load (default: the source's others)",
      type: 'list',
    },
    {
      flags: '--tracked-columns <columns>',
      help: 'the columns whose change starts a version (default: all)',
      type: 'list',
    },
    { flags: '--sk-column <column>', help: "the target's surrogate key (default: sk)" },
    { flags: '--active-from-column <column>', help: "a version's start (default: active_from)" },
    { flags: '--active-to-column <column>', help: "a version's end (default: active_to)" },
    {
      flags: '--active-to-max-value <time>',
      help: 'the end of an open version, or NULL (default: 9999-12-31)',
    },
    ...common.targetOptions,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  args: readonly string[],
): Promise<Outcome> {
  const idColumns = columnList(options.idColumn) ?? [];
  if (idColumns.length === 0) {
    throw new UserError('scd2 needs to know which rows are versions of the same thing.', {
      code: 'usage',
      fix: 'Name the natural key, as in: --id-column customer_id',
      exitCode: 2,
    });
  }
  const [valueColumns, trackedColumns] = [options.valueColumns, options.trackedColumns].map(columnList);
  return runScdLoad(context, options, ['scd2', ...args], (request) =>
    loadScd2({ ...options, ...request, idColumns, valueColumns, trackedColumns }),
  );
}
