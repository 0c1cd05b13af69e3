import type { ConnectOptions } from '../../cluster/connect.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { openRecovered } from '../../engine/apply/recover.ts';
import { PROD } from '../../engine/names.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { projectColumns } from '../../engine/project-columns.ts';
import { runUnitTests } from '../../engine/quality/unit-tests.ts';
import type { Writer } from '../../engine/writer.ts';
import type { Catalog } from '../../project/catalogs/catalog.ts';
import type { Settings } from '../../project/settings/settings.ts';
import { auditEnvironment } from '../audit/audit.ts';
import { isFailure, runChecks } from '../check/check.ts';
import { MACHINE_RULES } from '../check/rules.ts';
import { diffEnvironments, type EnvironmentDiff } from '../diff/environments.ts';
import { type AllowOptions, allowancesFrom } from '../plan/allowances.ts';
import { planProject } from '../plan/plan.ts';
import { bringUpFixtures, changedFixtures, projectFixtures } from '../up/fixtures.ts';
import {
  errorFinding,
  type Finding,
  qualityFindings,
  riskFinding,
  type Stage,
  unitTestFinding,
} from './findings.ts';
import type { Base } from './git-base.ts';

/** The change is built here, beside the base in prod. */
export const CI_ENVIRONMENT = 'ci';

export interface StageRequest extends ConnectOptions, AllowOptions {
  readonly clock: Clock;
  /** Whether the warnings of the check fail. */
  readonly strict: boolean;
  onPlan(plan: PreparedPlan): Promise<void>;
}

/** The project as the work tree or a commit has it. */
export interface Version {
  readonly checked: CheckedProject;
  readonly settings: Settings;
}

interface Site {
  readonly writer: Writer;
  readonly catalogs: readonly Catalog[];
  readonly clusterRoot: string;
  readonly head: Version;
  /** `read` gives undefined for a commit that has no models. */
  readonly base: (Base & { read(): Promise<Version | undefined> }) | undefined;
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
  const whyNoBase = await buildBase(request, site);
  const isBuilt = await passes('Build', () => buildChange(request, site));
  // After the build, since some rules look at the tables.
  await passes('Check', () => check(request, site));
  if (!isBuilt) return { findings, diff: undefined };
  await passes('Audits and dq rules', () => audit(request, site));
  if (whyNoBase) return { findings: [...findings, whyNoBase], diff: undefined };
  const { trino, store, progress } = site.writer;
  const { config } = site.head.checked.project;
  let diff: EnvironmentDiff | undefined;
  await passes('Diff', async () => {
    const state = await store.read();
    diff = await progress.step('Diff', () => diffEnvironments({ trino, state, config }, {}));
    return diffFindings(diff);
  });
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

/** Gives why there is nothing to compare with. That never fails the gate, or no change could mend a broken base. */
async function buildBase({ clock }: StageRequest, site: Site): Promise<Finding | undefined> {
  const { base, writer } = site;
  const none = (message: string): Finding => ({ group: 'Diff', rule: 'base', status: 'warn', message });
  if (!base)
    return { ...none('There is no main branch to compare with.'), fix: 'Name a commit with --base.' };
  writer.progress.note(`Building ${base.ref} (${base.commit.slice(0, 7)}), to compare with:`);
  try {
    const version = await base.read();
    if (!version) return { ...none(`${base.ref} has no models here.`), status: 'skip' };
    // Only the change's tests and rules count.
    const checked = { ...version.checked, tests: [], packs: [] };
    const review = { show: async () => {}, accepts: async () => true };
    await planProject(await withFixturesOf(version, site), checked, { environment: PROD, clock }, review);
    return undefined;
  } catch (error) {
    return none(`${base.ref} does not build, so nothing was compared: ${asUserError(error).message}`);
  }
}

async function buildChange(request: StageRequest, site: Site): Promise<Finding[]> {
  const { head, writer } = site;
  const { config } = head.checked.project;
  writer.progress.note('Building the change:');
  const { plan, promotionRisks } = await planProject(
    await withFixturesOf(head, site),
    // They have stages of their own.
    { ...head.checked, tests: [], packs: [] },
    { ...request, environment: CI_ENVIRONMENT },
    { show: request.onPlan, accepts: async () => true },
  );
  const removed = plan.removed.map(({ before }) => before.model);
  const allowed = allowancesFrom(request, [...removed, ...head.checked.project.models], config);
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
    ...removed.map(({ key }) => passed(key, 'removed')),
    ...promotionRisks.filter(({ type, model }) => !allowed[type].has(model)).map(riskFinding),
  ];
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
      environment: CI_ENVIRONMENT,
      selectors: undefined,
      executionTime: clock.executionTime,
      withWriter: async (work) => work(await writerFor(site.head, site)),
    }),
  );
  if (found.length > 0) return found;
  return [{ group: 'Audits and dq rules', rule: 'rules', status: 'skip', message: 'There are none.' }];
}

/** A diff is for people to judge. A view of the base may not even read the changed fixtures. */
function diffFindings({ models }: EnvironmentDiff): Finding[] {
  if (models.length === 0)
    return [{ group: 'Diff', rule: 'models', status: 'pass', message: 'No table differs.' }];
  return models.map((diff) => ({
    group: 'Diff',
    rule: diff.model,
    ...(diff.status === 'failed'
      ? { status: 'warn', message: `It could not be compared: ${diff.error}` }
      : { status: 'pass', message: diff.status }),
  }));
}

function writerFor({ checked }: Version, { writer }: Site): Promise<Writer> {
  return openRecovered({ ...writer, config: checked.project.config });
}

async function withFixturesOf(version: Version, site: Site): Promise<Writer> {
  const { project } = version.checked;
  const writer = await writerFor(version, site);
  const found = await projectFixtures(project.root, version.settings, project);
  if (changedFixtures(found, writer.ledger.state).length > 0)
    await bringUpFixtures(writer, found, site.catalogs);
  return writer;
}
