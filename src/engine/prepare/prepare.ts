import { isDeepStrictEqual } from 'node:util';
import { isSameData } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import type { Step } from '../../core/progress.ts';
import { type Column, type TableName, tableKey } from '../../core/sql/names.ts';
import { isAnonymouslyShared } from '../../project/config/state-location.ts';
import { publicName, schemasOf, viewOf } from '../names.ts';
import { metadataOf } from '../plan/definition.ts';
import { type HistoryRisk, historyRisks, retypedModels } from '../plan/history-risk.ts';
import { isAsForeseen } from '../plan/impact/impact.ts';
import { type Plan, type PlanRequest, planRelease } from '../plan/plan.ts';
import { formerKeysOf } from '../plan/renames.ts';
import { swapFor, viewsPublishedBy } from '../plan/swap.ts';
import type { Release, Swap } from '../state/records.ts';
import { refuseForeignNames } from '../warehouse/own-views.ts';
import { type UnknownHistory, unknownHistory } from '../warehouse/unknown-history.ts';
import { driftedViews } from '../warehouse/view-drift.ts';
import { usableState, type Writer, withSchemasOf } from '../writer.ts';
import { heedSignals } from './heed-signals.ts';
import { type LayerGoal, type LayerPlan, planLayer } from './layer-plan.ts';
import type { Shape } from './shapes.ts';
import { needsValidation, validatePlan } from './validate.ts';
import { refuseSharedViews, requireViewCatalogs } from './view-places.ts';

/** A plan that Trino has checked, with all that applying it needs. */
export interface PreparedPlan extends Plan {
  readonly shapes: ReadonlyMap<string, Shape>;
  readonly release: Release;
  readonly swap: Swap;
  readonly risks: readonly HistoryRisk[];
  readonly unknownHistory: readonly UnknownHistory[];
  readonly semantic: LayerPlan;
}

export type Goal = Pick<PlanRequest, 'environment' | 'clock' | 'definitions'> &
  Partial<Pick<PlanRequest, 'restate' | 'restoring' | 'detach'>> & {
    /** Absent: the layer stays as it was applied. */
    readonly semantic?: LayerGoal;
    /** Whether the views stay where they are, although the settings may have changed. */
    readonly keepsViews?: boolean;
  };

/** Plans and validates. Nothing is written, to Trino or to state. */
export async function preparePlan(opened: Writer, goal: Goal): Promise<PreparedPlan> {
  const models = goal.definitions.map(({ model }) => model);
  const writer = await withSchemasOf(opened, schemasOf(models, goal.environment, opened.config.viewNaming));
  const { config, owner } = writer;
  const request: PlanRequest = {
    restate: new Map(),
    detach: new Set(),
    ...goal,
    ...usableState(writer),
    config,
    owner,
  };
  const draft = planRelease(request);
  refuseStrangersState(writer, draft);
  const { plan: settled, shapes } = draft.models.some(needsValidation)
    ? await writer.progress.step('Check the plan on Trino', (step) => settle(writer, request, draft, step))
    : await settle(writer, request, draft, { update: () => {} });
  const columnsOf = (key: string): readonly Column[] => shapes.get(key)?.columns ?? [];
  const plan = await heedSignals(writer, settled, columnsOf);
  const semantic = await planLayer(writer, plan, goal.semantic, columnsOf);
  const drifted = driftedViews(writer.ledger.state, goal.environment, writer.views);
  const release = releaseOf(plan, columnsOf, goal);
  const swap = swapFor(plan, release, new Set(drifted.map(({ view }) => tableKey(view))));
  const published = viewsPublishedBy(swap, plan, release);
  refuseSharedViews(writer, goal.environment, release, published);
  refuseForeignNames(writer, published);
  await requireViewCatalogs(writer, goal.environment, published);
  return {
    ...plan,
    shapes,
    swap,
    semantic,
    unknownHistory: unknownHistory(writer, plan, published),
    release,
    risks: historyRisks(plan, columnsOf),
  };
}

