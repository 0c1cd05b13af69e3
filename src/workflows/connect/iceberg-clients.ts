import { quoteSchema, quoteTable, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { pyicebergPrefix } from '../../project/catalogs/types/iceberg-rest.ts';
import type { IcebergTable } from './iceberg-tables.ts';
import type { Snippet } from './trino-clients.ts';

export interface Lake {
  readonly tables: readonly IcebergTable[];
  /** The models'. */
  readonly catalog: string;
  /** What `ldk env` gives for the REST catalogs, secrets included. */
  readonly variables: Readonly<Record<string, string>>;
}

const SECRETS = { credential: 'CREDENTIAL', key: 'S3__SECRET_ACCESS_KEY' };
const AS_OF_NOW = 'It names the tables as they are now, so print it again after a plan or a load.';

/** Views in memory give each table the name that it has in Trino. */
export function duckdbSnippet(lake: Lake): Snippet {
  const { tables, catalog } = lake;
  const rest = restCatalogs(lake);
  const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];
  const source = ({ name, metadata }: IcebergTable): string =>
    rest.includes(name.catalog)
      ? quoteTable({ ...name, catalog: `${name.catalog}__rest` })
      : `iceberg_scan(${quoteString(metadata.replace(/^file:\/\//, ''))})`;
  const statements = [
    'INSTALL iceberg',
    'LOAD iceberg',
    ...rest.flatMap((name) => attachRest(name, lake)),
    ...distinct([catalog, ...tables.map(({ known }) => known.catalog)])
      // DuckDB starts with a database of that name.
      .map((name) => `ATTACH IF NOT EXISTS ':memory:' AS ${quoteIdentifier(name)}`),
    ...distinct(tables.map(({ known }) => `CREATE SCHEMA IF NOT EXISTS ${quoteSchema(known)}`)),
    ...tables.map((table) => `CREATE OR REPLACE VIEW ${quoteTable(table.known)} AS FROM ${source(table)}`),
    `USE ${quoteIdentifier(catalog)}`,
  ];
  return {
    text: statements.map((statement) => `${statement};`).join('\n'),
    variables: secretsOf(rest),
    note: AS_OF_NOW,
  };
}

function attachRest(catalog: string, { variables }: Lake): string[] {
  const prefix = pyicebergPrefix(catalog);
  const setting = (name: string): string => variables[prefix + name] ?? '';
  const [credential, key] = Object.values(SECRETS).map((name) => `getenv('${prefix}${name}')`);
  const [login, store, database] = ['login', 'store', 'rest'].map((role) =>
    quoteIdentifier(`${catalog}__${role}`),
  );
  const endpoint = new URL(setting('S3__ENDPOINT')).host;
  return [
    `CREATE OR REPLACE SECRET ${store} (TYPE s3, ENDPOINT ${quoteString(endpoint)}, USE_SSL false, URL_STYLE 'path',
  REGION ${quoteString(setting('S3__REGION'))}, KEY_ID ${quoteString(setting('S3__ACCESS_KEY_ID'))}, SECRET ${key})`,
    `CREATE OR REPLACE SECRET ${login} (TYPE iceberg, OAUTH2_SERVER_URI ${quoteString(setting('OAUTH2_SERVER_URI'))},
  CLIENT_ID split_part(${credential}, ':', 1), CLIENT_SECRET split_part(${credential}, ':', 2))`,
    `ATTACH IF NOT EXISTS ${quoteString(catalog)} AS ${database} (TYPE iceberg, ENDPOINT ${quoteString(setting('URI'))},
  SECRET ${login}, ACCESS_DELEGATION_MODE 'none', READ_ONLY)`,
  ];
}

/** Each table is opened only when it is asked for. */
export function pyicebergSnippet(lake: Lake): Snippet {
  const rest = restCatalogs(lake);
  const opener = ({ name, metadata }: IcebergTable): string =>
    rest.includes(name.catalog)
      ? `load_catalog(${JSON.stringify(name.catalog.replace(/[-_]+/g, '-'))}).load_table((${JSON.stringify(name.schema)}, ${JSON.stringify(name.table)}))`
      : `StaticTable.from_metadata(${JSON.stringify(metadata)})`;
  const nameOf = ({ known }: IcebergTable): string =>
    JSON.stringify(known.catalog === lake.catalog ? `${known.schema}.${known.table}` : tableKey(known));
  const [first] = lake.tables;
  const lines = [
    ...(rest.length > 0 ? ['from pyiceberg.catalog import load_catalog'] : []),
    'from pyiceberg.table import StaticTable',
    '',
    'TABLES = {',
    ...lake.tables.map((table) => `    ${nameOf(table)}: lambda: ${opener(table)},`),
    '}',
    '',
    'def load_table(name):',
    '    return TABLES[name]()',
    ...(first ? ['', `# load_table(${nameOf(first)}).scan().to_arrow()`] : []),
  ];
  return { text: lines.join('\n'), variables: secretsOf(rest), note: AS_OF_NOW };
}

function restCatalogs({ tables, variables }: Lake): string[] {
  return [...new Set(tables.map(({ name }) => name.catalog))].filter(
    (name) => `${pyicebergPrefix(name)}URI` in variables,
  );
}

function secretsOf(catalogs: readonly string[]): string[] {
  return catalogs.flatMap((catalog) => Object.values(SECRETS).map((name) => pyicebergPrefix(catalog) + name));
}
