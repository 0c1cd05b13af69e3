import { quoteTable, tableKey } from '../../core/sql/names.ts';
import type { Result } from '../../core/trino/trino.ts';
import { viewOf } from '../../engine/names.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { isBad, lastOfEach, type QualityResult } from '../../engine/quality/result.ts';
import type { Workspace } from '../../engine/workspace.ts';

const MOST_MODELS = 3;
const MOST_ROWS = 5;

/** What an applied plan gave. */
export interface Preview {
  /** For the first few models that were edited themselves. */
  readonly samples: readonly (Pick<Result, 'columns' | 'rows'> & { readonly model: string })[];
  /** The checks that failed without blocking it. */
  readonly findings: readonly QualityResult[];
}

export async function previewPlan({ trino, store }: Workspace, plan: PreparedPlan): Promise<Preview> {
  const { environment, clock } = plan.request;
  const views = plan.models
    .filter(({ change: { category }, placement }) => category && category !== 'indirect' && placement.table)
    .filter(({ definition }) => !definition.model.isRollup)
    .slice(0, MOST_MODELS)
    .map(({ definition }) => viewOf(plan.release[definition.model.key] ?? definition.model, environment));
  const samples = views.map(async (view) => {
    const { columns, rows } = await trino.query(`SELECT * FROM ${quoteTable(view)} LIMIT ${MOST_ROWS}`);
    return { model: tableKey(view), columns, rows };
  });
  const [history, ...sampled] = await Promise.all([store.qualityHistory(environment), ...samples]);
  const fresh = history.filter(
    ({ checkedAt, basis, unpublished }) =>
      checkedAt === clock.executionTime && basis?.environment === environment && !unpublished,
  );
  return { samples: sampled, findings: lastOfEach(fresh).filter(isBad) };
}