/** Validates a plan, and makes it again where the types that Trino gives call for that. */
async function settle(
  writer: Writer,
  request: PlanRequest,
  draft: Plan,
  step: Step,
): Promise<{ plan: Plan; shapes: ReadonlyMap<string, Shape> }> {
  const shapes = await validatePlan(writer, draft, step);
  const columnsOf = (key: string): readonly Column[] => shapes.get(key)?.columns ?? [];
  const retyped = retypedModels(draft, columnsOf);
  const unforeseen = draft.models.flatMap(({ definition: { model }, change: { impact }, deployed }) =>
    typeof impact !== 'object' || isAsForeseen(impact, deployed?.columns ?? [], columnsOf(model.key))
      ? []
      : model.key,
  );
  if (retyped.length + unforeseen.length === 0) return { plan: draft, shapes };
  const next = {
    ...request,
    detach: new Set([...request.detach, ...retyped]),
    unforeseen: new Set([...(request.unforeseen ?? []), ...unforeseen]),
  };
  const plan = planRelease(next);
  const keepsTheSame = draft.models.every(
    ({ placement }, index) =>
      placement.action !== 'keep' || isDeepStrictEqual(placement, plan.models[index]?.placement),
  );
  return keepsTheSame ? { plan, shapes } : settle(writer, next, plan, step);
}

/** Two projects with no name would meet in one schema, and each plan would remove the other's models. */
function refuseStrangersState({ config }: Writer, { models, removed, renames }: Plan): void {
  const [stranger] = [...removed.map(({ before }) => before.model.key), ...renames.values()];
  // A model that only resembles one of the state's is no proof.
  const isKnown = models.some(({ before, definition }) => before?.model.key === definition.model.key);
  if (!stranger || models.length === 0 || isKnown || !isAnonymouslyShared(config)) return;
  throw new UserError(
    `The gateway's state holds none of this project's models, but others, such as ${stranger}.`,
    {
      code: 'state-mismatch',
      place: config.gatewayYaml.at('state_connection').place,
      fix: "If they are another project's, give this one a `name:` in config.yaml. To replace them all, keep one of them for one more plan.",
    },
  );
}

export function changesDefinitions({ models, removed, renames, request, semantic }: PreparedPlan): boolean {
  const edited = models.some(
    ({ before, definition }) =>
      !before ||
      (before.id !== definition.id &&
        !isDeepStrictEqual([before.data, metadataOf(before)], [definition.data, metadataOf(definition)])),
  );
  return (
    edited ||
    removed.length + renames.size + semantic.changes.length > 0 ||
    (models.length > 0 && !request.state.environments.has(request.environment))
  );
}

export function hasWork(plan: PreparedPlan): boolean {
  const busy = plan.models.some(({ placement, loads }) => placement.action !== 'keep' || loads.length > 0);
  return busy || changesDefinitions(plan) || plan.swap.create.length + plan.swap.drop.length > 0;
}

/** Whether state would record other text, such as comments, even if the plan has no work. */
export function hasQuietEdits({ request, release, semantic }: PreparedPlan): boolean {
  const current = request.state.environments.get(request.environment);
  return !!current && (current.layer !== semantic.id || !isSameData(current.release, release));
}

function releaseOf(
  { models, renames, request: { environment, config } }: Plan,
  columnsOf: (key: string) => readonly Column[],
  { keepsViews }: Goal,
): Release {
  const unlessDefault = (name: TableName): TableName | undefined => {
    const view = publicName(name, environment, config.viewNaming);
    return tableKey(view) === tableKey(viewOf({ name }, environment)) ? undefined : view;
  };
  return Object.fromEntries(
    models.map(({ definition: { id, model }, inputs, version, placement, deployed }) => [
      model.key,
      {
        name: model.name,
        definition: id,
        inputs,
        version,
        table: placement.table,
        view: keepsViews ? deployed?.view : unlessDefault(model.name),
        formerKeys: formerKeysOf(model.key, deployed, renames),
        columns: columnsOf(model.key),
      },
    ]),
  );
}
