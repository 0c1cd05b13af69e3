import { UserError } from '../errors.ts';
import { environmentName } from '../stack/stack.ts';
import { createTrino } from '../trino/client.ts';
import type { Trino } from '../trino/trino.ts';
import { findRecord } from './record.ts';
import { localUrl, serverInfo } from './server-info.ts';

const LOCAL_USER = 'trino';

export interface LocalCluster {
  readonly trino: Trino;
  /** Eight lower-case hex digits. */
  readonly projectId: string;
  readonly url: string;
  readonly port: number;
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
  const info = await serverInfo(port);
  if (!info) throw notRunning("This project's cluster is not running.");
  if (info.environment !== environmentName(record.projectId)) {
    throw notRunning(`This project's cluster is not running. The Trino on port ${port} is another one.`);
  }
  if (info.starting || record.launch.hidesWorkers)
    throw notRunning("This project's cluster is still starting.");
  return localCluster(record.projectId, port, options);
}

export function localCluster(projectId: string, port: number, options: ConnectOptions): LocalCluster {
  const url = localUrl(port);
  return {
    trino: createTrino({ url, user: LOCAL_USER, ...options }),
    projectId,
    url,
    port,
    user: LOCAL_USER,
  };
}

function notRunning(message: string): UserError {
  return new UserError(message, { fix: 'Run `ldk up`.' });
}
