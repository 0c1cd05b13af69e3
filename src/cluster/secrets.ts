import { UserError } from '../errors.ts';
import type { CatalogSetting } from '../project/catalog-settings.ts';
import type { Environment } from '../project/environment.ts';
import { secretNames } from '../stack/catalogs.ts';
import { referencedVariables } from '../stack/properties.ts';
import type { Secrets } from './runtime.ts';

/** Hiding anything shorter would garble a log and hide nothing. */
const SHORTEST_HIDDEN = 4;

/** The values of the variables that the catalogs refer to, all of which must be set. */
export function readSecrets(catalogs: readonly CatalogSetting[], environment: Environment): Secrets {
  for (const { catalog, propertyPlaces } of catalogs) {
    for (const [key, text] of Object.entries(catalog.kind === 'properties' ? catalog.properties : {})) {
      const unset = referencedVariables(text).find((name) => environment[name] === undefined);
      if (!unset) continue;
      throw new UserError(`The environment variable ${unset} is not set.`, {
        place: propertyPlaces[key],
        fix: "Set it, or add it to the project's .env file.",
      });
    }
  }
  return knownSecrets(catalogs, environment);
}

export function knownSecrets(catalogs: readonly CatalogSetting[], environment: Environment): Secrets {
  const names = secretNames(catalogs.map(({ catalog }) => catalog));
  return Object.fromEntries(names.map((name) => [name, environment[name] ?? '']));
}

/** Trino and its drivers quote values in their complaints. A value of several lines is hidden line by line. */
export function hideSecrets(text: string, secrets: Secrets): string {
  return Object.values(secrets)
    .flatMap((value) => value.split(/\r?\n/))
    .filter((value) => value.length >= SHORTEST_HIDDEN)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, value) => hidden.replaceAll(value, '***'), text);
}
