import { type ConnectOptions, connectLocal, type LocalCluster } from '../cluster/connect.ts';
import { watchedTrino } from '../cluster/watched-trino.ts';
import type { UserError } from '../errors.ts';
import type { CommandContext } from './command.ts';

/** A session on the project's cluster that Ctrl-C cancels and `--verbose` shows. */
export async function connect(context: CommandContext, root: string): Promise<LocalCluster> {
  return watchNodes(context, root, await connectLocal(root, connectOptions(context)));
}

/** Makes the cluster's statements fail as soon as a node dies. */
export function watchNodes<C extends LocalCluster>({ signal }: CommandContext, root: string, cluster: C): C {
  const findDeath = async (): Promise<UserError | undefined> =>
    (await import('../cluster/status.ts')).findDeadNode(root);
  return { ...cluster, trino: watchedTrino(cluster.trino, signal, findDeath) };
}

export function connectOptions({ signal, verbose, progress }: CommandContext): ConnectOptions {
  return { signal, onStatement: verbose ? (text) => progress.note(text) : undefined };
}
