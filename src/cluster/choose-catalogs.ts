import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Place, UserError } from '../core/errors.ts';
import { listIfPresent } from '../core/own-files.ts';
import { type CatalogSetting, catalogName } from '../project/catalogs/settings.ts';
import type { Config } from '../project/config/config.ts';
import { gatewayCatalogs } from '../project/python/catalogs.ts';
import type { Settings } from '../project/settings/settings.ts';
import { secretCatalogs, withOverrides } from './manifest/catalogs.ts';
import { followedManifest } from './manifest/follow.ts';
import { isWritable } from './render/catalogs.ts';

/**
 * Those of ldk.yaml and of the manifest's secrets, and a local Iceberg catalog for the models', for those of
 * their views, for the others that a DuckDB gateway attaches, for each depot and for each one under fixtures/.
 */
export async function chooseCatalogs(config: Config, settings: Settings): Promise<CatalogSetting[]> {
  const manifest = followedManifest(config, settings);
  const implied: [string, Place][] = [
    [config.catalog, config.gatewayYaml.at('connection', 'catalog').place],
    ...gatewayCatalogs(config)
      .slice(1)
      .map((name): [string, Place] => [name, config.connectionYaml.at('catalogs', name).place]),
    ...config.viewNaming.catalogs.map(({ catalog, place }): [string, Place] => [catalog, place]),
    ...(manifest?.depots ?? []).map(({ name, place }): [string, Place] => [name, place]),
    ...(await fixtureFolders(config.root)).map((name): [string, Place] => [
      name,
      { file: `fixtures/${name}` },
    ]),
  ];
  const chosen = new Map(settings.catalogs.map((setting) => [setting.catalog.name, setting]));
  for (const setting of secretCatalogs(config.root, manifest, [...chosen.keys()]))
    chosen.set(setting.catalog.name, setting);
  for (const [written, place] of implied) {
    const name = catalogName(written, place);
    if (!chosen.has(name))
      chosen.set(name, { catalog: { kind: 'iceberg', name }, place, propertyPlaces: {} });
  }
  const target = chosen.get(config.catalog) as CatalogSetting;
  if (!isWritable(target.catalog)) {
    throw new UserError(`Models are built in the catalog ${config.catalog}, which is read-only.`, {
      code: 'catalog-missing',
      place: target.place,
      fix: 'Remove this entry to get a local catalog of that name. Or mark it `writable: true`.',
    });
  }
  return [...chosen.values()]
    .map((setting) => withOverrides(setting, manifest?.cluster?.catalogOverrides ?? []))
    .sort((a, b) => (a.catalog.name < b.catalog.name ? -1 : 1));
}

async function fixtureFolders(root: string): Promise<string[]> {
  const dir = join(root, 'fixtures');
  return (await listIfPresent(dir)).filter(
    (name) => !name.startsWith('.') && statSync(join(dir, name), { throwIfNoEntry: false })?.isDirectory(),
  );
}
