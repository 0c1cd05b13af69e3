import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { digest } from '../../core/digest.ts';
import { count } from '../../core/words.ts';
import { columnLookup, type KnownColumns } from '../../engine/column-lookup.ts';
import { resultFinder, runnableChecks } from '../../engine/current-quality.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { appliedDefinitions, requireEnvironment } from '../../engine/prepare/goals.ts';
import { isAuditDue, isInSchedule } from '../../engine/quality/audit/due.ts';
import { type CheckFiles, type DeclaredCheck, ruleSqlAt } from '../../engine/quality/declared.ts';
import { checkKey, isBad, lastOfEach, type QualityResult } from '../../engine/quality/result.ts';
import { sampleLines } from '../../engine/quality/sample.ts';
import { passedTests } from '../../engine/quality/unit/passed-tests.ts';
import { runUnitTests, unitTestFailure } from '../../engine/quality/unit-tests.ts';
import { checkSemanticKeys } from '../../engine/semantic-keys.ts';
import { newestFirst } from '../../engine/state/history.ts';
import { put } from '../../engine/state/state-store.ts';
import type { Writer } from '../../engine/writer.ts';
import { askedGateway } from '../../project/config/config.ts';
import { lastTick } from '../../project/models/cron.ts';
import { projectScope } from '../../project/models/scope.ts';
import { auditPublished, type CheckedFacts, qualityFacts } from './audit-published.ts';

interface Occasion {
  readonly environment: string;
  readonly executionTime: number;
  /** Whether a standalone audit with a schedule waits for its tick, even if its tables have changed. */
  readonly waitsForTick?: boolean;
}

/** On the local cluster, it runs only those that have not yet passed as they now are. */
export async function passUnitTests(
  { trino, progress, signal, onModelFailure, nodes, owner }: Writer,
  { project, tests }: CheckedProject,
  known: KnownColumns,
): Promise<void> {
  if (tests.length === 0) return;
  await progress.step('Unit tests', async (step) => {
    const running = (await nodes?.())?.id;
    const passed = running === undefined ? undefined : passedTests(project.root, owner.stateId, running);
    const results = await runUnitTests({
      trino,
      progress,
      signal,
      project,
      tests,
      columnsOf: columnLookup(trino, project, known),
      passed,
    });
    passed?.save();
    for (const key of new Set(results.map(({ model }) => model))) {
      const own = unitTestFailure(results.filter(({ model }) => model === key));
      if (own) onModelFailure?.(key, own);
    }
    const failure = unitTestFailure(results);
    if (failure) throw failure;
    step.update(`${tests.length} passed`);
  });
}

/** Runs whatever has no result for the published rows. It never blocks. Without `files`, only the keys are checked. */
export async function checkQuality(
  writer: Writer,
  files: CheckFiles | undefined,
  occasion: Occasion,
): Promise<void> {
  const { ledger, store, progress, remote } = writer;
  const { environment, executionTime } = occasion;
  if (!ledger.state.environments.has(environment)) return;
  await checkSemanticKeys(writer, environment);
  if (!files || !hasChecks(writer, files, environment)) return;
  const current = requireEnvironment(ledger.state, environment);
  const checked = checkedDigest(writer, files, occasion);
  if (current.checked === checked) return;
  const facts = await qualityFacts(writer, files, environment);
  const { due, revived } = findWork(facts, occasion);
  if (revived.length > 0) await store.recordQuality(environment, revived);
  const results =
    due.length === 0
      ? []
      : await progress.step('Quality checks', async (step) => {
          const ran = await auditPublished(writer, facts, due, executionTime);
          const verdicts = ran.filter(({ kind }) => kind !== 'profile');
          const passed = verdicts.filter(({ status }) => status === 'pass');
          step.update(
            verdicts.length > 0 ? `${passed.length} of ${verdicts.length} passed` : 'no rule is due',
          );
          return ran;
        });
  warnOfFindings(writer, environment, [...results, ...revived].filter(isBad));
  // A gateway's state is not written to only to spare the next command a read.
  if (current.checked !== checked && (!remote || results.length > 0))
    await ledger.record([put('environments', environment, { ...current, checked })]);
}

