import { warehouseInbox } from '../cluster/warehouse-inbox.ts';
import { ingest } from '../data/ingest.ts';
import { modelOwning } from '../engine/model-owning.ts';
import type { Config } from '../project/config.ts';
import { parseTableName } from '../project/table-name.ts';
import { withLockedState } from '../state/open-state.ts';
import type { Trino } from '../trino/trino.ts';
import type { AttachOptions, Data, IngestOptions, IngestResult } from './api.ts';
import { taskFor } from './task.ts';

export function ingestData(
  config: Config,
  trino: Trino,
  table: string,
  data: Data,
  options: IngestOptions & AttachOptions,
): Promise<IngestResult> {
  const task = taskFor(options);
  const { mode, key, types } = options;
  return withLockedState(config, { ...task, command: 'ingest' }, async (store) => {
    const { rows, created, columns, warnings } = await ingest({
      trino,
      table: parseTableName(table, config.catalog),
      source: data instanceof Object && 'columns' in data ? data : { objects: data },
      mode,
      key,
      types,
      inbox: warehouseInbox(config.root),
      signal: task.signal,
      ownedByModel: async (name) => modelOwning(await store.read(), name),
    });
    for (const warning of warnings) task.progress.warn(warning);
    return { rows, created, columns };
  });
}
