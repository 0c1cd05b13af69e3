import type { PreparedPlan } from '../engine/prepare/prepare.ts';
import type { CommandContext } from './command.ts';
import { planText } from './reports/plan.ts';
import { paint } from './terminal/colour.ts';

/** Under --json the plan is a part of the result instead. */
export async function showPlan(
  context: CommandContext,
  plan: PreparedPlan,
  withDiffs: boolean = true,
): Promise<void> {
  if (!context.json) await context.write(`${planText(plan, paint, withDiffs)}\n`);
}
