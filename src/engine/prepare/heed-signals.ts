import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { bind } from '../bindings.ts';
import { intersect, subtract } from '../plan/intervals.ts';
import { type Plan, planRelease, tableIn } from '../plan/plan.ts';
import { askSignals } from '../python/signals.ts';
import { rangeText } from '../unloaded-time.ts';
import type { Workspace } from '../workspace.ts';

/**
 * The plan without the time that signals hold back. They are not asked about time that readers have already, so a
 * rebuild loses none. To their queries, a table that the plan is yet to make is empty.
 */
export async function heedSignals(
  workspace: Workspace,
  plan: Plan,
  columnsOf: (key: string) => readonly Column[],
): Promise<Plan> {
  const { models, request } = plan;
  const { state, config, environment, clock } = request;
  if (!models.some(({ definition }) => definition.model.signals)) return plan;
  const bindings = new Map(
    models.map(({ definition: { model }, placement }) => [
      model.key,
      bind(model, placement.action === 'keep' ? placement : { columns: columnsOf(model.key) }, state),
    ]),
  );
  const candidates = models.map(({ definition: { model }, fresh, deployed }) => ({
    model,
    time: subtract(fresh, tableIn(state, deployed?.table)?.intervals ?? []),
  }));
  const unready = await askSignals(workspace, candidates, {
    site: { config, bindings },
    environment,
    executionTime: clock.executionTime,
  });
  if (unready.size === 0) return plan;
  const held = planRelease({ ...request, unready });
  refuseLostTime(plan, held);
  return held;
}

/** A model that is rebuilt over a new parent would be published without the time that this parent waits for. */
function refuseLostTime(free: Plan, { models, request: { state, environment } }: Plan): void {
  const served = state.environments.get(environment)?.release;
  for (const [index, { definition, waiting }] of models.entries()) {
    const { key, place } = definition.model;
    const had = tableIn(state, served?.[key]?.table)?.intervals ?? [];
    const lost = intersect(had, subtract(waiting, free.models[index]?.waiting ?? []));
    if (lost.length === 0) continue;
    const unready = models.flatMap((each) => (each.unready.length > 0 ? each.definition.model.key : []));
    throw new UserError(
      `${key} would lose ${lost.map(rangeText).join(', ')}, which a signal upstream holds back.`,
      {
        code: 'history-at-risk',
        place,
        details: [`Waiting for a signal: ${unready.join(', ')}`],
        fix: 'Plan again once that time is ready, or plan the new upstream model alone with --select-model.',
      },
    );
  }
}
