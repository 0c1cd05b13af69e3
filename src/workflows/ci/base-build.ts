import { digest } from '../../core/digest.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { quoteColumns, quoteTable } from '../../core/sql/names.ts';
import { PROD } from '../../engine/names.ts';
import { defineModel } from '../../engine/plan/definition.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import type { Release } from '../../engine/state/records.ts';
import type { CatalogSetting } from '../../project/catalogs/settings.ts';
import { downstreamOf } from '../../project/models/graph.ts';
import { isIncremental, isView, keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import type { Project } from '../../project/project.ts';
import { planProject } from '../plan/plan.ts';
import { changedFixtures, projectFixtures } from '../up/fixtures.ts';
import type { Finding } from './findings.ts';
import type { Base } from './git-base.ts';
import { modelsOnly, type Site, UNATTENDED, type Version, withFixturesOf } from './site.ts';

export interface BaseFiles extends Base {
  /** Of the copy that was checked out. */
  readonly root: string;
  /** As much of it as can be read. */
  readonly project: Project | undefined;
  /** Or why it cannot be built. */
  readonly version: Version | UserError;
}

export interface BuiltBase {
  /** What prod serves, with each view's rows as they were on the base's own fixtures. Absent if nothing was built. */
  readonly release?: Release | undefined;
  /** What cannot be compared. That never fails the gate, or no change could mend a broken base. */
  readonly gaps: readonly Finding[];
}

/** Holds the rows of the base's views. Unlike Iceberg, it keeps every type as it is. */
export const COPIES_CATALOG: CatalogSetting = {
  catalog: { kind: 'properties', name: 'ldk_ci', writable: true, properties: { 'connector.name': 'memory' } },
  place: { file: 'ldk.yaml' },
  propertyPlaces: {},
};

/** Builds in prod each model of the base that can be built. */
export async function buildBase(base: BaseFiles | undefined, site: Site, clock: Clock): Promise<BuiltBase> {
  if (!base) {
    const fix = 'Name a commit with --base.';
    return { gaps: [{ ...gap('base', 'There is no main branch to compare with.'), fix }] };
  }
  const { ref, commit, version, project } = base;
  if (project?.models.length === 0 && !(version instanceof UserError))
    return { gaps: [{ ...gap('base', `${ref} has no models here.`), status: 'skip' }] };
  site.writer.progress.note(`Building ${ref} (${commit.slice(0, 7)}), to compare with:`);
  try {
    if (version instanceof UserError) throw version;
    const writer = await withFixturesOf(version, site);
    const request = { environment: PROD, clock };
    const { unbuilt } = await planProject(writer, modelsOnly(version), request, UNATTENDED);
    const { release, gaps } = await copyViews(version.checked.project, site);
    const failures = unbuilt.map(({ model, reason }) =>
      gap(model, `It does not build on ${ref}, so it counts as added: ${reason}`),
    );
    return { release, gaps: [...failures, ...gaps] };
  } catch (error) {
    const { message } = asUserError(error);
    return { gaps: [gap('base', `${ref} does not build, so nothing was compared: ${message}`)] };
  }
}

/** A view would show the change's fixtures once those are loaded, so its rows are copied first. */
async function copyViews({ models }: Project, { writer, head }: Site): Promise<BuiltBase> {
  const { project } = head.checked;
  const state = await writer.store.read();
  const changed = changedFixtures(await projectFixtures(project.root, head.settings, project), state);
  const reached = downstreamOf(models, changed);
  const served = state.environments.get(PROD)?.release;
  if (!served) return { gaps: [] };
  const [release, gaps] = [{ ...served }, [] as Finding[]];
  for (const [index, { key, kind }] of models.entries()) {
    const deployment = served[key];
    if (!deployment?.table || !isView(kind) || !reached.has(key)) continue;
    const table = { catalog: COPIES_CATALOG.catalog.name, schema: 'default', table: `view_${index}` };
    const rows = `SELECT ${quoteColumns(deployment.columns)} FROM ${quoteTable(deployment.table)}`;
    const copy = await writer.trino.query(`CREATE TABLE ${quoteTable(table)} AS ${rows}`).catch(asUserError);
    if (copy instanceof UserError)
      gaps.push(gap(key, `Its diff leaves out the changed fixtures: ${copy.message}`));
    else release[key] = { ...deployment, table };
  }
  return { release, gaps };
}

/** With no table of the base's, a plan cannot tell what an edit does to a model's history. So each counts as a loss. */
export function unjudgedRisks(base: Project | undefined, head: Project, built: Release = {}): HistoryRisk[] {
  if (!base) return [];
  const dataOf = (model: Model, { config }: Project): string =>
    digest(defineModel(model, config, new Map(), PROD).data);
  return base.models
    .filter(({ key, kind }) => keepsHistory(kind) && !built[key])
    .flatMap((before): HistoryRisk[] => {
      const after = head.models.find(({ key }) => key === before.key);
      const risk = { model: before.key, type: 'destructive', policy: 'error' } as const;
      if (!after) return [{ ...risk, what: 'it is removed' }];
      const mayLose = isIncremental(after.kind) && after.kind.onDestructiveChange !== 'error';
      if (mayLose || dataOf(before, base) === dataOf(after, head)) return [];
      return [
        { ...risk, place: after.place, what: 'it is edited, and its base could not be built to compare' },
      ];
    });
}

function gap(rule: string, message: string): Finding {
  return { group: 'Diff', rule, status: 'warn', message };
}
