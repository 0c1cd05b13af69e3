import type { LocalCluster } from '../connect.ts';
import { hideSecrets } from '../login/secrets.ts';
import { type Onlooker, watchedTrino } from './watched-trino.ts';

/** Makes the cluster's statements fail as soon as a node dies. */
export function watchNodes<C extends LocalCluster>(root: string, cluster: C, signal: AbortSignal): C {
  const onlooker: Onlooker = {
    findDeath: async () => (await import('../status.ts')).findDeadNode(root),
    hideSecrets: async (text) =>
      hideSecrets(text, (await (await import('./suspects.ts')).loadSuspects(root)).secrets),
  };
  return { ...cluster, trino: watchedTrino(cluster.trino, signal, onlooker) };
}
