import { runAudits } from '../quality/audits.ts';
import { runQualityChecks, wholeTableMoment } from '../quality/checks.ts';
import type { QualityResult } from '../quality/result.ts';
import { bindRelease, resolver } from './bindings.ts';
import type { CheckedProject } from './checked-project.ts';
import { runForEach } from './concurrency.ts';
import { requireEnvironment } from './goals.ts';
import { columnLookup } from './quality-steps.ts';
import type { Writer } from './writer.ts';

interface AuditRequest {
  readonly environment: string;
  readonly executionTime: number;
  readonly isSelected: (key: string) => boolean;
}

/** Runs the applied models' audits, and the files' other checks, on whole published tables. Results go to state. */
export async function auditPublished(
  { trino, store, ledger, config }: Writer,
  { project, packs }: Omit<CheckedProject, 'tests'>,
  { environment, executionTime, isSelected }: AuditRequest,
): Promise<void> {
  const bindings = bindRelease(
    requireEnvironment(ledger.state, environment, config.defaultEnvironment).release,
    ledger.state,
  );
  const models = [...bindings.values()].map(({ model }) => model).filter(({ key }) => isSelected(key));
  const moment = wholeTableMoment(executionTime, environment);
  const resolve = resolver({ bindings, config }, moment);
  const results: QualityResult[] = [];
  await runForEach(models, config.concurrentTasks, async (model) => {
    results.push(...(await runAudits({ trino, config, model, moment, resolve })));
  });
  const history = await store.qualityHistory(environment);
  const columnsOf = columnLookup(trino, project, bindings);
  const checks = await runQualityChecks({
    trino,
    environment,
    project,
    packs,
    models,
    resolve,
    columnsOf,
    executionTime,
    history,
    ignoreCron: true,
  });
  await store.recordQuality(environment, [...results, ...checks]);
}
