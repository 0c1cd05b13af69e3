import { loadScd1 } from '../../engine/load/scd/scd1.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { columnList } from '../options/table.ts';
import { runScdLoad } from '../scd-load.ts';
import type { TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly idColumn?: readonly string[];
}

export function run(context: CommandContext, options: Options, args: readonly string[]): Promise<Outcome> {
  return runScdLoad(context, options, ['scd1', ...args], (request) =>
    loadScd1({ ...request, idColumns: columnList(options.idColumn) }),
  );
}
