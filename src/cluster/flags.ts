import { UserError } from '../core/errors.ts';
import type { RuntimeName } from '../project/settings/settings.ts';
import { MOST_WORKERS, PORT_RANGE } from '../project/settings/settings.ts';

/** From the command line or the library. They win over the files, for this start only. */
export interface ClusterFlags {
  readonly workers?: number | undefined;
  readonly port?: number | undefined;
  readonly runtime?: RuntimeName | 'auto' | undefined;
}

export function checkClusterFlags({ workers, port, runtime = 'auto' }: ClusterFlags): void {
  if (!['auto', 'docker', 'native'].includes(runtime))
    throw new UserError(`There is no runtime ${runtime}.`, {
      code: 'usage',
      fix: 'Use auto, docker or native.',
      exitCode: 2,
    });
  checkRange('--workers', workers, 0, MOST_WORKERS);
  checkRange('--port', port, PORT_RANGE.lowest, PORT_RANGE.highest);
}

function checkRange(flag: string, value: number | undefined, lowest: number, highest: number): void {
  if (value === undefined || (Number.isInteger(value) && lowest <= value && value <= highest)) return;
  throw new UserError(`${flag} ${value} is out of range.`, {
    code: 'usage',
    fix: `Give a whole number from ${lowest} to ${highest}.`,
    exitCode: 2,
  });
}
