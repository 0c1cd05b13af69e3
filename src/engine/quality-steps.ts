import { onGateway } from '../command-text.ts';
import { askedGateway } from '../project/config.ts';
import type { Model } from '../project/model.ts';
import type { Project } from '../project/project.ts';
import { tryTableName } from '../project/table-name.ts';
import { isAuditDue } from '../quality/audit/due.ts';
import { runQualityChecks, wholeTableMoment } from '../quality/checks.ts';
import { runUnitTests, unitTestFailure } from '../quality/unit-tests.ts';
import { sql } from '../sql/fragment.ts';
import { type Column, quoteTable } from '../sql/names.ts';
import { describeQuery } from '../trino/describe.ts';
import { QueryError } from '../trino/query-error.ts';
import type { Trino } from '../trino/trino.ts';
import { count } from '../words.ts';
import { bindRelease, resolver } from './bindings.ts';
import type { CheckedProject } from './checked-project.ts';
import { inEnvironment } from './environment-name.ts';
import { requireEnvironment } from './goals.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

type KnownColumns = Pick<ReadonlyMap<string, { readonly columns: readonly Column[] }>, 'get'>;

/** The columns of a model in `known`, of a declared source, or of whatever table Trino has by that name. */
export function columnLookup(
  trino: Trino,
  project: Project,
  known: KnownColumns,
): (key: string) => Promise<readonly Column[] | undefined> {
  return async (key) => {
    const declared = known.get(key) ?? project.externalModels.find((external) => external.key === key);
    if (declared?.columns?.length) return declared.columns;
    const name = tryTableName(key, project.config.catalog);
    if (!name) return undefined;
    return describeQuery(trino, sql`SELECT * FROM ${quoteTable(name)}`).catch((error: unknown) => {
      if (error instanceof QueryError) return undefined;
      throw error;
    });
  };
}

export async function passUnitTests(
  { trino, progress }: Workspace,
  { project, tests }: CheckedProject,
  known: KnownColumns,
): Promise<void> {
  if (tests.length === 0) return;
  await progress.step('Unit tests', async (step) => {
    const failure = unitTestFailure(
      await runUnitTests({ trino, project, tests, columnsOf: columnLookup(trino, project, known) }),
    );
    if (failure) throw failure;
    step.update(`${tests.length} passed`);
  });
}

/** The checks that never block, on the models that were just evaluated, or by their own cron. Their results go to state. */
export async function checkQuality(
  { trino, store, ledger, config, progress }: Writer,
  { project, packs }: Omit<CheckedProject, 'tests'>,
  {
    environment,
    models,
    executionTime,
  }: { environment: string; models: readonly Model[]; executionTime: number },
): Promise<void> {
  const hasChecks =
    packs.length + project.standaloneAudits.length > 0 ||
    models.some(({ profiles }) => profiles.length > 0) ||
    project.externalModels.some(({ audits }) => audits.length > 0);
  const isScheduled =
    ledger.state.environments.has(environment) && project.standaloneAudits.some(({ schedule }) => schedule);
  if (models.length === 0 ? !isScheduled : !hasChecks) return;
  const history = await store.qualityHistory(environment);
  if (
    models.length === 0 &&
    !project.standaloneAudits.some((audit) => isAuditDue(audit, history, executionTime))
  )
    return;
  const bindings = bindRelease(requireEnvironment(ledger.state, environment).release, ledger.state);
  const moment = wholeTableMoment(executionTime, environment);
  await progress.step('Quality checks', async (step) => {
    const results = await runQualityChecks({
      trino,
      environment,
      project,
      packs,
      models,
      executionTime,
      resolve: resolver({ bindings, config }, moment),
      columnsOf: columnLookup(trino, project, bindings),
      history,
    });
    await store.recordQuality(environment, results);
    const verdicts = results.filter(({ kind }) => kind !== 'profile');
    const troubled = verdicts.filter(({ status }) => status === 'fail' || status === 'warn');
    const passed = verdicts.filter(({ status }) => status === 'pass');
    step.update(verdicts.length > 0 ? `${passed.length} of ${verdicts.length} passed` : 'no rule is due');
    if (troubled.length === 0) return;
    const names = troubled
      .slice(0, 3)
      .map(({ name }) => name)
      .join(', ');
    const hint = onGateway(
      inEnvironment('`ldk audit` shows the details.', environment, project.config.defaultEnvironment),
      askedGateway(project.config),
    );
    progress.warn(`${count(troubled.length, 'check')} found a problem (${names}). ${hint}`);
  });
}
