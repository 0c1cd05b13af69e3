import { openRecovered } from '../../engine/apply/recover.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import type { Writer } from '../../engine/writer.ts';
import type { Catalog } from '../../project/catalogs/catalog.ts';
import type { Settings } from '../../project/settings/settings.ts';
import type { Review } from '../plan/plan.ts';
import { bringUpFixtures, changedFixtures, projectFixtures } from '../up/fixtures.ts';

/** The project as the work tree or a commit has it. */
export interface Version {
  readonly checked: CheckedProject;
  readonly settings: Settings;
}

/** The gate's own cluster, and the change that it judges. */
export interface Site {
  readonly writer: Writer;
  readonly catalogs: readonly Catalog[];
  readonly clusterRoot: string;
  readonly head: Version;
}

export const UNATTENDED: Review = { show: async () => {}, accepts: async () => true };

/** Unit tests, standalone audits and dq rules have stages of their own. */
export function modelsOnly({ checked }: Version): CheckedProject {
  return { ...checked, project: { ...checked.project, standaloneAudits: [] }, tests: [], packs: [] };
}

export function writerFor({ checked }: Version, { writer }: Site): Promise<Writer> {
  return openRecovered({ ...writer, config: checked.project.config });
}

export async function withFixturesOf(version: Version, site: Site): Promise<Writer> {
  const { project } = version.checked;
  const writer = await writerFor(version, site);
  const found = await projectFixtures(project.root, version.settings, project);
  if (changedFixtures(found, writer.ledger.state).length > 0)
    await bringUpFixtures(writer, found, site.catalogs);
  return writer;
}
