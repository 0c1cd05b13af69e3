import { environmentFrom } from '../../engine/environment-name.ts';
import type { DueModel } from '../../engine/plan/due.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { hasWork, type PreparedPlan } from '../../engine/prepare/prepare.ts';
import { type UntimedRows, withRunLog } from '../../engine/run-log.ts';
import { openWriter, type Writer } from '../../engine/writer.ts';
import { checkQuality } from '../audit/quality-steps.ts';
import type { AllowOptions } from '../plan/allowances.ts';
import { makePlan, offerPlan, type Review } from '../plan/plan.ts';
import { type RunOptions, runEnvironment } from '../run/run.ts';

interface BuildOptions extends AllowOptions {
  readonly clock: Clock;
  readonly onPlan: Review['show'];
}

export interface BuiltModels {
  readonly plan: PreparedPlan;
  readonly run: RunOptions;
  readonly due: readonly DueModel[];
  /** Of the plan, and then of the run. */
  readonly untimedRows: readonly UntimedRows[];
}

/** `plan --auto-apply`, then `run`. Undefined for a project that has no models, and had none. */
export async function bringUpModels(
  writer: Writer,
  checked: CheckedProject,
  options: BuildOptions,
): Promise<BuiltModels | undefined> {
  const environment = environmentFrom(undefined, checked.project.config);
  const { clock, onPlan } = options;
  const request = { ...options, environment };
  const planned = await withRunLog(writer, { command: 'plan', environment }, async (planner) => {
    const plan = await makePlan(planner, checked, request);
    if (checked.project.models.length === 0 && !hasWork(plan)) return undefined;
    await offerPlan(planner, plan, request, { show: onPlan, accepts: async () => true });
    return { plan, untimedRows: planner.runLog.untimedRows() };
  });
  if (!planned) return undefined;
  const { plan } = planned;
  const run = { environment, clock, select: [], autoUpstream: true, force: false };
  const afterPlan = hasWork(plan) || writer.resumed ? await openWriter(writer) : writer;
  return withRunLog(afterPlan, { command: 'run', environment }, async (runner) => {
    const due = await runEnvironment(runner, run);
    await checkQuality(runner, checked, { environment, executionTime: clock.executionTime });
    return { plan, run, due, untimedRows: [...planned.untimedRows, ...runner.runLog.untimedRows()] };
  });
}
