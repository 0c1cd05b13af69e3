import { stopCluster } from '../../cluster/stop.ts';
import { withLock } from '../../core/lock.ts';
import { count } from '../../core/words.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';

export const declaration = {
  usage: 'down',
  summary: 'Stop the cluster and keep its data',
} as const satisfies Declaration;

export async function run(context: CommandContext): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const stopped = await withLock(root, { ...context, command: 'down' }, () =>
    stopCluster(root, context.progress),
  );
  return {
    text:
      stopped === 0 ? 'The cluster is not running.' : `Stopped ${count(stopped, 'node')}. The data is kept.`,
    json: { stopped },
  };
}
