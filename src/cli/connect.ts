import { type ConnectOptions, connectLocal, type LocalCluster } from '../cluster/connect.ts';
import { hideSecrets } from '../cluster/secrets.ts';
import { type Onlooker, watchedTrino } from '../cluster/watched-trino.ts';
import type { CommandContext } from './command.ts';

/** A session on the project's cluster that Ctrl-C cancels and `--verbose` shows. */
export async function connect(context: CommandContext, root: string): Promise<LocalCluster> {
  return watchNodes(context, root, await connectLocal(root, connectOptions(context)));
}

/** Makes the cluster's statements fail as soon as a node dies. */
export function watchNodes<C extends LocalCluster>({ signal }: CommandContext, root: string, cluster: C): C {
  const onlooker: Onlooker = {
    findDeath: async () => (await import('../cluster/status.ts')).findDeadNode(root),
    hideSecrets: async (text) =>
      hideSecrets(text, (await (await import('../cluster/suspects.ts')).loadSuspects(root)).secrets),
  };
  return { ...cluster, trino: watchedTrino(cluster.trino, signal, onlooker) };
}

export function connectOptions({ signal, verbose, progress }: CommandContext): ConnectOptions {
  return { signal, onStatement: verbose ? (text) => progress.note(text) : undefined };
}
