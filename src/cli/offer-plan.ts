import { applyPlan } from '../engine/apply/apply-plan.ts';
import { type Allowances, hasWork, judgeRisks, type PreparedPlan } from '../engine/prepare.ts';
import type { Writer } from '../engine/writer.ts';
import type { Model } from '../project/model.ts';
import { selectModels } from '../project/select.ts';
import { paint } from './colour.ts';
import type { CommandContext } from './command.ts';
import { planText } from './plan-report.ts';

export interface AllowOptions {
  readonly allowDestructiveModel?: readonly string[];
  readonly allowAdditiveModel?: readonly string[];
}

export interface Offer {
  readonly options: AllowOptions & { readonly diff?: boolean; readonly explain?: boolean };
  readonly accepts: () => Promise<boolean>;
}

/** Shows the plan, and applies it if it is safe and accepted. Gives the models evaluated, or nothing if declined. */
export async function offerPlan(
  context: CommandContext,
  writer: Writer,
  plan: PreparedPlan,
  { options, accepts }: Offer,
): Promise<Model[] | undefined> {
  if (!context.json) await context.write(`${planText(plan, paint, options.diff ?? true)}\n`);
  const models = [...plan.removed.map(({ before }) => before), ...plan.request.definitions].map(
    ({ model }) => model,
  );
  for (const warning of judgeRisks(plan, allowancesFrom(options, models, writer.config.catalog)))
    context.progress.warn(warning);
  if (options.explain) return undefined;
  return !hasWork(plan) || (await accepts()) ? applyPlan(writer, plan) : undefined;
}

export function allowancesFrom(options: AllowOptions, models: readonly Model[], catalog: string): Allowances {
  return {
    destructive: selectModels(models, options.allowDestructiveModel ?? [], catalog),
    additive: selectModels(models, options.allowAdditiveModel ?? [], catalog),
  };
}
