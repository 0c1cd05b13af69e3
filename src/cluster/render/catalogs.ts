import type { Catalog } from '../../project/catalogs/catalog.ts';
import { loginVariables } from '../../project/catalogs/postgres-login.ts';
import { type Properties, referencedVariables } from '../../project/catalogs/properties.ts';
import { isOnLoopback } from './loopback.ts';
import { POSTGRES_PORT, postgresName, postgresProperties } from './postgres.ts';
import type { Install, Stack } from './stack.ts';
import { isTested, versionFacts } from './versions.ts';

/** The official image gives this folder to its user, so a fresh volume mounted there is writable. */
export const VOLUME_DIR = '/data/trino';

/** Lets the loader hand Trino Parquet files. */
export const ADD_FILES = 'iceberg.add-files-procedure.enabled';

export const PARTITION_LIMIT = 'iceberg.max-partitions-per-writer';
/** Trino's own 100 is a few months of days, and a batch must be one commit. */
const LOCAL_PARTITION_LIMIT = 5_000;

/** Trino's access rules do not cover ALTER TABLE EXECUTE, so the connectors that have it refuse it themselves. */
const READ_ONLY_CONNECTORS: Readonly<Record<string, Properties>> = {
  iceberg: { 'iceberg.security': 'read-only' },
  hive: { 'hive.security': 'read-only' },
  delta_lake: { 'delta.security': 'read-only' },
};

export function catalogProperties(catalog: Catalog, stack: Stack): Properties {
  return {
    ...propertiesOfKind(catalog, stack),
    ...catalog.properties,
    ...(isGuarded(catalog) && READ_ONLY_CONNECTORS[connectorOf(catalog)]),
  };
}

function propertiesOfKind(catalog: Catalog, stack: Stack): Properties {
  switch (catalog.kind) {
    case 'iceberg':
      return {
        'connector.name': 'iceberg',
        'iceberg.catalog.type': 'TESTING_FILE_METASTORE',
        [PARTITION_LIMIT]: String(LOCAL_PARTITION_LIMIT),
        ...storageProperties(`warehouse/${catalog.name}`, stack.install),
      };
    case 'tpch':
      return { 'connector.name': 'tpch' };
    case 'postgres':
      return postgresProperties(
        catalog.name,
        isOnLoopback(stack)
          ? `127.0.0.1:${stack.sparePorts?.[postgresName(catalog)]}`
          : `${postgresName(catalog)}:${POSTGRES_PORT}`,
      );
    case 'properties':
      return {};
  }
}

function storageProperties(folder: string, install: Install): Properties {
  const dataDir = install.runtime === 'docker' ? VOLUME_DIR : install.dataDir;
  if (versionFacts(install.version).fileSystem === 'hadoop') {
    return { 'fs.hadoop.enabled': 'true', 'hive.metastore.catalog.dir': `file://${dataDir}/${folder}` };
  }
  return {
    'fs.native-local.enabled': 'true',
    'local.location': dataDir,
    'hive.metastore.catalog.dir': `local:///${folder}`,
    ...(isTested(install.version) && { [ADD_FILES]: 'true' }),
  };
}

/** Whether ldk keeps the catalog's data, and so may load fixtures into it and wipe it. */
export function isHosted(catalog: Catalog): boolean {
  return catalog.kind === 'iceberg' || catalog.kind === 'postgres';
}

export function isWritable(catalog: Catalog): boolean {
  return catalog.kind === 'properties' ? catalog.writable : isHosted(catalog);
}

/** tpch refuses writes by itself, so it needs no rule. */
export function isGuarded(catalog: Catalog): boolean {
  return catalog.kind === 'properties' && !catalog.writable;
}

export function connectorOf(catalog: Catalog): string {
  if (catalog.kind === 'postgres') return 'postgresql';
  return catalog.kind === 'properties' ? (catalog.properties?.['connector.name'] ?? '') : catalog.kind;
}

/** The environment variables that every node needs. */
export function secretNames(catalogs: readonly Catalog[]): string[] {
  const names = catalogs.flatMap(({ kind, name, properties = {} }) => [
    ...Object.values(properties).flatMap(referencedVariables),
    ...(kind === 'postgres' ? Object.values(loginVariables(name)) : []),
  ]);
  return [...new Set(names)].sort();
}
