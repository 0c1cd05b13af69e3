import { randomBytes } from 'node:crypto';
import { runningNodes } from '../cluster/running-nodes.ts';
import { warehouseUploads } from '../cluster/warehouse-uploads.ts';
import { workerHeapMb } from '../cluster/worker-heap.ts';
import { inEnvironment } from '../core/command-text.ts';
import { UserError } from '../core/errors.ts';
import { openRecovered } from '../engine/apply/recover.ts';
import { type Heading, withRunLog } from '../engine/run-log.ts';
import { withLockedState, withStore } from '../engine/state/open-state.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Expected, Writer } from '../engine/writer.ts';
import type { Config } from '../project/config/config.ts';
import { gatewayConnection } from '../project/connections/gateway-connection.ts';
import type { LineageLog } from '../workflows/openlineage/log.ts';
import type { CommandContext, Outcome } from './command.ts';
import { connect } from './connect.ts';
import { connectRemote, guardRemote } from './remote.ts';
import { withUntimedRows } from './reports/untimed-rows.ts';

interface Opening {
  readonly expected?: Expected | undefined;
  readonly log?: LineageLog | undefined;
  readonly environment?: string | undefined;
}

/** For a command that reads the cluster and state. It takes no lock. */
export async function withWorkspace<T>(
  context: CommandContext,
  config: Config,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const cluster = await reachCluster(context, config);
  return withStore(config, (store) => work({ ...cluster, config, store, progress: context.progress }));
}

/** For a command that changes models: it holds the lock, and starts by finishing an interrupted one. */
export function withWriter<T>(
  context: CommandContext,
  config: Config,
  command: string,
  work: (writer: Writer) => Promise<T>,
  { log, environment, expected }: Opening = {},
): Promise<T> {
  return withLockedState(config, { ...context, command }, async (store, lost) => {
    const cluster = await reachCluster(context, config, { command, lost });
    const trino = log?.({ ...cluster, config, environment, state: await store.read() }) ?? cluster.trino;
    return work(
      await openRecovered(
        { ...cluster, trino, config, store, progress: context.progress, signal: context.signal },
        expected,
      ),
    );
  });
}

/** The same for a command that the run history records. One that only explains leaves no entry. */
export function withRecordedWriter(
  context: CommandContext,
  config: Config,
  { explain, log, expected, ...heading }: Heading & Opening & { readonly explain?: boolean | undefined },
  work: (writer: Writer) => Promise<Outcome>,
): Promise<Outcome> {
  const recorded = (writer: Writer): Promise<Outcome> =>
    withRunLog(writer, heading, async (each) => withUntimedRows(await work(each), each.runLog.untimedRows()));
  return withWriter(context, config, heading.command, explain ? work : recorded, {
    log,
    expected,
    environment: heading.environment,
  }).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(error.message, {
      ...error,
      fix: inEnvironment(error.fix, heading.environment, config.defaultEnvironment),
      cause: error,
    });
  });
}

/** The local cluster, or the gateway's if the user named one. */
export async function reachCluster(
  context: CommandContext,
  config: Config,
  writing?: { readonly command: string; readonly lost: AbortSignal },
): Promise<
  Pick<Workspace, 'trino' | 'projectId' | 'remote' | 'uploads' | 'workerHeapMb' | 'nodes'> & {
    readonly url: string;
  }
> {
  if (!config.remote) {
    const { trino, projectId, url } = await connect(context, config.root);
    return {
      trino,
      projectId,
      url,
      uploads: warehouseUploads(config.root),
      workerHeapMb: () => workerHeapMb(config.root),
      nodes: runningNodes(config.root),
    };
  }
  const connection = gatewayConnection(config);
  const remote = guardRemote(context, connection, writing?.command ?? '');
  return {
    trino: remote.guard(connectRemote(context, connection, writing?.lost)),
    url: connection.url,
    // Only a gateway's first command uses it. From then on its state holds the id.
    projectId: randomBytes(4).toString('hex'),
    remote: writing && remote,
  };
}
