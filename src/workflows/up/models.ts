import { environmentFrom } from '../../engine/environment-name.ts';
import type { DueModel } from '../../engine/plan/due.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { hasWork, type PreparedPlan } from '../../engine/prepare/prepare.ts';
import { type UntimedRows, withRunLog } from '../../engine/run-log.ts';
import { openWriter, type Writer } from '../../engine/writer.ts';
import { checkQuality } from '../audit/quality-steps.ts';
import type { AllowOptions } from '../plan/allowances.ts';
import { keepingGoing, type Unbuilt } from '../plan/keep-going.ts';
import { makePlan, offerPlan, type Review } from '../plan/plan.ts';
import { idleRun, type RunOptions, runEnvironment } from '../run/run.ts';

interface BuildOptions extends AllowOptions {
  readonly environment?: string;
  readonly clock: Clock;
  readonly onPlan: Review['show'];
}

export interface BuiltModels {
  readonly plan: PreparedPlan;
  readonly run: RunOptions;
  readonly due: readonly DueModel[];
  readonly unbuilt: readonly Unbuilt[];
  /** Of the plan, and then of the run. */
  readonly untimedRows: readonly UntimedRows[];
}

/** `plan --auto-apply`, then `run`. Undefined for a project that has no models, and had none. */
export async function bringUpModels(
  writer: Writer,
  checked: CheckedProject,
  options: BuildOptions,
): Promise<BuiltModels | undefined> {
  const environment = environmentFrom(options.environment, checked.project.config);
  const { clock, onPlan } = options;
  const request = { ...options, environment };
  const planned = await withRunLog(writer, { command: 'plan', environment }, async (planner) => {
    const applied = await keepingGoing(planner, checked, async (each, held) => {
      const plan = await makePlan(each, checked, request, held);
      if (!isEmpty(plan)) await offerPlan(each, plan, request, { show: onPlan, accepts: async () => true });
      return { plan };
    });
    return { ...applied, untimedRows: planner.runLog.untimedRows() };
  });
  const { plan, unbuilt } = planned;
  if (isEmpty(plan) && unbuilt.length === 0) return undefined;
  const run = { environment, clock, select: [], autoUpstream: true, force: false };
  if (isEmpty(plan)) return { ...planned, run, due: [] };
  const isUntidy = writer.resumed || unbuilt.length > 0;
  const idle = hasWork(plan) && !isUntidy ? await idleRun(writer, run) : undefined;
  const afterPlan = isUntidy || (hasWork(plan) && !idle) ? await openWriter(writer) : writer;
  return withRunLog(afterPlan, { command: 'run', environment }, async (runner) => {
    const due = idle ?? (await runEnvironment(runner, run));
    await checkQuality(runner, checked, { environment, executionTime: clock.executionTime });
    return { plan, run, due, unbuilt, untimedRows: [...planned.untimedRows, ...runner.runLog.untimedRows()] };
  });
}

function isEmpty(plan: PreparedPlan): boolean {
  return plan.models.length === 0 && !hasWork(plan);
}
