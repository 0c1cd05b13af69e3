import { eraseCluster } from '../cluster/stop.ts';
import { type LockRequest, withLock } from '../core/lock.ts';
import { noteTablesExchanged } from '../engine/load/write/journal.ts';
import { eraseState } from '../engine/state/duckdb-state.ts';
import { moveAsideIfUnreadable } from '../engine/state/dump.ts';
import type { Config } from '../project/config/config.ts';
import { eraseExternalState } from './hand-over/engines.ts';

/** Stops the cluster, and deletes its data and the state. Snapshots stay. */
export async function resetProject(
  { root, statePath }: Config,
  task: Omit<LockRequest, 'command'>,
): Promise<void> {
  const { progress } = task;
  await withLock(root, { ...task, command: 'reset' }, async () => {
    await noteTablesExchanged(root);
    // In this order, an interruption leaves state whose tables are missing, which the next plan rebuilds.
    await progress.step('Delete the warehouse', () => eraseCluster(root, progress));
    await progress.step("Delete ldk's state", async () => {
      await moveAsideIfUnreadable(statePath, progress);
      await eraseState(statePath);
      await eraseExternalState(root);
    });
  });
}
