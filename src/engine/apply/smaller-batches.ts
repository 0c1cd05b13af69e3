import { UNIT_LENGTHS_MS } from '../../project/models/cron.ts';
import { hasIndependentWindows } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { clip, splitEvery } from '../plan/intervals.ts';
import type { Load, PhysicalTable } from '../state/records.ts';
import { TooManyPartitions } from './partition-limit.ts';

/** A window with too many partitions for one commit becomes shorter ones, each a batch like any other. */
export async function inBatchesThatFit(
  model: Model,
  table: PhysicalTable,
  load: Load,
  loadBatch: (table: PhysicalTable, load: Load) => Promise<PhysicalTable>,
): Promise<PhysicalTable> {
  try {
    return await loadBatch(table, load);
  } catch (error) {
    const smaller = error instanceof TooManyPartitions ? smallerLoads(model, load, error.limit) : [];
    if (smaller.length < 2) throw error;
    let loaded = table;
    for (const each of smaller) loaded = await inBatchesThatFit(model, loaded, each, loadBatch);
    return loaded;
  }
}

/** Only a time-range model promises the same rows for a window as for its parts. A partition is most often a day. */
function smallerLoads({ kind, schedule: { unit } }: Model, load: Load, limit: number): Load[] {
  if (!hasIndependentWindows(kind) || !load.window) return [];
  const units = splitEvery(load.window, 1, unit).length;
  const days = (load.window.end - load.window.start) / UNIT_LENGTHS_MS.day;
  const size = Math.min(Math.ceil(units / 2), Math.max(1, Math.floor((units * limit) / days)));
  return splitEvery(load.window, size, unit).map((window) => ({
    ...load,
    window,
    covers: clip(load.covers, window),
  }));
}
