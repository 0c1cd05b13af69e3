import { columnLineage } from '../../engine/lineage/column-lineage.ts';
import type { ColumnLineage } from '../../engine/lineage/graph.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { appliedLayer } from '../../engine/prepare/layer-plan.ts';
import { appliedModels, type Facts } from './facts.ts';

/** Through the applied models and their built columns. Before the first plan, through the files. */
export async function columnLineageOf(facts: Facts, table: string, column: string): Promise<ColumnLineage> {
  const { config, state, environment, checked } = facts;
  if (checked && !state.environments.has(environment)) return columnLineage(checked, table, column);
  const { release, layer } = requireEnvironment(state, environment, config.defaultEnvironment);
  const files = checked?.project ?? { root: config.root, config, externalModels: [], standaloneAudits: [] };
  const applied = {
    project: { ...files, models: appliedModels(facts).filter(({ isRollup }) => !isRollup) },
    packs: checked?.packs ?? [],
    layer: appliedLayer(state, layer).layer,
    columns: new Map(Object.entries(release).map(([key, { columns }]) => [key, columns])),
  };
  const lineage = await columnLineage(applied, table, column);
  const note =
    'A file of the project has a fault, so dq rules, standalone audits and declared sources are left out.';
  return checked ? lineage : { ...lineage, notes: [...lineage.notes, note] };
}