/** `revived` are the results of tables that are served again, or for the first time here, which become the latest. */
export function findWork(
  facts: CheckedFacts,
  { environment, executionTime, waitsForTick }: Occasion,
): { due: DeclaredCheck[]; revived: QualityResult[] } {
  const resultOf = resultFinder(facts);
  const own = facts.history.filter(
    ({ basis, unpublished }) => !unpublished && (basis?.environment ?? environment) === environment,
  );
  const latest = new Map(lastOfEach(own).map((result) => [checkKey(result), result]));
  const isDue = (check: DeclaredCheck): boolean => {
    const { standalone, sqlAt } = check;
    const result = resultOf(check);
    if (!standalone?.schedule) return !result || sqlAt?.(result.checkedAt) !== sqlAt?.(executionTime);
    if (isAuditDue(standalone, own, executionTime)) return true;
    return !waitsForTick && !result && isInSchedule(standalone.schedule, executionTime);
  };
  const checks = runnableChecks(facts);
  const revived = checks.flatMap((check) => {
    const result = resultOf(check);
    // Only a finding is worth saying again, and only a series depends on the order.
    if (!result?.basis || result === latest.get(checkKey(check)) || !(isBad(result) || check.series))
      return [];
    return [{ ...result, basis: { ...result.basis, environment, inputs: undefined } }];
  });
  return { due: checks.filter(isDue), revived };
}

function hasChecks(
  { ledger: { state } }: Writer,
  { project, packs }: CheckFiles,
  environment: string,
): boolean {
  const applied = appliedDefinitions(requireEnvironment(state, environment).release, state);
  return (
    packs.length + project.standaloneAudits.length > 0 ||
    project.externalModels.some(({ audits }) => audits.length > 0) ||
    applied.some(({ model }) => model.audits.length + model.profiles.length > 0)
  );
}

/** Changes whenever a result may be missing. Any command that did work may have crowded one out. */
function checkedDigest(
  { ledger: { state }, owner }: Writer,
  { project, packs }: CheckFiles,
  { environment, executionTime, waitsForTick = false }: Occasion,
): string {
  const { release } = requireEnvironment(state, environment);
  return digest([
    owner.stateId,
    newestFirst(state.history)[0]?.id,
    Object.values(release).map(({ definition, table }) => `${definition} ${table?.table}`),
    [...state.tables.values()].reduce((sum, { loads = 0 }) => sum + loads, 0),
    [...state.fixtures].sort(),
    packs.map(({ source }) => source),
    packs.map((pack) => pack.rules.map((rule) => ruleSqlAt(rule, pack, project.config, executionTime))),
    packs.length > 0 && projectScope(project.config).variables,
    project.standaloneAudits,
    project.standaloneAudits.map(
      ({ schedule }) =>
        schedule &&
        isInSchedule(schedule, executionTime) && [lastTick(schedule, executionTime), waitsForTick],
    ),
    project.externalModels.map(({ key, audits }) => [key, audits]),
  ]);
}

function warnOfFindings(
  { progress, config, remote }: Writer,
  environment: string,
  findings: readonly QualityResult[],
): void {
  if (findings.length === 0) return;
  const names = findings
    .slice(0, 3)
    .map(({ name }) => name)
    .join(', ');
  const hint = onGateway(
    inEnvironment('`ldk audit` shows the details.', environment, config.defaultEnvironment),
    askedGateway(config),
  );
  // State keeps none of a gateway's values, so this is the only time that they are shown.
  const details = (remote ? findings : []).flatMap(({ name, model = 'standalone', message, sample }) => [
    `  ${model} ${name}: ${message}`,
    ...(sample ? sampleLines(sample) : []).map((line) => `    ${line}`),
  ]);
  progress.warn(
    [`${count(findings.length, 'check')} found a problem (${names}). ${hint}`, ...details].join('\n'),
  );
}
