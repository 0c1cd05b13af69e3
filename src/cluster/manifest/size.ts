import { heapOf } from '../../project/manifest/memory-faults.ts';
import type { ManagedCluster, RoleSpec } from '../../project/manifest/types.ts';
import { USABLE_SHARE } from '../../project/settings/memory.ts';
import { MOST_WORKERS } from '../../project/settings/settings.ts';

/** Rather than go below this, ldk runs fewer workers than production does. */
const MODEST_NODE_MB = 1536;

/** The manifest's replicas, or as many as the machine has room for. */
export function fittedReplicas(
  cluster: ManagedCluster | undefined,
  availableMb: number,
  nodeMb: number = MODEST_NODE_MB,
): number | undefined {
  const replicas = cluster?.workers.replicas?.value;
  const room = Math.max(1, Math.floor((availableMb * USABLE_SHARE) / nodeMb) - 1);
  return replicas === undefined ? undefined : Math.min(replicas, room, MOST_WORKERS);
}

/** The larger of the running roles' heaps. */
export function largestHeapMb(cluster: ManagedCluster | undefined, workers: number): number | undefined {
  const roles = cluster ? [cluster.coordinator, ...(workers > 0 ? [cluster.workers] : [])] : [];
  return Math.max(0, ...roles.map((role) => writtenHeapMb(role) ?? 0)) || undefined;
}

export function writtenHeapMb(role: RoleSpec): number | undefined {
  const bytes = heapOf(role)?.value;
  return bytes === undefined ? undefined : Math.ceil(bytes / 2 ** 20);
}
