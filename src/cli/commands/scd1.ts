import { loadScd1 } from '../../data/scd/scd1.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { runScdLoad } from '../scd-load.ts';
import { columnList } from '../table-argument.ts';
import type { TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly idColumn?: readonly string[];
}

export function run(context: CommandContext, options: Options, args: readonly string[]): Promise<Outcome> {
  return runScdLoad(context, options, ['scd1', ...args], (request) =>
    loadScd1({ ...request, idColumns: columnList(options.idColumn) }),
  );
}
