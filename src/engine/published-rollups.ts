import { tableKey } from '../core/sql/names.ts';
import type { Rollup, SemanticLayer, SemanticModel } from '../semantic/layer.ts';
import { tableIn } from './plan/plan.ts';
import { finderOf, isCurrent } from './plan/rollups.ts';
import { rollupName } from './prepare/rollup-models.ts';
import type { Release } from './state/records.ts';
import type { State } from './state/state-store.ts';

/** A table gives these back as they were. It may round others, and a sum of `real` sums is rounded twice. */
const KEPT_EXACTLY =
  /^(boolean|(tiny|small|big)int|integer|double|decimal.*|varchar.*|date|uuid|timestamp\([0-6]\)( with time zone)?)$/;

/** Gives each rollup that is current its table, and takes from it what that table may have changed. */
export function withRollupTables(layer: SemanticLayer, state: State, release: Release): SemanticLayer {
  const find = finderOf(release, state);
  const published = (model: SemanticModel, rollup: Rollup): Rollup => {
    const placed = find(tableKey(rollupName(model.table, model, rollup)));
    if (!placed || !isCurrent(placed, find, state) || !tableIn(state, placed.table)?.snapshots) return rollup;
    // A view may give its times any zone, and a table keeps only the instant.
    const isOverView = tableIn(state, release[model.dependsOn]?.table)?.type === 'view';
    const isKept = (type: string = ''): boolean =>
      KEPT_EXACTLY.test(type) && !(isOverView && type.endsWith('zone'));
    const types = rollup.dimensions.map(
      (column) => model.dimensions.find((each) => each.column === column)?.type,
    );
    const values = rollup.values.filter(({ type }) => isKept(type));
    return types.every(isKept) ? { ...rollup, values, table: placed.table } : rollup;
  };
  const models = layer.models.map((model) => ({
    ...model,
    rollups: model.rollups?.map((rollup) => published(model, rollup)),
  }));
  return { ...layer, models };
}
