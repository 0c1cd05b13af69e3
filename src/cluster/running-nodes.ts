import type { RunningNodes } from '../core/running-nodes.ts';
import { findRecord } from './record.ts';
import { smallQueryProperties } from './render/versions.ts';

/** Reads the project's record when it is first asked. */
export function runningNodes(root: string): () => Promise<RunningNodes> {
  let record: ReturnType<typeof findRecord> | undefined;
  return async () => {
    record ??= findRecord(root);
    const { readyNodes, release } = (await record)?.launch ?? {};
    return { id: readyNodes, smallQueries: smallQueryProperties(release) };
  };
}
