import { type ConnectOptions, connectLocal } from '../../cluster/connect.ts';
import { clusterMask } from '../../cluster/login/cluster-mask.ts';
import { withLock } from '../../core/lock.ts';
import type { Progress } from '../../core/progress.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { clearRehearsal, noteCatalog, rehearsalMark } from '../../engine/warehouse/rehearsal.ts';
import { sqlMask } from '../../project/secrets.ts';
import { compareBuilds, type RehearsedModel } from './compare.ts';
import { buildWithLdk } from './ldk-build.ts';
import { openSandbox, type Sandbox } from './sandbox.ts';
import { buildWithSqlmesh } from './sqlmesh-build.ts';

interface RehearsalRequest extends ConnectOptions {
  readonly root: string;
  readonly executionTime: number;
  readonly progress: Progress;
}

export interface Rehearsal {
  /** SQLMesh's. */
  readonly version: string;
  /** Parents before children. */
  readonly models: readonly RehearsedModel[];
  /** Why SQLMesh's plan failed, where no model is to blame. */
  readonly error?: string | undefined;
  /** The tables that the project's statements would have changed, and that both builds left alone. */
  readonly spared: readonly string[];
}

/** Builds the project from nothing with both engines, in schemas that it then drops, and compares every model. */
export async function rehearse(request: RehearsalRequest): Promise<Rehearsal> {
  const { root, executionTime, progress, signal } = request;
  const connected = await connectLocal(root, request);
  const mark = rehearsalMark(connected.projectId);
  const cluster = { ...connected, trino: connected.trino.withSession({ source: mark }) };
  const checked = await loadCheckedProject(root, progress, {
    keepGoing: true,
    skipTests: true,
    skipLinter: true,
  });
  const { config, models } = checked.project;
  const [hideLogin, hideVariables] = [await clusterMask(root), sqlMask(config)];
  const mask = (text: string): string => hideVariables(hideLogin(text));
  const sandboxOf = (engine: string): Sandbox =>
    openSandbox({
      trino: cluster.trino,
      prefix: `${mark}${engine}_`,
      defaultCatalog: config.catalog,
      noteCatalog: (catalog) => noteCatalog(root, catalog),
    });
  const [ours, theirs] = [sandboxOf('ldk'), sandboxOf('sqlmesh')];
  const clear = (): Promise<void> =>
    clearRehearsal(root, { ...connected, trino: connected.trino.withSession({ signal: null }) });
  return withLock(root, { command: 'check --rehearse', signal, progress }, async () => {
    // A snapshot may have brought back the schemas of a killed rehearsal, without its notes.
    for (const catalog of new Set(models.map(({ name }) => name.catalog))) await noteCatalog(root, catalog);
    await clear();
    await noteCatalog(root, config.catalog);
    try {
      const sqlmesh = await progress.step('Build with SQLMesh', () =>
        buildWithSqlmesh({ ...request, config, cluster, sandbox: theirs }),
      );
      const ldk = await progress.step('Build with ldk', () =>
        buildWithLdk(checked, cluster, ours, executionTime),
      );
      return {
        version: sqlmesh.version,
        models: await progress.step('Compare the rows', () =>
          compareBuilds(cluster.trino, models, { ldk, sqlmesh }, mask),
        ),
        error: sqlmesh.error && mask(sqlmesh.error),
        spared: [...new Set([...ours.spared, ...theirs.spared])].map(mask).sort(),
      };
    } finally {
      await clear();
    }
  });
}
