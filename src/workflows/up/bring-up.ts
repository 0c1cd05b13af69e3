import { copiedPlugins } from '../../cluster/plugin-copies.ts';
import { watchNodes } from '../../cluster/readiness/watch-nodes.ts';
import { runningNodes } from '../../cluster/running-nodes.ts';
import { type StartedCluster, type StartRequest, startCluster } from '../../cluster/start.ts';
import { warehouseUploads } from '../../cluster/warehouse-uploads.ts';
import { workerHeapMb } from '../../cluster/worker-heap.ts';
import { type LockRequest, withLock } from '../../core/lock.ts';
import { openRecovered } from '../../engine/apply/recover.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { checkNewSeeds } from '../../engine/prepare/checked-project.ts';
import { duckDbState } from '../../engine/state/duckdb-state.ts';
import { recordPlugins, type Writer } from '../../engine/writer.ts';
import type { Project } from '../../project/project.ts';
import { recoverRestore } from '../snapshot/recover.ts';
import { checkChangedCatalogs } from './changed-catalogs.ts';
import { bringUpFixtures, changedFixtures, readFixtures } from './fixtures.ts';

interface UpRequest extends StartRequest, Pick<LockRequest, 'waitMs'> {
  /** Where its models are to be built. Its seeds are then checked before any JVM starts. */
  readonly project?: Project | undefined;
  /** In which they are to be built, if not the default one. */
  readonly environment?: string;
  /** A bad seed is then left for the plan to find. */
  readonly keepGoing?: boolean | undefined;
}

/** Starts the cluster and loads the fixtures. Then runs `build`, still under the project's lock. */
export function bringUp<T>(
  request: UpRequest,
  build: (cluster: StartedCluster, writer: Writer) => Promise<T>,
): Promise<T> {
  const { config, project, environment, progress, signal } = request;
  const { root } = config;
  return withLock(root, { ...request, command: 'up' }, async () => {
    await recoverRestore(root, request);
    const store = duckDbState(config.statePath);
    try {
      const fixtures = await readFixtures(request, project);
      if (project && !request.keepGoing) await checkNewSeeds(project, store);
      await checkChangedCatalogs(request, store);

      const earlierPlugins = await copiedPlugins(root);
      const cluster = watchNodes(root, await startCluster(request), signal);
      const { trino, projectId } = cluster;
      const workspace = {
        config,
        store,
        progress,
        signal,
        trino,
        projectId,
        uploads: warehouseUploads(root),
        workerHeapMb: () => workerHeapMb(root),
        nodes: runningNodes(root),
      };
      const writer = await openRecovered(
        workspace,
        project && { environment: environmentFrom(environment, config), models: project.models },
      );
      const { catalogs, plugins = [] } = cluster.stack;
      await recordPlugins(
        writer,
        plugins.filter(({ isBuiltIn }) => !isBuiltIn).map(({ digest }) => digest),
        earlierPlugins,
      );
      const isAsLoaded =
        request.trustsNodes &&
        cluster.started.length === 0 &&
        changedFixtures(fixtures, writer.ledger.state).length === 0;
      if (!isAsLoaded) await bringUpFixtures({ ...writer, trino }, fixtures, catalogs);
      return await build(cluster, writer).finally(cluster.prepareNextStart);
    } finally {
      await store.close();
    }
  });
}
