import type { CatalogSetting } from '../../project/catalogs/settings.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import type { ManagedCluster } from '../../project/manifest/types.ts';
import type { Plugin } from '../../project/plugins.ts';
import { findPlugins } from '../../project/plugins.ts';
import { attempt, keepProblem } from '../../project/problems.ts';
import { loadSettings, type Settings } from '../../project/settings/settings.ts';
import { chooseCatalogs } from '../choose-catalogs.ts';
import { knownSecrets } from '../login/secrets.ts';
import { followedManifest } from '../manifest/follow.ts';
import type { Secrets } from '../runtime.ts';

/** What in the project's files can be to blame for a node's death. */
export interface ProjectInputs {
  readonly catalogs: readonly CatalogSetting[];
  readonly plugins?: readonly Plugin[] | undefined;
  readonly manifest?: ManagedCluster | undefined;
}

/** For a cluster that is already running, whose project may have been broken since. */
export async function loadProjectInputs(
  root: string,
): Promise<ProjectInputs & { readonly secrets: Secrets }> {
  const settings = await loadSettings(root);
  const config = await unlessBroken(loadConfig(root));
  const catalogs = (config && (await unlessBroken(chooseCatalogs(config, settings)))) ?? settings.catalogs;
  return {
    catalogs,
    plugins: attempt([], () => findPlugins(root))?.plugins,
    manifest: config && managedCluster(config, settings),
    secrets: knownSecrets(catalogs, loadEnvironment(root)),
  };
}

export function managedCluster(config: Config, settings: Settings): ManagedCluster | undefined {
  return followedManifest(config, settings)?.cluster;
}

function unlessBroken<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => keepProblem([], error));
}
