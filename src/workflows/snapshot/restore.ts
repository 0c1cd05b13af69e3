import { rm } from 'node:fs/promises';
import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { readSecrets } from '../../cluster/login/secrets.ts';
import { type ClusterRecord, findRecord, forgetRecord, saveRecord, undoDir } from '../../cluster/record.ts';
import { COORDINATOR } from '../../cluster/render/stack.ts';
import { withGeneratedSecrets } from '../../cluster/services/services.ts';
import { startCluster } from '../../cluster/start.ts';
import { stopIfReachable } from '../../cluster/stop.ts';
import { noteTablesExchanged } from '../../engine/load/write/journal.ts';
import { DamagedStateError } from '../../engine/state/damaged-state.ts';
import { moveAsideIfUnreadable } from '../../engine/state/dump.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import { apply, capture, type ProjectData } from './contents.ts';
import { fitSnapshot } from './fit.ts';
import { openSnapshot, type Snapshot, type SnapshotFolder, verifySnapshot } from './manifest.ts';
import { recoverRestore } from './recover.ts';
import type { SnapshotRequest } from './save.ts';
import { readOwnState } from './state-checks.ts';
import { endRestore } from './undo.ts';

/** A restore that has passed every check, and has changed nothing yet. */
interface PreparedRestore {
  readonly snapshot: Snapshot;
  /** Whether the cluster is running, and so will be restarted. */
  readonly restarts: boolean;
  run(): Promise<void>;
}

/** The caller holds the lock, until `run` has ended. */
export async function prepareRestore(
  request: SnapshotRequest,
  folder: SnapshotFolder,
): Promise<PreparedRestore> {
  const { config, progress, signal } = request;
  await recoverRestore(config.root, request);
  const snapshot = await openSnapshot(folder);
  const [settings, known] = [await loadSettings(config.root), await findRecord(config.root)];
  const data = await fitSnapshot(snapshot, config, settings, known);
  await progress.step('Verify the snapshot', () => verifySnapshot(snapshot, signal));
  const nodes = known?.launch?.pinned ? await data.runtime.nodes() : [];
  const restarts = nodes.some(({ name, running }) => name === COORDINATOR && running);
  // A missing secret or a state file in use must not be found only once the cluster has stopped.
  const environment = withGeneratedSecrets(loadEnvironment(config.root), data.record);
  if (restarts) readSecrets(await chooseCatalogs(config, settings), environment);
  await readOwnState(config, data.record.projectId).catch((error: unknown) => {
    if (!(error instanceof DamagedStateError)) throw error;
  });

  const { port, workers } = data.record.launch;
  const restart = async (): Promise<void> => {
    if (!restarts || signal.aborted || (await findRecord(config.root))?.restoring) return;
    await startCluster({ ...request, settings, flags: { port, workers, runtime: 'auto' } });
  };
  const run = async (): Promise<void> => {
    await replaceData(request, data, known, snapshot).catch(async (error: unknown) => {
      // The first fault is the one to report.
      await restart().catch(() => progress.warn('The cluster is stopped. `ldk up` starts it.'));
      throw error;
    });
    await restart().catch((error: unknown) => {
      progress.warn(`'${snapshot.name}' is restored, but the cluster has not started again.`);
      throw error;
    });
    signal.throwIfAborted();
  };
  return { snapshot, restarts, run };
}

/** The present data is copied aside before the record says `restoring`, and kept until it no longer does. */
async function replaceData(
  request: SnapshotRequest,
  data: ProjectData,
  known: ClusterRecord | undefined,
  snapshot: Snapshot,
): Promise<void> {
  const { config, progress, signal } = request;
  const { record, runtime } = data;
  const before = known?.launch?.pinned ? known.launch : undefined;
  // A first start that failed may have left nodes, in either runtime.
  if (known && !before) await stopIfReachable(known);
  if (known?.projectId !== record.projectId) {
    if (known) await forgetRecord(known);
    await saveRecord({ ...record, launch: undefined });
  }
  await moveAsideIfUnreadable(config.statePath, progress);
  await progress.step('Set the present data aside', async () => {
    await runtime.stop();
    await capture(data, undoDir(record.projectId), signal).catch(async (error: unknown) => {
      await rm(undoDir(record.projectId), { recursive: true, force: true });
      throw error;
    });
  });
  await noteTablesExchanged(config.root);
  await saveRecord({ ...record, restoring: { snapshot: snapshot.name, before } });
  await progress
    .step('Restore the data and the state', () => apply(data, snapshot))
    .catch(async (error: unknown) => {
      await recoverRestore(config.root, request);
      throw error;
    });
  await endRestore(record);
}
