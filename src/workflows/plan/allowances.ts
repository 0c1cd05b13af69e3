import { UserError } from '../../core/errors.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { refuseUnknownHistory } from '../../engine/warehouse/unknown-history.ts';
import type { Workspace } from '../../engine/workspace.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import { selectModels } from '../../project/models/select.ts';

/** Selections of the models whose risks to history the user accepts. */
export interface AllowOptions {
  readonly allowDestructiveModel?: readonly string[] | undefined;
  readonly allowAdditiveModel?: readonly string[] | undefined;
}

/** Keys of the models for which the user accepts a change that the model's policy refuses. */
type Allowances = Readonly<Record<HistoryRisk['type'], ReadonlySet<string>>>;

/** Refuses the plan instead where a model's policy says so. */
export function warnOfRisks(
  { config, progress }: Workspace,
  plan: PreparedPlan,
  options: AllowOptions,
): void {
  const models = [...plan.removed.map(({ before }) => before), ...plan.request.definitions].map(
    ({ model }) => model,
  );
  const allowed = allowancesFrom(options, models, config);
  refuseUnknownHistory(plan.unknownHistory, allowed.destructive);
  for (const warning of judgeRisks(plan, allowed)) progress.warn(warning);
}

export function allowancesFrom(options: AllowOptions, models: readonly Model[], config: Config): Allowances {
  return {
    destructive: selectModels(models, options.allowDestructiveModel ?? [], config),
    additive: selectModels(models, options.allowAdditiveModel ?? [], config),
  };
}

/** Refuses a risk to history that the user has not accepted, and gives a warning for each that only calls for one. */
function judgeRisks({ risks, removed, models }: PreparedPlan, allowed: Allowances): string[] {
  const open = risks.filter(({ type, model }) => !allowed[type].has(model));
  const refused = open.filter(({ policy }) => policy === 'error');
  const [first] = refused;
  if (!first)
    return open.filter(({ policy }) => policy === 'warn').map(({ model, what }) => `${model}: ${what}.`);
  const flags = new Set(refused.map(({ type, model }) => `--allow-${type}-model ${model}`));
  const harm =
    first.type === 'destructive'
      ? 'lose history that the source cannot give back'
      : 'add columns where on_additive_change forbids it';
  const mayBeRenamed =
    removed.some(({ before }) => before.model.key === first.model) && models.some(({ before }) => !before);
  const ifRenamed = mayBeRenamed
    ? ' If it was renamed, apply the new name in one plan and its other edits in the next.'
    : '';
  throw new UserError(`This plan would ${harm}. Nothing was changed.`, {
    code: 'history-at-risk',
    place: first.place,
    details: refused.map(({ model, what }) => `${model}: ${what}`),
    fix: `Undo the edit, or accept it with ${[...flags].join(' ')}.${ifRenamed}`,
  });
}
