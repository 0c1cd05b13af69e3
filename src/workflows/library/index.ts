import { connectLocal } from '../../cluster/connect.ts';
import { UserError } from '../../core/errors.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { recoverRestoreNear } from '../snapshot/recover.ts';
import type { AttachOptions, Cluster, LdkError, StartedCluster, StartOptions } from './api.ts';
import { openCluster } from './cluster.ts';
import { taskFor } from './task.ts';

export type * from './api.ts';

/** Does what `ldk up` does: starts the cluster unless it is running, loads the fixtures, builds the models. */
export async function start(options: StartOptions = {}): Promise<StartedCluster> {
  const { up } = await import('./up.ts');
  const untimedRows = await up(findProjectRoot(options.dir ?? '.'), options);
  return { ...(await attach(options)), untimedRows };
}

/** Joins the project's running cluster, and rejects if there is none. */
export async function attach({ dir = '.', log }: AttachOptions = {}): Promise<Cluster> {
  const root = findProjectRoot(dir);
  const task = taskFor({ log });
  await recoverRestoreNear(root, task);
  return openCluster(await loadConfig(root), await connectLocal(root, task), log);
}

export function isLdkError(error: unknown): error is LdkError {
  return error instanceof UserError;
}
