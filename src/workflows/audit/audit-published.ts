import { mapAtOnce } from '../../core/at-once.ts';
import { groupBy } from '../../core/collections.ts';
import { auditSpan, heldBatches } from '../../engine/audit-span.ts';
import { bindRelease, resolver } from '../../engine/bindings.ts';
import { columnLookup } from '../../engine/column-lookup.ts';
import { type QualityFacts, releaseOf } from '../../engine/current-quality.ts';
import { tableIn } from '../../engine/plan/plan.ts';
import { runQualityChecks, wholeTableMoment } from '../../engine/quality/checks.ts';
import type { CheckFiles, DeclaredCheck } from '../../engine/quality/declared.ts';
import { type CheckId, checkKey, type QualityResult } from '../../engine/quality/result.ts';
import { dataVersions } from '../../engine/table-versions.ts';
import type { Writer } from '../../engine/writer.ts';

export type CheckedFacts = QualityFacts & { readonly files: CheckFiles };

export async function qualityFacts(
  { config, ledger, store }: Writer,
  files: CheckFiles,
  environment: string,
): Promise<CheckedFacts> {
  return {
    config,
    environment,
    files,
    state: ledger.state,
    history: await store.qualityHistory(environment),
  };
}

/** Runs `checks` on whole published tables, and records their results. */
export async function auditPublished(
  { trino, store }: Writer,
  facts: CheckedFacts,
  checks: readonly DeclaredCheck[],
  executionTime: number,
): Promise<QualityResult[]> {
  const { config, environment, state, files } = facts;
  const due = new Map(checks.map((check) => [checkKey(check), check]));
  const isDue = (check: CheckId): boolean => due.has(checkKey(check));
  const bindings = bindRelease(releaseOf(facts), state);
  const dataOf = dataVersions(state, releaseOf(facts));
  const models = [...bindings.values()].map(({ model }) => model);
  const moment = wholeTableMoment(executionTime, environment);
  const site = { bindings, config };
  const resolve = resolver(site, moment);
  const audited = new Set(checks.flatMap(({ kind, model }) => (kind === 'audit' ? [model] : [])));
  const found: QualityResult[] = [];
  await mapAtOnce(
    models.filter(({ key }) => audited.has(key)),
    config.concurrentTasks,
    async (model) => {
      const batches = heldBatches(model, releaseOf(facts), state);
      found.push(...(await auditSpan({ trino, site, model, moment, batches }, isDue)));
    },
  );
  const stored = groupBy(facts.history, checkKey);
  const history = checks.flatMap((check) =>
    earlierRuns(check, dataOf(check), { ...facts, history: stored.get(checkKey(check)) ?? [] }),
  );
  const columnsOf = columnLookup(trino, files.project, bindings);
  const run = { ...files, trino, environment, models, resolve, columnsOf, executionTime, history, isDue };
  const results = [...found, ...(await runQualityChecks(run))].map((result) => {
    const check = due.get(checkKey(result)) as DeclaredCheck;
    const { rule, reads, series } = check;
    return { ...result, basis: { environment, rule, reads, series, data: dataOf(check) } };
  });
  await store.recordQuality(environment, results);
  return results;
}

/** What a rule compares with: the same measurement in this environment, once for each earlier load. */
export function earlierRuns(check: DeclaredCheck, data: string, facts: QualityFacts): QualityResult[] {
  if (check.series === undefined) return [];
  const key = checkKey(check);
  const own = facts.history.filter(
    (result) =>
      checkKey(result) === key && (result.basis?.environment ?? facts.environment) === facts.environment,
  );
  // A result with no basis is known only by its name, which says nothing once the rule measures something else.
  const wasEdited = own.some(({ basis }) => basis && basis.series !== check.series);
  const runs = own.filter(({ basis }) => (basis ? basis.series === check.series : !wasEdited));
  const deployment = releaseOf(facts)[check.model ?? ''];
  // A source table may have changed between any two runs.
  if (!deployment) return runs;
  const isUntouched = tableIn(facts.state, deployment.table)?.writtenAt === undefined;
  const ofTheseRows = isUntouched ? runs.findLastIndex(({ basis }) => !basis) : -1;
  return runs.filter(
    ({ basis }, index) =>
      (!basis && index !== ofTheseRows) ||
      (basis &&
        basis.data !== data &&
        !runs.slice(index + 1).some((later) => later.basis?.data === basis.data)),
  );
}
