import { runningNodes } from '../../cluster/running-nodes.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Config } from '../../project/config/config.ts';

/**
 * A comparison groups by key, so a partial aggregation merges almost nothing. It is not for a view, whose own
 * aggregates need one, nor for another cluster, where one of many nodes would then count all the rows.
 */
export async function sessionForTables(trino: Trino, config: Config | undefined): Promise<Trino> {
  if (!config || config.remote) return trino;
  return trino.withSession({ properties: (await runningNodes(config.root)()).manyGroups });
}
