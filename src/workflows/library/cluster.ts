import { connectLocal, type LocalCluster } from '../../cluster/connect.ts';
import { watchNodes } from '../../cluster/readiness/watch-nodes.ts';
import { stopCluster } from '../../cluster/stop.ts';
import { trinoVariables } from '../../cluster/variables.ts';
import { UserError } from '../../core/errors.ts';
import { withLock } from '../../core/lock.ts';
import type { Result } from '../../core/trino/trino.ts';
import type { Config } from '../../project/config/config.ts';
import type { AskOptions, AttachOptions, Cancellable, Cluster, Parameter, QueryResult } from './api.ts';
import { bindParameters } from './parameters.ts';
import { taskFor } from './task.ts';

export function openCluster(config: Config, local: LocalCluster, log: AttachOptions['log']): Cluster {
  const { root, catalog } = config;
  const lasting = taskFor({ log });
  const fresh = watchNodes(root, local, lasting.signal).trino.withSession({ catalog });
  let session = fresh.withSession({});
  // This object can outlive its cluster, and another project's may then take the port.
  const requireSameCluster = async (): Promise<void> => {
    const { url } = await connectLocal(root, lasting);
    if (url !== local.url)
      throw new UserError(`The cluster has moved to ${url}.`, {
        code: 'cluster-not-running',
        fix: 'Call attach() again.',
      });
  };
  return {
    url: local.url,
    user: local.user,
    catalog,
    variables: () => trinoVariables(local, catalog, process.env),
    async query<R>(sql: string, parameters: readonly Parameter[] = [], { signal }: Cancellable = {}) {
      await requireSameCluster();
      const trino = signal ? session.withSession({ signal }) : session;
      const result = await trino.query(bindParameters(sql, parameters));
      // USE and SET SESSION outlast the signal that they came with.
      if (signal && result.updateType) session = trino.withSession({ signal: lasting.signal });
      return withNamedRows<R>(result);
    },
    async ask<R>(query: object, options: AskOptions = {}) {
      await requireSameCluster();
      const { askLayer } = await import('./ask.ts');
      const { columns, rows, total, warnings, rollups } = await askLayer(config, fresh, query, {
        ...options,
        log,
      });
      return { ...withNamedRows<R>({ columns, rows }), total, warnings, rollups };
    },
    async ingest(table, data, options = {}) {
      await requireSameCluster();
      const { ingestData } = await import('./ingest.ts');
      return ingestData(config, fresh, table, data, { ...options, log });
    },
    async stop() {
      await withLock(root, { ...lasting, command: 'down' }, () => stopCluster(root, lasting.progress));
    },
  };
}

function withNamedRows<R>({
  columns,
  rows,
  updateCount,
}: Pick<Result, 'columns' | 'rows' | 'updateCount'>): QueryResult<R> {
  const names = columns.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) {
    throw new UserError(`The result has two columns named ${repeated}, and a row can hold only one.`, {
      code: 'columns',
      fix: 'Give each a name of its own with AS.',
    });
  }
  return {
    columns,
    rows: rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])) as R),
    ...(updateCount !== undefined && { changed: Number(updateCount) }),
  };
}
