import { digest } from '../../core/digest.ts';
import { formatPlace, UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { analyseLayer } from '../../semantic/build/analyse.ts';
import { buildLayer, wrappedModels } from '../../semantic/build/build-layer.ts';
import { structureWarnings, wholeNumberDivisions } from '../../semantic/build/warnings.ts';
import { type LayerChange, layerChanges } from '../../semantic/changes.ts';
import { EMPTY_LAYER } from '../../semantic/layer.ts';
import { type Drafts, NO_DRAFTS } from '../../semantic/read/draft.ts';
import { baselineOf, type Plan } from '../plan/plan.ts';
import { upgradedLayer } from '../state/older-layers.ts';
import type { AppliedLayer } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import type { Workspace } from '../workspace.ts';
import { unbuiltRollups } from './rollup-models.ts';

const NO_LAYER: AppliedLayer = { drafts: NO_DRAFTS, layer: EMPTY_LAYER };

/** The semantic layer that a plan should apply. */
export interface LayerGoal {
  readonly drafts: Drafts;
  /** Whether only some of it comes from the files. */
  readonly selected?: boolean;
}

export interface LayerPlan {
  /** Its key in state. An empty layer has none. */
  readonly id: string | undefined;
  readonly applied: AppliedLayer;
  readonly changes: readonly LayerChange[];
}

export function appliedLayer(state: State, id: string | undefined): AppliedLayer {
  const applied = id === undefined ? NO_LAYER : state.layers.get(id);
  if (!applied) throw new Error(`State has lost the semantic layer ${id}.`);
  return upgradedLayer(applied);
}

/** The layer of an environment. A new one starts from prod's. */
export function baselineLayer(state: State, environment: string): AppliedLayer {
  return appliedLayer(state, baselineOf(state, environment)?.layer);
}

/** The names of the semantic models and metrics whose files differ from what was applied. */
export function unappliedSemantics(state: State, local: Drafts, environment: string): string[] {
  return layerChanges(baselineLayer(state, environment).drafts, local).map(({ name }) => name);
}

/** The files' semantic models over the `taken` models, with their metrics, and all else as it was applied. */
export function selectedLayer(applied: Drafts, local: Drafts, taken: ReadonlySet<string>): LayerGoal {
  const wrapping = [...applied.models, ...local.models].filter(({ dependsOn }) => taken.has(dependsOn.name));
  const names = new Set(wrapping.map(({ name }) => name.toLowerCase()));
  const measuring = [...applied.metrics, ...local.metrics].filter(({ measure }) =>
    names.has(measure.name.toLowerCase().split('.')[0] ?? ''),
  );
  for (const { name } of measuring) names.add(name.toLowerCase());
  const mix = <T extends { readonly name: string }>(old: readonly T[], fresh: readonly T[]): T[] => [
    ...old.filter(({ name }) => !names.has(name.toLowerCase())),
    ...fresh.filter(({ name }) => names.has(name.toLowerCase())),
  ];
  const drafts = { models: mix(applied.models, local.models), metrics: mix(applied.metrics, local.metrics) };
  return { drafts, selected: true };
}

/** Checks the layer against the columns that the plan will give. Trino is asked only about one that state has not seen. */
export async function planLayer(
  workspace: Workspace,
  plan: Plan,
  goal: LayerGoal | undefined,
  columnsOf: (key: string) => readonly Column[],
): Promise<LayerPlan> {
  const before = baselineLayer(plan.request.state, plan.request.environment);
  const { id, applied } = await checkedLayer(workspace, plan, goal?.drafts ?? before.drafts, columnsOf).catch(
    (error: unknown) => {
      if (!goal?.selected || !(error instanceof UserError)) throw error;
      const details = [
        'With --select-model, the semantic models of all other models stay as they were applied.',
      ];
      throw new UserError(error.message, { ...error, details: [...error.details, ...details] });
    },
  );
  const isSame = id === baselineOf(plan.request.state, plan.request.environment)?.layer;
  return { id, applied, changes: isSame ? [] : layerChanges(before.layer, applied.layer) };
}

async function checkedLayer(
  { trino, progress, config }: Workspace,
  { request: { state, definitions } }: Plan,
  drafts: Drafts,
  columnsOf: (key: string) => readonly Column[],
): Promise<Omit<LayerPlan, 'changes'>> {
  if (drafts.models.length + drafts.metrics.length === 0) return { id: undefined, applied: NO_LAYER };
  const wrapped = wrappedModels(
    drafts,
    definitions.map(({ model }) => model),
    columnsOf,
  );
  const id = digest([drafts, wrapped]);
  const known = state.layers.get(id);
  if (known) return { id, applied: known };
  const layer = await progress.step('Check the semantic layer', async () =>
    analyseLayer(trino, buildLayer(drafts, wrapped), wrapped),
  );
  const warnings = [
    ...structureWarnings(layer, config),
    ...wholeNumberDivisions(layer),
    ...unbuiltRollups(layer, definitions),
  ];
  for (const { place, message, fix } of warnings)
    progress.warn(`${place ? `${formatPlace(place)}: ` : ''}${message} ${fix}`);
  return { id, applied: { drafts, layer } };
}
