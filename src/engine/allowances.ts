import type { Model } from '../project/model.ts';
import { selectModels } from '../project/select.ts';
import { type Allowances, judgeRisks, type PreparedPlan } from './prepare.ts';
import type { Workspace } from './workspace.ts';

/** Selections of the models whose risks to history the user accepts. */
export interface AllowOptions {
  readonly allowDestructiveModel?: readonly string[] | undefined;
  readonly allowAdditiveModel?: readonly string[] | undefined;
}

/** Refuses the plan instead where a model's policy says so. */
export function warnOfRisks(
  { config, progress }: Workspace,
  plan: PreparedPlan,
  options: AllowOptions,
): void {
  const models = [...plan.removed.map(({ before }) => before), ...plan.request.definitions].map(
    ({ model }) => model,
  );
  for (const warning of judgeRisks(plan, allowancesFrom(options, models, config.catalog)))
    progress.warn(warning);
}

export function allowancesFrom(options: AllowOptions, models: readonly Model[], catalog: string): Allowances {
  return {
    destructive: selectModels(models, options.allowDestructiveModel ?? [], catalog),
    additive: selectModels(models, options.allowAdditiveModel ?? [], catalog),
  };
}
