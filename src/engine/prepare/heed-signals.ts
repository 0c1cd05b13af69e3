import type { Column } from '../../core/sql/names.ts';
import { bind } from '../bindings.ts';
import { subtract } from '../plan/intervals.ts';
import { type Plan, planRelease, tableIn } from '../plan/plan.ts';
import { askSignals } from '../python/signals.ts';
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
  return unready.size > 0 ? planRelease({ ...request, unready }) : plan;
}
