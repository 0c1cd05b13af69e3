import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { refusedInProd } from '../../engine/plan/promotion.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { paint } from '../terminal/colour.ts';

/** With a selection, the other models are not the files', so they say nothing of prod's plan. */
export function promotionRisks(
  plan: PreparedPlan,
  { selectModel }: { readonly selectModel?: readonly string[] },
): HistoryRisk[] {
  const risks = refusedInProd(plan, (key) => plan.release[key]?.columns ?? []);
  const changed = new Set([
    ...plan.removed.map(({ before }) => before.model.key),
    ...plan.models.flatMap(({ change, definition }) => (change.category ? definition.model.key : [])),
  ]);
  return selectModel ? risks.filter(({ model }) => changed.has(model)) : risks;
}

export function promotionLines(risks: readonly HistoryRisk[]): string[] {
  if (risks.length === 0) return [];
  return [
    paint('yellow', 'The plan for prod will refuse these changes, unless it is given the flag:'),
    ...risks.map((risk) => `  ${risk.model}: ${risk.what} (${flagFor(risk)})`),
  ];
}

export function promotionJson(risks: readonly HistoryRisk[]): object {
  const refusedInProd = risks.map((risk) => ({
    model: risk.model,
    type: risk.type,
    what: risk.what,
    flag: flagFor(risk),
  }));
  return risks.length > 0 ? { refusedInProd } : {};
}

function flagFor({ type, model }: HistoryRisk): string {
  return `--allow-${type}-model ${model}`;
}
