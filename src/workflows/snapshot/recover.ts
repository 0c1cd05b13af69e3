import { findRecord } from '../../cluster/record.ts';
import type { Task } from '../../cluster/runtime.ts';
import { UserError } from '../../core/errors.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';

// Every command passes through here, so the code that does the work loads only when there is some.

/** Undoes a restore that was killed, if there is one. The caller holds the lock. */
export async function recoverRestore(root: string, task: Task): Promise<void> {
  if (!(await findRecord(root))?.restoring) return;
  await (await import('./undo.ts')).undoRestore(root, task);
}

/**
 * The same for the project at or above `dir`, taking the lock. A failure is only a warning, because `reset`
 * must still work: the cluster is stopped, and whatever would start or copy it calls `recoverRestore`.
 */
export async function recoverRestoreNear(dir: string, task: Task): Promise<void> {
  const root = await restoringRoot(dir).catch(unlessUsers);
  if (!root) return;
  const { withLock } = await import('../../core/lock.ts');
  await withLock(root, { ...task, command: 'snapshot restore' }, () => recoverRestore(root, task)).catch(
    (error: unknown) => {
      unlessUsers(error);
      task.progress.warn(`A restore is unfinished. ${(error as Error).message}`);
    },
  );
}

async function restoringRoot(dir: string): Promise<string | undefined> {
  const root = findProjectRoot(dir);
  return (await findRecord(root))?.restoring && root;
}

/** A fault of the project or of the disk is for the command itself to report, if it is affected. */
function unlessUsers(error: unknown): undefined {
  if (error instanceof UserError || (error instanceof Error && 'syscall' in error)) return undefined;
  throw error;
}
