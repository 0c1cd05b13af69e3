import type { ClusterFlags } from '../../cluster/start.ts';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { loadSettings } from '../../project/settings.ts';
import { withLock } from '../../state/lock.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { bringUpCluster, describeCluster } from '../start-cluster.ts';

interface Options extends ClusterFlags {
  /** False with --no-models. */
  readonly models: boolean;
}

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const config = await loadConfig(root);
  const settings = await loadSettings(root);
  return withLock(root, { ...context, command: 'up' }, async () => {
    const { text, json } = describeCluster(await bringUpCluster(context, config, settings, options));
    return { text, json: { cluster: json } };
  });
}
