import { checkFixtures, loadFixtures } from '../data/load-fixtures.ts';
import type { Workspace } from '../engine/workspace.ts';
import { externalModelFiles } from '../project/external-models.ts';
import { type Fixture, findFixtures } from '../project/fixtures.ts';
import { type Project, readProject } from '../project/project.ts';
import type { Column } from '../sql/names.ts';
import { isHosted } from '../stack/catalogs.ts';
import type { Catalog } from '../stack/stack.ts';

/** The project's fixtures, read and found sound before any JVM starts. */
export interface CheckedFixtures {
  readonly fixtures: readonly Fixture[];
  readonly columnsOf: (key: string) => readonly Column[] | undefined;
}

/** Without a `project`, only faults in the files that declare the fixtures' columns count. */
export async function readFixtures(
  root: string,
  project: Project | undefined,
  signal: AbortSignal,
): Promise<CheckedFixtures> {
  const fixtures = await findFixtures(root);
  const externals = fixtures.length === 0 ? [] : (project ?? (await readSources(root))).externalModels;
  const columnsOf = (key: string): readonly Column[] | undefined =>
    externals.find((each) => each.key === key)?.columns;
  await checkFixtures(root, fixtures, { columnsOf, signal });
  return { fixtures, columnsOf };
}

/** Gives the version of each fixture that the warehouse now holds, by table. */
export async function bringUpFixtures(
  { trino, projectId, config, progress }: Omit<Workspace, 'store'>,
  checked: CheckedFixtures,
  catalogs: readonly Catalog[],
): Promise<Readonly<Record<string, string>>> {
  if (checked.fixtures.length === 0) return {};
  const hostedCatalogs = catalogs.filter(isHosted).map(({ name }) => name);
  const postgresCatalogs = catalogs.filter(({ kind }) => kind === 'postgres').map(({ name }) => name);
  const { versions, warnings } = await progress.step('Fixtures', (step) =>
    loadFixtures({ ...checked, trino, projectId, root: config.root, hostedCatalogs, postgresCatalogs, step }),
  );
  for (const warning of warnings) progress.warn(warning);
  return versions;
}

async function readSources(root: string): Promise<Project> {
  const { project, problems } = await readProject(root);
  const files = externalModelFiles(project.config);
  const problem = problems.find(({ place }) => place && files.includes(place.file));
  if (problem) throw problem;
  return project;
}
