import { rm } from 'node:fs/promises';
import { openRuntime } from '../../cluster/open-runtime.ts';
import { refuseOtherEngine } from '../../cluster/pins.ts';
import { type ClusterRecord, findRecord, saveRecord, undoDir } from '../../cluster/record.ts';
import type { Task } from '../../cluster/runtime.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { moveAsideIfUnreadable } from '../../engine/state/dump.ts';
import { loadConfig } from '../../project/config/config.ts';
import { apply } from './contents.ts';
import { openSnapshot, type Snapshot, type SnapshotFolder, verifySnapshot } from './manifest.ts';
import { existingFolder } from './store.ts';

/** Puts back what a restore had begun to replace. If that copy is damaged, finishes the restore instead. */
export async function undoRestore(root: string, { progress, signal }: Task): Promise<void> {
  const record = await findRecord(root);
  if (!record?.launch || !record.restoring) return;
  const { projectId, launch, restoring } = record;
  const runtime = await openRuntime(launch.runtime, root, projectId);
  await refuseOtherEngine(launch, runtime);
  const data = { config: await loadConfig(root), record: { ...record, launch }, runtime };
  await moveAsideIfUnreadable(data.config.statePath, progress);
  const verified = async (folder: SnapshotFolder): Promise<Snapshot> => {
    const snapshot = await openSnapshot(folder);
    await verifySnapshot(snapshot, signal);
    return snapshot;
  };
  const earlier = await verified({ name: 'before-restore', dir: undoDir(projectId) }).catch(asUserError);
  const unfinished = `The restore of '${restoring.snapshot}' did not finish`;
  if (!(earlier instanceof UserError)) {
    await progress.step('Undo the unfinished restore', () => apply(data, earlier));
    await endRestore({ ...record, launch: restoring.before });
    return progress.warn(`${unfinished}, so the data and the state are as they were before it.`);
  }
  const wanted = await existingFolder(root, restoring.snapshot).then(verified).catch(asUserError);
  if (wanted instanceof UserError) {
    throw new UserError(`${unfinished}, and can be neither undone nor finished.`, {
      code: 'snapshot',
      details: [earlier.message, wanted.message],
      fix: 'Run `ldk reset`, then `ldk up` or another restore.',
    });
  }
  await progress.step('Finish the restore', () => apply(data, wanted));
  await endRestore(record);
  progress.warn(`${unfinished}, and could not be undone, so it has been finished now.`);
}

export async function endRestore(record: ClusterRecord): Promise<void> {
  await saveRecord({ ...record, restoring: undefined });
  await rm(undoDir(record.projectId), { recursive: true, force: true });
}
