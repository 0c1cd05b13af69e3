import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import { PROD } from '../names.ts';
import { type HistoryRisk, historyRisks } from './history-risk.ts';
import { definitionOf, type Plan, planRelease } from './plan.ts';

/** What prod's plan of the same definitions would refuse. Outside prod it harms only a copy, so it passes there. */
export function refusedInProd(
  { request }: Plan,
  columnsOf: (key: string) => readonly Column[],
): HistoryRisk[] {
  const { state, environment } = request;
  const prod = Object.values(state.environments.get(PROD)?.release ?? {});
  if (environment === PROD || !prod.some((each) => keepsHistory(definitionOf(each, state).model.kind)))
    return [];
  try {
    const promotion = planRelease({ ...request, environment: PROD, detach: new Set() });
    return historyRisks(promotion, columnsOf).filter(({ policy }) => policy === 'error');
  } catch (error) {
    // Prod has a model that these definitions only read. Its own plan says so before it looks at history.
    if (error instanceof UserError) return [];
    throw error;
  }
}
