import * as z from 'zod';
import { type Place, UserError } from '../../core/errors.ts';
import { attempt } from '../problems.ts';
import type { Yaml } from '../yaml/file.ts';
import { section } from '../yaml/schema.ts';
import type { Catalog } from './catalog.ts';
import { bigquery, mysql, postgres, snowflake, sqlserver } from './databases.ts';
import { COMMON_KEYS, HOSTED_POSTGRES_KEYS, SOURCE_KEYS, TYPE_ALIASES } from './keys.ts';
import { deltaLake, icebergRest } from './lakes.ts';
import { DEFAULT_PASSWORD_VARIABLE, loginVariables } from './postgres-login.ts';
import { type Properties, variableReference } from './properties.ts';
import { readPropertiesFile } from './properties-file.ts';
import {
  connectorName,
  type KeyReader,
  optional,
  pathAt,
  rawProperties,
  readKey,
  type WrittenProperties,
} from './values.ts';
import { conceal } from './variables.ts';

/** A catalog, and where the user asked for it. */
export interface CatalogSetting {
  readonly catalog: Catalog;
  readonly place: Place;
  /** By key, and by the name of each variable of a PostgreSQL's login. */
  readonly propertyPlaces: Readonly<Record<string, Place>>;
  /** A file that it names cannot be read. Such files are seldom committed, so this stops only a start. */
  readonly problem?: UserError | undefined;
  /** How it differs from what the deploy manifest asks for. */
  readonly adaptations?: readonly string[];
}

const SOURCES = { iceberg: icebergRest, postgres, mysql, sqlserver, snowflake, bigquery, delta: deltaLake };
const TYPES = ['tpch', ...(Object.keys(SOURCES) as (keyof typeof SOURCES)[])] as const;
const catalogType = z.preprocess((type) => TYPE_ALIASES[String(type)] ?? type, z.enum(TYPES));
/** With one of these, a catalog that ldk takes for its own, and so loads and replaces, could be a real source. */
const LOCATING_KEYS = [
  'connector.name',
  'connection-url',
  'iceberg.catalog.type',
  'hive.metastore.catalog.dir',
  'local.location',
];
const plainName = z.string().regex(/^[a-z_][\w-]{0,62}$/i, 'must be a name of letters, digits, - and _');

export const imageName = z.string().regex(/^\w[\w./:@-]*$/, 'must name an image, such as trinodb/trino:476');

/** The `catalogs:` of ldk.yaml. */
export function readCatalogSettings(root: string, catalogs: Yaml): CatalogSetting[] {
  const settings = new Map<string, CatalogSetting>();
  for (const [written, yaml] of catalogs.entries()) {
    const name = catalogName(written, yaml.place);
    if (settings.has(name)) {
      throw new UserError(`The catalog ${name} is defined twice: Trino ignores letter case in names.`, {
        code: 'catalog-settings',
        place: yaml.place,
        fix: 'Rename or remove one.',
      });
    }
    settings.set(name, readCatalog(root, name, yaml));
  }
  return [...settings.values()];
}

/** The name also becomes a file's, a folder's, and part of a pattern in the access rules. */
export function catalogName(written: string, place: Place): string {
  const name = written.toLowerCase();
  if (/^[a-z\d_][a-z\d_-]{0,127}$/.test(name) && name !== 'system') return name;
  throw new UserError(`"${written}" cannot be the name of a catalog.`, {
    code: 'catalog-settings',
    place,
    fix: 'Use up to 128 letters, digits, underscores and dashes. Trino keeps the name system for itself.',
  });
}

/** Any of a file's values may be a secret, so none is copied. `extra` wins over the file. */
export function fileCatalog(
  root: string,
  { name, file, place, writable }: { name: string; file: string; place: Place; writable: boolean },
  extra: WrittenProperties = {},
): CatalogSetting {
  const problems: UserError[] = [];
  const written = { ...attempt(problems, () => readPropertiesFile(root, file, place)), ...extra };
  return {
    catalog: { kind: 'properties', name, writable, ...conceal(name, valuesOf(written), true) },
    place,
    propertyPlaces: placesOf(written),
    problem: problems[0],
  };
}

