import { UserError } from '../../core/errors.ts';
import { loadScd2 } from '../../engine/load/scd/scd2.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { columnList } from '../options/table.ts';
import { runScdLoad } from '../scd-load.ts';
import type { TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly idColumn?: readonly string[];
  readonly valueColumns?: readonly string[];
  readonly trackedColumns?: readonly string[];
  readonly updatedAtColumn?: string;
  readonly skColumn?: string;
  readonly activeFromColumn?: string;
  readonly activeToColumn?: string;
  readonly activeToMaxValue?: string;
}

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
