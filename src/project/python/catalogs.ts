import { parse, resolve } from 'node:path';
import type { TableName } from '../../core/sql/names.ts';
import type { Config } from '../config/config.ts';
import { isTrino } from '../config/gateway.ts';
import { foreignDialect } from './needs-python.ts';

type Gateway = Pick<Config, 'yaml' | 'gatewayYaml' | 'connectionYaml' | 'catalog'>;

/** The project's SQL calls the default catalog `written`, such as db for db.duckdb. `local` takes its place. */
export interface Catalogs {
  readonly written: string;
  readonly local: string;
  /** Where the gateway finds a table that has no schema. Empty if, and only if, the gateway is Trino. */
  readonly defaultSchema: string;
}

const DEFAULT_SCHEMAS: Readonly<Record<string, string>> = {
  ...{ duckdb: 'main', motherduck: 'main' },
  ...{ postgres: 'public', gcp_postgres: 'public', redshift: 'public', snowflake: 'public' },
  ...{ mssql: 'dbo', azuresql: 'dbo', fabric: 'dbo' },
};

export function catalogsOf(config: Gateway): Catalogs {
  const { connectionYaml, catalog } = config;
  const isForTrino = connectionYaml.value == null ? !foreignDialect(config) : isTrino(connectionYaml);
  const type = String(connectionYaml.at('type').value ?? 'duckdb').toLowerCase();
  return {
    written: gatewayCatalogs(config)[0] ?? catalog,
    local: catalog,
    defaultSchema: isForTrino ? '' : (DEFAULT_SCHEMAS[type] ?? 'default'),
  };
}

/** Those of a gateway that is not Trino, the default one first. */
export function gatewayCatalogs(config: Gateway): string[] {
  if (!foreignDialect(config)) return [];
  const setting = (key: string): string | undefined => {
    const { value } = config.connectionYaml.at(key);
    return typeof value === 'string' && value ? value : undefined;
  };
  const database = setting('database');
  if ((setting('type') ?? 'duckdb').toLowerCase() !== 'duckdb')
    return [setting('catalog') ?? database ?? setting('project') ?? []].flat();
  const attached = config.connectionYaml.at('catalogs').entries();
  if (attached.length > 0) return attached.map(([name]) => name);
  return [database && database !== ':memory:' ? (parse(database).name.split('.')[0] as string) : 'memory'];
}

/** A DuckDB file, and the local catalog that takes its place. */
export interface DatabaseFile {
  readonly catalog: string;
  /** Absolute. */
  readonly path: string;
}

/** Those of a DuckDB gateway. They need not exist. */
export function databaseFiles(config: Gateway & Pick<Config, 'root'>): DatabaseFile[] {
  const connection = config.connectionYaml;
  if (String(connection.at('type').value).toLowerCase() !== 'duckdb') return [];
  const attached = connection.at('catalogs').entries();
  const written = attached.length > 0 ? attached.map(([, each]) => each) : [connection.at('database')];
  return gatewayCatalogs(config).flatMap((name, index) => {
    const path = written[index]?.value;
    const catalog = index === 0 ? config.catalog : name.toLowerCase();
    return typeof path === 'string' && path ? [{ catalog, path: resolve(config.root, path) }] : [];
  });
}

/** For a name that ldk reads itself, as in a unit test. */
export function inLocalCatalog(name: TableName, config: Gateway): TableName {
  const { written, local } = catalogsOf(config);
  return name.catalog === written.toLowerCase() ? { ...name, catalog: local } : name;
}
