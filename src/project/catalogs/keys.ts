import { anyValue, flag, mapping, section } from '../yaml/schema.ts';

// The keys that an entry of `catalogs:` may have. Its reader and the JSON Schema for editors both take them from here.

/** Of every entry. */
export const COMMON_KEYS = { ...anyValue('type'), properties: mapping.optional() };
/** Of every entry that ldk does not host. */
export const SOURCE_KEYS = { ...COMMON_KEYS, writable: flag.default(false) };

export const STORES = {
  s3: section({ ...anyValue('region', 'access_key', 'secret_key', 'endpoint'), path_style: flag.optional() }),
  abfss: section(anyValue('access_key')),
  gcs: section(anyValue('key_file', 'project')),
};

const LOGIN_KEYS = { ...SOURCE_KEYS, ...anyValue('host', 'port', 'user', 'password') };
const LAKE_KEYS = {
  ...SOURCE_KEYS,
  s3: STORES.s3.optional(),
  abfss: STORES.abfss.optional(),
  gcs: STORES.gcs.optional(),
};

export const KEYS_OF_SOURCE = {
  iceberg: { ...LAKE_KEYS, ...anyValue('uri', 'warehouse', 'token', 'credential') },
  postgres: { ...LOGIN_KEYS, ...anyValue('database') },
  mysql: LOGIN_KEYS,
  sqlserver: { ...LOGIN_KEYS, ...anyValue('database'), encrypt: flag.default(true) },
  snowflake: { ...LOGIN_KEYS, ...anyValue('account', 'database', 'role', 'warehouse', 'private_key_file') },
  bigquery: { ...SOURCE_KEYS, ...anyValue('project', 'key_file') },
  delta: { ...LAKE_KEYS, ...anyValue('metastore') },
};

export const HOSTED_POSTGRES_KEYS = { ...COMMON_KEYS, ...anyValue('user', 'password', 'database', 'image') };

/** The connectors' own names. */
export const TYPE_ALIASES: Readonly<Record<string, string>> = { postgresql: 'postgres', delta_lake: 'delta' };
