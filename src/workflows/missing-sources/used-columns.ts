import { groupBy } from '../../core/collections.ts';
import { killable } from '../../core/signals.ts';
import { queryLineage } from '../../core/sql/lineage/query-lineage.ts';
import type { Use } from '../../core/sql/lineage/uses.ts';
import { tableKey } from '../../core/sql/names.ts';
import { readOrigins } from '../../engine/lineage/origins.ts';
import { projectTables } from '../../engine/lineage/tables.ts';
import { sampleQuery } from '../../project/models/reads.ts';
import type { Project } from '../../project/project.ts';

export interface UsedColumn {
  readonly name: string;
  /** The parts of a ROW that are read, such as `size.width`. */
  readonly fields: readonly string[];
}

/** For each of the tables `sources`, the columns that models name, also behind another model's `*`. */
export async function usedColumns(
  project: Project,
  sources: ReadonlySet<string>,
): Promise<Map<string, UsedColumn[]>> {
  const { config, models } = project;
  const read = new Set(models.flatMap(({ reads }) => reads));
  const { columns } = await readOrigins(project, read);
  const byKey = new Map(models.map((model) => [model.key, model]));
  const tables = projectTables(config, byKey, columns, (_inputs, compute) => compute());
  // For a table or a model, the sources whose columns it has.
  const passesOn = new Map([...sources].map((key) => [key, [key]]));
  const uses: Use[] = [];
  const resolved: Use[] = [];
  await killable(() => {
    for (const model of models) {
      if (!model.query || !model.reads.some((key) => passesOn.has(key))) continue;
      const { outputs, rows, mentions } = queryLineage(sampleQuery(model, config), {
        catalog: config.catalog,
        columnsOf: (name) => tables.columnsOf(tableKey(name)),
      });
      const ofSources = ({ table: from = '', ...use }: Use): Use[] => {
        const isOwn = tables.queryOf(from)?.outputs.some(({ name }) => name === use.column);
        const owners = isOwn ? [] : (passesOn.get(from) ?? []);
        const unknown = owners.length > 1 ? `${from} has the columns of several tables.` : use.unknown;
        return owners.map((table) => ({ ...use, table, unknown }));
      };
      uses.push(...mentions.flatMap(ofSources));
      // A mention does not say which fields of a ROW are read, or that USING reads both sides.
      resolved.push(...[...outputs.flatMap((output) => output.uses), ...rows].flatMap(ofSources));
      const passed = outputs.flatMap(({ copies = '' }) => passesOn.get(copies) ?? []);
      if (passed.length > 0) passesOn.set(model.key, [...new Set(passed)]);
    }
  });
  const settled = withOneTableEach(uses, resolved);
  const [named, parts] = [settled, resolved].map((all) => groupBy(all, ({ table }) => table));
  return new Map([...sources].map((key) => [key, columnsOf(named?.get(key), parts?.get(key))]));
}

/** A name that two tables may have belongs to one, or Trino would refuse it: to one that surely has it, or the first. */
function withOneTableEach(mentions: readonly Use[], resolved: readonly Use[]): Use[] {
  const columnKey = ({ table, column }: Use): string => JSON.stringify([table, column]);
  const groups = [...groupBy(mentions, ({ place, column }) => JSON.stringify([place, column])).values()];
  const alone = groups.filter((group) => new Set(group.map(columnKey)).size === 1).flat();
  const owned = new Set([...alone, ...resolved.filter(({ unknown }) => !unknown)].map(columnKey));
  const isOwned = (use: Use): boolean => owned.has(columnKey(use));
  for (const group of groups) if (group[0] && !group.some(isOwned)) owned.add(columnKey(group[0]));
  return mentions.filter(isOwned);
}

/** Both are uses of one table. */
function columnsOf(uses: readonly Use[] = [], resolved: readonly Use[] = []): UsedColumn[] {
  const names = new Set(uses.flatMap(({ column }) => column || []));
  return [...names].map((name) => {
    const fields = resolved.flatMap(({ column, field }) => (column === name && field) || []);
    return { name, fields: [...new Set(fields)] };
  });
}
