import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { findRecord } from '../../cluster/record.ts';
import { UserError } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import type { Writer } from '../../engine/writer.ts';
import type { Project } from '../../project/project.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import { bringUpFixtures, changedFixtures, projectFixtures } from '../up/fixtures.ts';

/** Before a plan on the local cluster. It sends no statement unless a fixture differs from what state knows. */
export async function loadChangedFixtures(
  writer: Writer,
  project: Project,
  { explain }: { readonly explain?: boolean | undefined },
): Promise<void> {
  const { config, progress } = writer;
  if (config.remote) return;
  const settings = await loadSettings(config.root);
  const found = await projectFixtures(config.root, settings, project);
  const changed = changedFixtures(found, writer.ledger.state);
  if (changed.length === 0) return;
  if (explain) {
    return progress.note(
      `--explain loads nothing, so this plan leaves out ${count(changed.length, 'changed fixture')}, such as ${changed[0]}.`,
    );
  }
  // ldk.yaml may have been edited since the start, and a catalog that it now calls local may still lead elsewhere.
  const started = (await findRecord(config.root))?.launch?.catalogKinds ?? {};
  const catalogs = (await chooseCatalogs(config, settings))
    .map(({ catalog }) => catalog)
    .filter(({ name, kind }) => started[name] === kind);
  const stray = found.fixtures.find((fixture) => !catalogs.some(({ name }) => name === fixture.name.catalog));
  if (!stray) return bringUpFixtures(writer, found, catalogs);
  throw new UserError(`The catalog ${stray.name.catalog} is new or has changed since the cluster started.`, {
    code: 'catalog-missing',
    place: { file: stray.path },
    fix: 'Run `ldk up`, which restarts the cluster and loads the fixture.',
  });
}
