import { digest } from '../core/digest.ts';
import type { TableName } from '../core/sql/names.ts';
import { keysDigest } from '../semantic/broken-keys.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import { withoutRollups } from '../semantic/members.ts';
import { viewOf } from './names.ts';
import { tableIn } from './plan/plan.ts';
import { appliedLayer } from './prepare/layer-plan.ts';
import { withRollupTables } from './published-rollups.ts';
import type { Deployment, Release } from './state/records.ts';
import type { State } from './state/state-store.ts';
import { dataVersions } from './table-versions.ts';

/** What the last plan of an environment gave its readers. */
export interface Published {
  /** It reads the release's own tables, which a later plan leaves as they are while it swaps the views. */
  readonly layer: SemanticLayer;
  readonly release: Release;
  /** Changes with the layer, and with every load. A VIEW model's source can change without it. */
  readonly version: string;
}

export function publishedOf(state: State, environment: string): Published | undefined {
  const { release, layer: id } = state.environments.get(environment) ?? {};
  if (!release) return undefined;
  const tables = Object.values(release).map(({ table }) => [table, tableIn(state, table)?.loads]);
  const layer = withKeyWarnings(
    readingFrom(
      withRollupTables(appliedLayer(state, id).layer, state, release),
      release,
      ({ table, name }) => table ?? name,
    ),
    state,
    release,
  );
  const warnings = layer.models.flatMap(({ keyWarnings }) => keyWarnings ?? []);
  return { layer, release, version: digest([id, tables, Object.fromEntries(state.fixtures), warnings]) };
}

function withKeyWarnings(layer: SemanticLayer, state: State, release: Release): SemanticLayer {
  const dataOf = dataVersions(state, release);
  const models = layer.models.map((model) => {
    const [keys, data] = [keysDigest(layer, model), dataOf({ model: model.dependsOn, reads: [] })];
    const scan = tableIn(state, model.table)?.keyScans?.find(
      (each) => each.keys === keys && each.data === data,
    );
    return { ...model, keyWarnings: scan?.warnings };
  });
  return { ...layer, models };
}

/** The same layer over the models' public names, for SQL that is kept, and so must outlive the next plan or run. */
export function overViews({ layer, release }: Published, environment: string): SemanticLayer {
  return readingFrom(withoutRollups(layer), release, (deployment) => viewOf(deployment, environment));
}

/** The same layer over the models' own names, which no environment changes. */
export function overModels({ layer, release }: Published): SemanticLayer {
  return readingFrom(withoutRollups(layer), release, ({ name }) => name);
}

function readingFrom(
  layer: SemanticLayer,
  release: Release,
  tableOf: (deployment: Deployment) => TableName,
): SemanticLayer {
  const models = layer.models.map((model) => ({
    ...model,
    table: tableOf(release[model.dependsOn] as Deployment),
  }));
  return { ...layer, models };
}
