import { UserError } from '../errors.ts';
import { MOST_WORKERS, PORT_RANGE } from '../project/settings.ts';
import type { RuntimeName } from '../stack/stack.ts';

/** From the command line. They win over the files, for this start only. */
export interface ClusterFlags {
  readonly workers?: number | undefined;
  readonly port?: number | undefined;
  readonly runtime?: RuntimeName | 'auto' | undefined;
}

export function checkClusterFlags({ workers, port }: ClusterFlags): void {
  checkRange('--workers', workers, 0, MOST_WORKERS);
  checkRange('--port', port, PORT_RANGE.lowest, PORT_RANGE.highest);
}

function checkRange(flag: string, value: number | undefined, lowest: number, highest: number): void {
  if (value === undefined || (lowest <= value && value <= highest)) return;
  throw new UserError(`${flag} ${value} is out of range.`, {
    fix: `Give a number from ${lowest} to ${highest}.`,
    exitCode: 2,
  });
}
