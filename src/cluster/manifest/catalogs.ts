import { localCatalog } from '../../project/catalogs/catalog-types.ts';
import { type CatalogSetting, catalogName, fileCatalog } from '../../project/catalogs/settings.ts';
import { conceal } from '../../project/catalogs/variables.ts';
import { isFile } from '../../project/files/text-file.ts';
import type { CatalogOverride, Manifest } from '../../project/manifest/types.ts';

const SECRETS_DIR = '.secrets';

/**
 * A catalog for each secret of `catalog.config`, from `.secrets/<name>.properties` or else a local one.
 * One that ldk.yaml defines, with dashes or with underscores, is left to it.
 */
export function secretCatalogs(
  root: string,
  manifest: Manifest | undefined,
  defined: readonly string[],
): CatalogSetting[] {
  return (manifest?.cluster?.catalogSecrets ?? []).flatMap(({ value, place }) => {
    const name = catalogName(value.replace(/^.*:/, ''), place);
    if (defined.includes(name) || defined.includes(name.replaceAll('-', '_'))) return [];
    const file = `${SECRETS_DIR}/${name}.properties`;
    if (isFile(root, file)) return fileCatalog(root, { name, file, place, writable: false });
    const adaptations = [`${name} is a local Iceberg catalog, as there is no ${file}`];
    return { catalog: { kind: 'iceberg', name }, place, propertyPlaces: {}, adaptations };
  });
}

/** Adds the catalog's `overideCatalogConfig`, apart from the keys that ldk.yaml sets itself. */
export function withOverrides(
  setting: CatalogSetting,
  overrides: readonly CatalogOverride[],
): CatalogSetting {
  const { catalog, propertyPlaces, adaptations = [] } = setting;
  const given = overrides.filter(({ name }) => name === catalog.name).flatMap(({ properties }) => properties);
  if (given.length === 0) return setting;
  const takes =
    catalog.kind === 'properties' ? /^(?!connector\.name)/ : localCatalog(catalog.kind).manifestKeys;
  const taken = given.filter(({ key }) => takes.test(key) && !(key in propertyPlaces));
  const left = given.filter((property) => !taken.includes(property)).map(({ key }) => key);
  const added = conceal(catalog.name, Object.fromEntries(taken.map(({ key, value }) => [key, value])));
  return {
    ...setting,
    catalog: {
      ...catalog,
      properties: { ...catalog.properties, ...added.properties },
      variables: { ...catalog.variables, ...added.variables },
    },
    propertyPlaces: { ...propertyPlaces, ...Object.fromEntries(taken.map(({ key, place }) => [key, place])) },
    adaptations:
      left.length > 0 ? [...adaptations, `left out of ${catalog.name}: ${left.join(', ')}`] : adaptations,
  };
}
