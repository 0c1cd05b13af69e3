import { applyPlan } from '../../engine/apply/apply-plan.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { type UntimedRows, withJournal } from '../../engine/journal.ts';
import type { DueModel } from '../../engine/plan/due.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { goalFromFiles } from '../../engine/prepare/goals.ts';
import { hasWork, type PreparedPlan, preparePlan } from '../../engine/prepare/prepare.ts';
import { openWriter, type Writer } from '../../engine/writer.ts';
import { checkQuality, passUnitTests } from '../audit/quality-steps.ts';
import { type AllowOptions, warnOfRisks } from '../plan/allowances.ts';
import { type RunOptions, runEnvironment } from '../run/run.ts';

interface BuildOptions extends AllowOptions {
  readonly clock: Clock;
  /** Hears of the plan before it is judged and applied. */
  readonly onPlan?: (plan: PreparedPlan) => Promise<void>;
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
  const planned = await withJournal(writer, { command: 'plan', environment }, (planner) =>
    planAndApply(planner, checked, environment, options),
  );
  if (!planned) return undefined;
  const { plan } = planned;
  const { clock } = options;
  const run = { environment, clock, select: [], autoUpstream: true, force: false };
  const afterPlan = hasWork(plan) || writer.resumed ? await openWriter(writer) : writer;
  return withJournal(afterPlan, { command: 'run', environment }, async (runner) => {
    const due = await runEnvironment(runner, run);
    await checkQuality(runner, checked, { environment, executionTime: clock.executionTime });
    return { plan, run, due, untimedRows: [...planned.untimedRows, ...runner.journal.untimedRows()] };
  });
}

async function planAndApply(
  writer: Writer,
  checked: CheckedProject,
  environment: string,
  { clock, onPlan, ...allowed }: BuildOptions,
): Promise<{ plan: PreparedPlan; untimedRows: UntimedRows[] } | undefined> {
  const { models } = checked.project;
  const plan = await preparePlan(writer, goalFromFiles(writer, checked, [], { environment, clock }));
  if (models.length === 0 && !hasWork(plan)) return undefined;
  await passUnitTests(writer, checked, plan.shapes);
  await onPlan?.(plan);
  warnOfRisks(writer, plan, allowed);
  await applyPlan(writer, plan);
  return { plan, untimedRows: writer.journal?.untimedRows() ?? [] };
}
