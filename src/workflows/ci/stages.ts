import type { ConnectOptions } from '../../cluster/connect.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { silentProgress } from '../../core/progress.ts';
import { PROD } from '../../engine/names.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { isKeptAcrossChange } from '../../engine/plan/plan.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { projectColumns } from '../../engine/project-columns.ts';
import { runUnitTests } from '../../engine/quality/unit-tests.ts';
import type { Release } from '../../engine/state/records.ts';
import { NO_DRAFTS } from '../../semantic/read/draft.ts';
import { auditEnvironment } from '../audit/audit.ts';
import { isFailure, runChecks } from '../check/check.ts';
import { MACHINE_RULES } from '../check/rules.ts';
import { diffEnvironments, type EnvironmentDiff } from '../diff/environments.ts';
import { type AllowOptions, allowancesFrom } from '../plan/allowances.ts';
import { planProject } from '../plan/plan.ts';
import { type BaseFiles, buildBase, unjudgedRisks } from './base-build.ts';
import {
  errorFinding,
  type Finding,
  qualityFindings,
  riskFinding,
  type Stage,
  unitTestFinding,
} from './findings.ts';
import { modelsOnly, type Site, UNATTENDED, withFixturesOf, writerFor } from './site.ts';
import { unreadFileRisks } from './unread-files.ts';

/** The change is built here first, beside the base in prod. */
export const CI_ENVIRONMENT = 'ci';

export interface StageRequest extends ConnectOptions, AllowOptions {
  readonly clock: Clock;
  /** Whether the warnings of the check fail. */
  readonly strict: boolean;
  onPlan(plan: PreparedPlan): Promise<void>;
}

/** They judge a developer's own machine, cluster and plans. */
const MOOT_RULES = [
  ...MACHINE_RULES.map(({ name }) => name),
  'running-config',
  'plan-applied',
  'run-succeeded',
];

/** Goes on after a failure as far as it can, so that one run shows all that is wrong. */
export async function runStages(
  request: StageRequest,
  site: Site,
  base: BaseFiles | undefined,
): Promise<{ findings: Finding[]; diff: EnvironmentDiff | undefined }> {
  const findings: Finding[] = [{ group: 'Start', rule: 'cluster', status: 'pass', message: 'It is ready.' }];
  const passes = async (stage: Stage, work: () => Promise<readonly Finding[]>): Promise<boolean> => {
    const result = await work().catch(asUserError);
    if (!(result instanceof UserError)) findings.push(...result);
    else if (result.exitCode === 2) throw result;
    else findings.push(errorFinding(stage, result.code, result));
    return !(result instanceof UserError);
  };
  await passes('Unit tests', () => unitTests(site));
  const { release, gaps } = await buildBase(base, site, request.clock);
  findings.push(...gaps);
  let hasHistory = false;
  let diff: EnvironmentDiff | undefined;
  const isBuilt = await passes('Build', async () => {
    const { plan, promotionRisks } = await buildChange(request, site);
    hasHistory = promotionRisks.length > 0 || plan.models.some(isKeptAcrossChange);
    const { project } = site.head.checked;
    const unread = base ? unreadFileRisks(base, project) : { risks: [], failures: [] };
    const risks = [...promotionRisks, ...unjudgedRisks(base?.project, project, release), ...unread.risks];
    return [...buildFindings(request, plan, risks, site, base), ...unread.failures];
  });
  if (isBuilt && release) {
    await passes('Diff', async () => {
      diff = await diffWith(release, site);
      return diffFindings(diff);
    });
  }
  const replaceBase = (): Promise<Finding[]> =>
    site.writer.progress.step('Replace the base with the change', () =>
      publish(request, quiet(site), hasHistory),
    );
  const isPublished = isBuilt && (await passes('Build', replaceBase));
  // After the build, since some rules look at the tables.
  await passes('Check', () => check(request, site));
  if (isPublished) await passes('Audits and dq rules', () => audit(request, site));
  return { findings, diff };
}

async function unitTests({ writer, head }: Site): Promise<Finding[]> {
  const { project, tests } = head.checked;
  if (tests.length === 0)
    return [{ group: 'Unit tests', rule: 'tests', status: 'skip', message: 'There are none.' }];
  const trino = writer.trino.withSession({ properties: project.config.sessionProperties });
  const results = await writer.progress.step('Unit tests', () =>
    runUnitTests({ trino, project, tests, columnsOf: projectColumns(trino, project) }),
  );
  return results.map(unitTestFinding);
}

