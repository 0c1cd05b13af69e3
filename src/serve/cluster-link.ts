import { connectLocal, type LocalCluster } from '../cluster/connect.ts';
import { watchNodes } from '../cluster/watch-nodes.ts';
import type { Config } from '../project/config.ts';
import type { Trino } from '../trino/trino.ts';
import { refuseAs } from './refusal.ts';

/** No other Trino can have taken the port so soon after this one answered. */
const TRUST_MS = 2_000;
const NEVER = Number.NEGATIVE_INFINITY;
/** How the server's queries appear in Trino's UI and in `system.runtime.queries`. */
const SOURCE = 'ldk-serve';

/** Runs `work` on the project's cluster, wherever that listens by now. */
type ClusterLink = <T>(signal: AbortSignal, work: (trino: Trino) => Promise<T>) => Promise<T>;

export function linkCluster(
  { root, catalog, sessionProperties: properties }: Config,
  onStatement?: (text: string) => void,
): ClusterLink {
  let cluster: LocalCluster | undefined;
  let answeredAt = NEVER;
  const connect = async (): Promise<LocalCluster> => {
    if (cluster && Date.now() - answeredAt < TRUST_MS) return cluster;
    const options = { signal: new AbortController().signal, onStatement };
    const found = await connectLocal(root, options).catch(refuseAs('CLUSTER_UNAVAILABLE'));
    // The earlier client has connections open already.
    if (cluster?.url !== found.url) cluster = found;
    return cluster;
  };
  return async (signal, work) => {
    // A watcher that has seen a node die fails every later statement, so each query has its own.
    const { trino } = watchNodes(root, await connect(), signal);
    try {
      const result = await work(trino.withSession({ catalog, properties, source: SOURCE }));
      answeredAt = Date.now();
      return result;
    } catch (error) {
      answeredAt = NEVER;
      throw error;
    }
  };
}
