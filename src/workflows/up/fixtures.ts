import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { connectorOf, isHosted } from '../../cluster/render/catalogs.ts';
import type { StartRequest } from '../../cluster/start.ts';
import { exportDatabaseFixtures } from '../../engine/load/database-fixtures.ts';
import { type DeclaredColumns, planFixtures } from '../../engine/load/fixture-plan.ts';
import { dropDeletedFixtures } from '../../engine/load/fixture-tables.ts';
import { checkFixtures, loadFixtures } from '../../engine/load/load-fixtures.ts';
import { tableComments } from '../../engine/load/table-comments.ts';
import type { State } from '../../engine/state/state-store.ts';
import { recordFixtures, type Writer } from '../../engine/writer.ts';
import type { Catalog } from '../../project/catalogs/catalog.ts';
import { type Fixture, findFixtures } from '../../project/fixtures.ts';
import { externalModelFiles } from '../../project/models/external-models.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import { type Project, readProject } from '../../project/project.ts';
import { databaseFiles } from '../../project/python/catalogs.ts';
import type { Settings } from '../../project/settings/settings.ts';

/** The project's fixtures, as its files have them. */
export interface ProjectFixtures {
  readonly fixtures: readonly Fixture[];
  readonly columnsOf: DeclaredColumns;
  /** What each one's table is to hold, by key. */
  readonly versions: Readonly<Record<string, string>>;
  /** The keys of the tables that the models read and do not build. */
  readonly sources: readonly string[];
}

/** In state, for a fixture whose table may hold either version. */
const LOADING = 'loading';

/** Finds them sound before any JVM starts. Without a `project`, only faults in their declarations count. */
export async function readFixtures(
  { config, settings, signal }: Pick<StartRequest, 'config' | 'settings' | 'signal'>,
  project: Project | undefined,
): Promise<ProjectFixtures> {
  const found = await projectFixtures(config.root, settings, project);
  const catalogs = (await chooseCatalogs(config, settings)).map(({ catalog }) => catalog);
  await checkFixtures(config.root, found.fixtures, {
    ...found,
    signal,
    hostedCatalogs: hostedNames(catalogs),
  });
  return found;
}

export async function projectFixtures(
  root: string,
  settings: Settings,
  project: Project | undefined,
): Promise<ProjectFixtures> {
  const models = project?.models ?? [];
  const own = new Set(models.map(({ key }) => key));
  const sources = models.flatMap(({ reads }) => reads.filter((key) => !own.has(key)));
  if (project) await exportDatabaseFixtures(root, databaseFiles(project.config), new Set(sources));
  const fixtures = findFixtures(root, settings.fixtures);
  const externals = fixtures.length === 0 ? [] : (project ?? (await readSources(root))).externalModels;
  const columnsOf: DeclaredColumns = (key) => externals.find((each) => each.key === key)?.columns;
  const planned = planFixtures(root, fixtures, columnsOf);
  const versions = Object.fromEntries(planned.map(({ key, version }) => [key, version]));
  return { fixtures, columnsOf, versions, sources };
}

/** The keys of those that are new, edited or deleted since state last heard of them. */
export function changedFixtures({ versions }: ProjectFixtures, { fixtures: loaded }: State): string[] {
  const keys = new Set([...loaded.keys(), ...Object.keys(versions)]);
  return [...keys].filter((key) => loaded.get(key) !== versions[key]);
}

/** Brings the warehouse, and then state, in line with the files. */
export async function bringUpFixtures(
  writer: Writer,
  found: ProjectFixtures,
  catalogs: readonly Catalog[],
): Promise<void> {
  const { trino, projectId, config, progress, uploads } = writer;
  const { state } = writer.ledger;
  const { fixtures } = found;
  const hostedCatalogs = hostedNames(catalogs);
  const connectors = new Map(catalogs.map((catalog) => [catalog.name, connectorOf(catalog)]));
  // State may have missed a load, so the tables that the models read are looked at too.
  const earlier = new Set([...state.fixtures.keys(), ...found.sources]);
  const near = [
    ...fixtures.map(({ name }) => name),
    ...[...earlier].flatMap((key) => tryTableName(key, config.catalog) ?? []),
  ].filter(({ catalog }) => hostedCatalogs.includes(catalog));
  const existing = await tableComments(trino, near);
  // Otherwise an edit that is undone after a failed load would look loaded.
  const unsettled = changedFixtures(found, state).map((key) => [key, LOADING] as const);
  await recordFixtures(writer, Object.fromEntries([...state.fixtures, ...unsettled]));
  const site = { trino, projectId, fixtures, connectors, existing };
  // First, so that a .sql fixture cannot read what has been deleted.
  await dropDeletedFixtures(site, progress);
  if (fixtures.length === 0) return recordFixtures(writer, {});
  const { versions, warnings } = await progress.step('Fixtures', (step) =>
    loadFixtures({ ...found, ...site, root: config.root, hostedCatalogs, uploads, step }),
  );
  for (const warning of warnings) progress.warn(warning);
  await recordFixtures(writer, versions);
}

function hostedNames(catalogs: readonly Catalog[]): string[] {
  return catalogs.filter(isHosted).map(({ name }) => name);
}

async function readSources(root: string): Promise<Project> {
  const { project, problems } = await readProject(root);
  const files = externalModelFiles(project.config);
  const problem = problems.find(({ place }) => place && files.includes(place.file));
  if (problem) throw problem;
  return project;
}
