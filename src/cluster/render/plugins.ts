import type { Catalog } from '../../project/catalogs/catalog.ts';
import type { Plugin } from '../../project/plugins.ts';
import { connectorOf } from './catalogs.ts';
import { PASSWORD_PLUGIN } from './login.ts';
import type { Stack } from './stack.ts';
import { functionPlugins, isTested } from './versions.ts';

/** Relative to a node's working folder. It holds links to the plugins in use. */
export const PLUGIN_DIR = 'plugins';

const FOLDER_OF_CONNECTOR: Readonly<Record<string, string>> = {
  ai: 'ai-functions',
  localfile: 'local-file',
  gsheets: 'google-sheets',
  trino_thrift: 'thrift',
};

/** The plugin folders to load, or undefined for all of them where the release or its layout is unknown. */
export function pluginsInUse({ catalogs, install, login, plugins = [] }: Stack): string[] | undefined {
  if (!isTested(install.version) || (install.runtime === 'docker' && install.etcDir)) return undefined;
  const builtIn = builtInPlugins(catalogs, install.version, login !== undefined);
  return [...new Set([...builtIn, ...plugins.map(({ name }) => name)])].sort();
}

/** The folders of a tested release that these catalogs need, if it has them. */
export function builtInPlugins(
  catalogs: readonly Catalog[],
  version: number | undefined,
  hasLogin: boolean,
): string[] {
  const connectors = catalogs
    .map(connectorOf)
    .map((connector) => FOLDER_OF_CONNECTOR[connector] ?? connector.replaceAll('_', '-'));
  return [...connectors, ...functionPlugins(version), ...(hasLogin ? [PASSWORD_PLUGIN] : [])];
}

/** Under the generated folder. It changes with the plugin's files, and so restarts the nodes. */
export function pluginCopy({ digest, name }: Plugin): string {
  return `${PLUGIN_DIR}/${digest}/${name}`;
}
