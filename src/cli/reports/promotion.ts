import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { paint } from '../terminal/colour.ts';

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
