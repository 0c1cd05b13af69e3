import type { RunningNodes } from '../core/running-nodes.ts';
import { findRecord } from './record.ts';
import { smallQueryProperties } from './render/versions.ts';

const ONE_TASK = { max_hash_partition_count: '1', min_hash_partition_count: '1' };
const ONE_STEP = { prefer_partial_aggregation: 'false' };

/** Reads the project's record when it is first asked. */
export function runningNodes(root: string): () => Promise<RunningNodes> {
  let record: ReturnType<typeof findRecord> | undefined;
  return async () => {
    record ??= findRecord(root);
    const { readyNodes, release } = (await record)?.launch ?? {};
    const smallQueries = smallQueryProperties(release);
    return {
      id: readyNodes,
      smallQueries,
      smallReads: smallQueries && { ...smallQueries, ...ONE_TASK, ...ONE_STEP },
      manyGroups: smallQueries && ONE_STEP,
    };
  };
}