async function buildChange({ clock, onPlan }: StageRequest, site: Site): ReturnType<typeof planProject> {
  site.writer.progress.note('Building the change:');
  const writer = await withFixturesOf(site.head, site);
  const request = { environment: CI_ENVIRONMENT, clock };
  return planProject(writer, modelsOnly(site.head), request, { ...UNATTENDED, show: onPlan });
}

function buildFindings(
  options: AllowOptions,
  plan: PreparedPlan,
  risks: readonly HistoryRisk[],
  { head }: Site,
  base: BaseFiles | undefined,
): Finding[] {
  const { models, config } = head.checked.project;
  const allowed = allowancesFrom(options, [...(base?.project?.models ?? []), ...models], config);
  const passed = (rule: string, message: string): Finding => ({
    group: 'Build',
    rule,
    status: 'pass',
    message,
  });
  return [
    ...plan.models.map(({ definition: { model }, change }) =>
      passed(model.key, change.category ?? 'unchanged'),
    ),
    ...plan.removed.map(({ before }) => passed(before.model.key, 'removed')),
    ...risks.filter(({ type, model }) => !allowed[type].has(model)).map(riskFinding),
  ];
}

async function diffWith(release: Release, { writer, head }: Site): Promise<EnvironmentDiff> {
  const { trino, store, progress } = writer;
  const stored = await store.read();
  const environments = new Map(
    [...stored.environments].map(([name, each]) => [name, name === PROD ? { ...each, release } : each]),
  );
  const site = { trino, state: { ...stored, environments }, config: head.checked.project.config };
  return progress.step('Diff', () => diffEnvironments(site, {}));
}

/**
 * Puts the change in the base's place, so that no audit passes on a view that only the base has. A model that keeps
 * its history runs an edit only from the next interval, so where there is one, prod is emptied first.
 */
async function publish({ clock }: StageRequest, site: Site, hasHistory: boolean): Promise<Finding[]> {
  const { head } = site;
  const request = { environment: PROD, clock };
  if (hasHistory) {
    const config = { ...head.checked.project.config, beforeAll: [], afterAll: [] };
    const project = { ...head.checked.project, config, models: [] };
    const empty = { ...head, checked: { ...head.checked, project, drafts: NO_DRAFTS } };
    const dropAll = { ...request, allowDestructiveModel: ['*'] };
    await planProject(await writerFor(empty, site), modelsOnly(empty), dropAll, UNATTENDED);
  }
  await planProject(await writerFor(head, site), modelsOnly(head), request, UNATTENDED);
  return [];
}

/** Its lines would speak of prod, and send the user to the prod of their own cluster. */
function quiet(site: Site): Site {
  return { ...site, writer: { ...site.writer, progress: silentProgress } };
}

async function check({ clock, strict, signal, onStatement }: StageRequest, site: Site): Promise<Finding[]> {
  const { root, config } = site.head.checked.project;
  const elsewhere = { root: site.clusterRoot, statePath: config.statePath };
  const results = await site.writer.progress.step('Check', () =>
    runChecks({ root, elsewhere, now: clock.executionTime, live: true, signal, onStatement }, MOOT_RULES),
  );
  return results
    .filter(({ rule }) => !MOOT_RULES.includes(rule))
    .map((result) => ({
      ...result,
      group: 'Check',
      status: isFailure(result, strict) ? 'fail' : result.status,
    }));
}

/** All of them, on every published table, whether or not the change reached it. */
async function audit({ clock }: StageRequest, site: Site): Promise<Finding[]> {
  const found = qualityFindings(
    await auditEnvironment(site.head.checked, {
      environment: PROD,
      selectors: undefined,
      executionTime: clock.executionTime,
      withWriter: async (work) => work(await writerFor(site.head, site)),
    }),
  );
  if (found.length > 0) return found;
  return [{ group: 'Audits and dq rules', rule: 'rules', status: 'skip', message: 'There are none.' }];
}

/** A diff is for people to judge. */
function diffFindings({ models }: EnvironmentDiff): Finding[] {
  if (models.length === 0)
    return [{ group: 'Diff', rule: 'models', status: 'pass', message: 'No table differs.' }];
  return models.map((diff) => ({
    group: 'Diff',
    rule: diff.model,
    ...(diff.status === 'failed'
      ? { status: 'warn', message: `It could not be compared: ${diff.error}` }
      : { status: 'pass', message: [diff.renamedFrom && 'renamed', diff.status].filter(Boolean).join(', ') }),
  }));
}
