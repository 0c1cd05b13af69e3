import { UserError } from '../core/errors.ts';
import { createTrino } from '../core/trino/client.ts';
import type { Trino } from '../core/trino/trino.ts';
import { type Endpoint, localAccess, localUrl, serverInfo } from './readiness/server-info.ts';
import { findRecord } from './record.ts';
import { environmentName, LOCAL_USER } from './render/stack.ts';

/** It may hold a password: print only parts of it. */
export interface LocalCluster extends Endpoint {
  readonly trino: Trino;
  /** Eight lower-case hex digits. */
  readonly projectId: string;
  readonly url: string;
  readonly user: string;
}

export interface ConnectOptions {
  readonly signal: AbortSignal;
  readonly onStatement?: ((text: string) => void) | undefined;
}

/** A session on the project's running cluster, and never on another Trino that has taken its port. */
export async function connectLocal(root: string, options: ConnectOptions): Promise<LocalCluster> {
  const record = await findRecord(root);
  if (!record?.launch) throw notRunning("This project's cluster has not been started.");
  const { port } = record.launch;
  const info = await serverInfo({ ...record, port });
  if (!info) throw notRunning("This project's cluster is not running.");
  if (info.environment !== environmentName(record.projectId)) {
    throw notRunning(`This project's cluster is not running. The Trino on port ${port} is another one.`);
  }
  if (info.starting || record.launch.hidesWorkers)
    throw notRunning("This project's cluster is still starting.");
  return localCluster({ ...record, port }, options);
}

export function localCluster(
  at: Endpoint & { readonly projectId: string },
  options: ConnectOptions,
): LocalCluster {
  const { projectId, port, login } = at;
  const url = localUrl(at);
  return {
    trino: createTrino({ url, user: LOCAL_USER, ...localAccess(at), ...options }),
    projectId,
    url,
    port,
    login,
    user: LOCAL_USER,
  };
}

function notRunning(message: string): UserError {
  return new UserError(message, { code: 'cluster-not-running', fix: 'Run `ldk up`.' });
}