function readCatalog(root: string, name: string, yaml: Yaml): CatalogSetting {
  const { place } = yaml;
  const has = (key: string): boolean => yaml.at(key).value != null;
  const extra = rawProperties(yaml.at('properties'));
  if (has('file')) {
    const { writable } = yaml.parse(section({ ...SOURCE_KEYS, file: z.unknown(), type: NO_TYPE }));
    return fileCatalog(root, { name, file: pathAt(yaml.at('file')), place, writable }, extra);
  }
  if (has('properties') && !has('type')) {
    yaml.parse(section(SOURCE_KEYS));
    yaml.at('properties', 'connector.name').parse(connectorName);
    return source(name, yaml, extra);
  }
  const { type } = yaml.parse(z.looseObject({ type: catalogType }));
  if (type === 'postgres' && yaml.at('host').value === undefined) return hostedPostgres(name, yaml, extra);
  if (type === 'tpch' || (type === 'iceberg' && yaml.entries().every(([key]) => key in SOURCE_KEYS))) {
    refuseRelocation(name, extra);
    yaml.parse(section(COMMON_KEYS));
    return {
      catalog: { kind: type, name, ...conceal(name, valuesOf(extra)) },
      place,
      propertyPlaces: placesOf(extra),
    };
  }
  const problems: UserError[] = [];
  const keyAt: KeyReader = (file, encode) =>
    file.value == null ? undefined : attempt(problems, () => readKey(root, file, encode));
  return { ...source(name, yaml, { ...SOURCES[type](yaml, keyAt), ...extra }), problem: problems[0] };
}

const NO_TYPE = z.undefined('cannot stand beside `file`, whose connector.name gives the type').optional();

function source(name: string, yaml: Yaml, written: WrittenProperties): CatalogSetting {
  const writable = yaml.at('writable').value != null && yaml.at('writable').parse(SOURCE_KEYS.writable);
  return {
    catalog: { kind: 'properties', name, writable, ...conceal(name, valuesOf(written)) },
    place: yaml.place,
    propertyPlaces: placesOf(written),
  };
}

function hostedPostgres(name: string, yaml: Yaml, extra: WrittenProperties): CatalogSetting {
  refuseRelocation(name, extra);
  const { image } = yaml.parse(
    section({
      ...HOSTED_POSTGRES_KEYS,
      image: imageName.optional(),
      port: z.undefined('needs a host: without one, ldk runs a PostgreSQL and chooses its port').optional(),
    }),
  );
  const { user, password, database } = loginVariables(name);
  const byDefault = (value: string): { value: string; place: Place } => ({ value, place: yaml.place });
  const login = {
    [user]: optional(yaml.at('user'), plainName) ?? byDefault('postgres'),
    [database]: optional(yaml.at('database'), plainName) ?? byDefault('postgres'),
    [password]:
      optional(yaml.at('password'), z.string().min(1)) ??
      byDefault(variableReference(DEFAULT_PASSWORD_VARIABLE)),
  };
  const { properties, variables } = conceal(name, valuesOf(extra));
  return {
    catalog: { kind: 'postgres', name, image, properties, variables: { ...variables, ...valuesOf(login) } },
    place: yaml.place,
    propertyPlaces: placesOf({ ...extra, ...login }),
  };
}

function refuseRelocation(name: string, extra: WrittenProperties): void {
  const key = LOCATING_KEYS.find((each) => extra[each]);
  if (!key) return;
  throw new UserError(`ldk runs the catalog ${name} itself, so its properties cannot set ${key}.`, {
    code: 'catalog-settings',
    place: extra[key]?.place,
    fix: 'For a catalog that lives elsewhere, remove `type` and give connector.name and the rest under properties.',
  });
}

function valuesOf(written: WrittenProperties): Properties {
  return Object.fromEntries(
    Object.entries(written).flatMap(([key, each]) => (each ? [[key, each.value]] : [])),
  );
}

function placesOf(written: WrittenProperties): Record<string, Place> {
  return Object.fromEntries(
    Object.entries(written).flatMap(([key, each]) => (each ? [[key, each.place]] : [])),
  );
}
