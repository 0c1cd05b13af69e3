import { quoteTable, tableKey } from '../../../core/sql/names.ts';
import { parseEnd, parseTime } from '../../../core/time.ts';
import { PROD } from '../../../engine/names.ts';
import { PARTITION_LIMIT } from '../../../project/catalogs/types/iceberg.ts';
import { type Fault, warn } from '../../../project/fault.ts';
import { UNIT_LENGTHS_MS } from '../../../project/models/cron.ts';
import {
  hasIndependentWindows,
  isIncremental,
  isMaterialized,
  rulesOf,
} from '../../../project/models/kinds/model-kinds.ts';
import type { Model, PartitionField } from '../../../project/models/model.ts';
import { partitionFields } from '../../../project/models/write/partitioning.ts';
import type { Facts } from '../facts.ts';
import { unlessUnread } from '../model-rule.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

const TRINO_DEFAULT = 100;

export const partitionLimit: Rule = {
  name: 'partition-limit',
  finds: "Warns of a batch with more partitions than the manifest's limit, or Trino's 100.",
  async check(facts) {
    const { project, problems } = await facts.sources();
    const faults: Fault[] = [];
    let uncounted: Skip | undefined;
    for (const model of project.models.filter(({ kind }) => isMaterialized(kind))) {
      const fields = partitionFields(model, []);
      const limit = productionLimit(model, facts);
      let partitions = timePartitions(model, fields, facts.now);
      const needsRows =
        'partitioning' in model.physicalProperties || fields.some((field) => !isTimeField(model, field));
      if (needsRows && partitions <= limit) {
        partitions = await builtPartitions(model, facts).catch((error: unknown) => {
          if (!(error instanceof Skip)) throw error;
          uncounted = error;
          return 0;
        });
      }
      if (partitions > limit) faults.push(faultOf(model, partitions, limit));
    }
    if (uncounted && faults.length === 0) throw uncounted;
    return verdict(
      unlessUnread(faults, problems),
      'No batch has more partitions than production writes at once.',
    );
  },
};

function productionLimit({ name }: Model, { manifests }: Facts): number {
  const properties = manifests
    .flatMap(({ cluster }) => cluster?.catalogOverrides ?? [])
    .flatMap((override) => (override.name === name.catalog ? override.properties : []));
  return Number(properties.findLast(({ key }) => key === PARTITION_LIMIT)?.value) || TRINO_DEFAULT;
}

function isTimeField({ kind }: Model, { column }: PartitionField): boolean {
  return 'timeColumn' in kind && column === kind.timeColumn;
}

/** How many partitions of time a batch of the first load covers. */
function timePartitions(model: Model, fields: readonly PartitionField[], now: number): number {
  const { start, end } = model.schedule;
  const transform = fields.find((field) => isTimeField(model, field))?.transform;
  if (!transform || start === undefined) return 0;
  const span = Math.min(now, end === undefined ? now : parseEnd(end, now)) - parseTime(start, now);
  const unit = transform === 'hour' || transform === 'month' || transform === 'year' ? transform : 'day';
  return Math.floor(Math.min(span, batchLength(model)) / UNIT_LENGTHS_MS[unit]);
}

/** One batch's share of the partitions of the table that was last built. */
async function builtPartitions(model: Model, { cluster, state }: Facts): Promise<number> {
  const ask = await cluster();
  const { environments, tables } = await state();
  const name = [environments.get(PROD), ...environments.values()]
    .map((environment) => environment?.release[model.key]?.table)
    .find(Boolean);
  const table = name && tables.get(tableKey(name));
  if (!table)
    throw new Skip(`${model.key} must be built before its partitions can be counted.`, {
      fix: 'Run `ldk plan`.',
    });
  const { rows } = await ask(
    `SELECT count(*) FROM ${quoteTable({ ...name, table: `${name.table}$partitions` })}`,
  );
  const loaded = table.intervals.reduce((sum, { start, end }) => sum + end - start, 0);
  return Math.ceil(Number(rows[0]?.[0]) * Math.min(1, batchLength(model) / loaded));
}

function batchLength({ kind, schedule }: Model): number {
  const { write } = rulesOf(kind);
  return isIncremental(kind) && write.type === 'batches' && !write.replacesTable && kind.batchSize
    ? kind.batchSize * UNIT_LENGTHS_MS[schedule.unit]
    : Infinity;
}

function faultOf({ key, kind, place }: Model, partitions: number, limit: number): Fault {
  const smaller = hasIndependentWindows(kind) ? 'Set a smaller batch_size' : 'Partition more coarsely';
  return warn(
    `A batch of ${key} has ${partitions} partitions, and a writer in production takes at most ${limit}.`,
    place,
    `${smaller}, or raise ${PARTITION_LIMIT} for its catalog, in the manifest's overideCatalogConfig.`,
  );
}
