import { type ClusterFlags, type StartedCluster, startCluster } from '../cluster/start.ts';
import { UserError } from '../errors.ts';
import type { Config } from '../project/config.ts';
import { MOST_WORKERS, PORT_RANGE, type Settings } from '../project/settings.ts';
import { isHosted, isWritable } from '../stack/catalogs.ts';
import { count } from '../words.ts';
import { paint } from './colour.ts';
import type { CommandContext } from './command.ts';
import { connectOptions } from './connect.ts';

/** The cluster half of `ldk up`. The caller holds the project's lock. */
export function bringUpCluster(
  context: CommandContext,
  config: Config,
  settings: Settings,
  flags: ClusterFlags,
): Promise<StartedCluster> {
  checkClusterFlags(flags);
  return startCluster({ config, settings, flags, progress: context.progress, ...connectOptions(context) });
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

export function describeCluster({ projectId, url, port, stack, started }: StartedCluster): {
  text: string;
  json: object;
} {
  const { workers, install } = stack;
  const catalogs = stack.catalogs.map((catalog) => ({
    name: catalog.name,
    hosted: isHosted(catalog),
    writable: isWritable(catalog),
  }));
  const names = catalogs.map(({ name, writable }) => (writable ? name : `${name} (read-only)`));
  const shape = workers === 0 ? 'on one node' : `with ${count(workers, 'worker')}`;
  return {
    text: `Trino is ready at ${paint('cyan', url)} ${shape}.\nCatalogs: ${names.join(', ')}`,
    json: {
      projectId,
      runtime: install.runtime,
      version: install.version,
      url,
      port,
      workers,
      catalogs,
      started,
    },
  };
}
