import { eraseCluster } from '../../cluster/stop.ts';
import { withLock } from '../../core/lock.ts';
import { doubtInterruptedLoads } from '../../engine/load/write/journal.ts';
import { eraseState } from '../../engine/state/duckdb-state.ts';
import { moveAsideIfUnreadable } from '../../engine/state/dump.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { eraseExternalState } from '../../workflows/hand-over/engines.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { confirm } from '../terminal/prompt.ts';

export const declaration = {
  usage: 'reset',
  summary: 'Stop the cluster, and delete its data and state; snapshots stay',
} as const satisfies Declaration;

export async function run(context: CommandContext): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const { statePath } = await loadConfig(root);
  const question =
    "Stop the cluster, and delete every table in its local catalogs and ldk's state? Snapshots are kept.";
  if (!(await confirm(context, question))) return { text: 'Nothing was changed.', json: { reset: false } };
  await withLock(root, { ...context, command: 'reset' }, async () => {
    await doubtInterruptedLoads(root);
    // In this order, an interruption leaves state whose tables are missing, which the next plan rebuilds.
    await context.progress.step('Delete the warehouse', () => eraseCluster(root, context.progress));
    await context.progress.step("Delete ldk's state", async () => {
      await moveAsideIfUnreadable(statePath, context.progress);
      await eraseState(statePath);
      await eraseExternalState(root);
    });
  });
  return { text: 'The project is reset. `ldk up` builds it afresh.', json: { reset: true } };
}
