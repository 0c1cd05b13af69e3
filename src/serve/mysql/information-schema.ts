import { didYouMean } from '../../core/words.ts';
import type { SemanticLayer } from '../../semantic/layer.ts';
import { SqlError } from '../../semantic/sql/errors.ts';
import type { Listing, Scalar } from '../../semantic/sql/plan/planner.ts';
import { RESERVED } from '../../semantic/sql/read/cursor.ts';
import { DATABASE, INFORMATION_SCHEMA } from '../../semantic/sql/read/select.ts';
import { COLLATION } from './column-types.ts';
import { type ColumnFacts, describeTables, type TableFacts } from './tables.ts';

/** What one connection sees. */
export interface Catalog {
  readonly layer: SemanticLayer;
  /** Its name for the one database. */
  readonly database: string;
  readonly user: string;
}

export type Facts = Readonly<Record<string, Scalar | undefined>>;

interface View {
  /** MySQL's own. A `#` after a name marks a number, and a `@` a time. What a row leaves out is NULL. */
  readonly columns: string;
  rows?(catalog: Catalog): readonly Facts[];
}

const ofTable = ({ database }: Catalog, { name }: TableFacts): Facts => ({
  TABLE_CATALOG: 'def',
  TABLE_SCHEMA: database,
  TABLE_NAME: name,
});
const ofKey = ({ database }: Catalog): Facts => ({
  CONSTRAINT_CATALOG: 'def',
  CONSTRAINT_SCHEMA: database,
  CONSTRAINT_NAME: 'PRIMARY',
});

function eachTable(
  rows: (table: TableFacts, catalog: Catalog) => readonly Facts[],
): (catalog: Catalog) => Facts[] {
  return (catalog) =>
    describeTables(catalog.layer).flatMap((table) =>
      rows(table, catalog).map((row) => ({ ...ofTable(catalog, table), ...row })),
    );
}

export const CHARACTER_SETS: readonly Facts[] = [
  {
    CHARACTER_SET_NAME: COLLATION.charset,
    DEFAULT_COLLATE_NAME: COLLATION.name,
    DESCRIPTION: 'UTF-8 Unicode',
    MAXLEN: 4n,
  },
];

export const COLLATIONS: readonly Facts[] = [
  {
    COLLATION_NAME: COLLATION.name,
    CHARACTER_SET_NAME: COLLATION.charset,
    ID: BigInt(COLLATION.id),
    IS_DEFAULT: 'Yes',
    IS_COMPILED: 'Yes',
    SORTLEN: 1n,
    PAD_ATTRIBUTE: 'NO PAD',
  },
];

export function tableFacts({ name, comment }: TableFacts): Facts {
  return {
    TABLE_NAME: name,
    TABLE_TYPE: 'BASE TABLE',
    ENGINE: 'ldk',
    TABLE_COLLATION: COLLATION.name,
    CREATE_OPTIONS: '',
    TABLE_COMMENT: comment,
  };
}

/** `EXTRA` tells dimensions, measures and segments apart. */
export function columnFacts({ name, wire, role, comment, isKey }: ColumnFacts, index: number): Facts {
  const [type = '', size, scale] = wire.name.match(/\w+/g) ?? [];
  const digits = { tinyint: 3, smallint: 5, int: 10, bigint: 19, float: 12, double: 22, decimal: size }[type];
  const isText = wire.charset === COLLATION.id;
  return {
    COLUMN_NAME: name,
    ORDINAL_POSITION: BigInt(index + 1),
    IS_NULLABLE: 'YES',
    DATA_TYPE: type,
    ...((isText || type === 'blob') && {
      CHARACTER_MAXIMUM_LENGTH: BigInt(size ?? wire.length),
      CHARACTER_OCTET_LENGTH: BigInt(wire.length),
    }),
    ...(digits && {
      NUMERIC_PRECISION: BigInt(digits),
      NUMERIC_SCALE: /float|double/.test(type) ? null : BigInt(scale ?? 0),
    }),
    ...(type === 'datetime' && { DATETIME_PRECISION: BigInt(wire.scale) }),
    ...(isText && { CHARACTER_SET_NAME: COLLATION.charset, COLLATION_NAME: COLLATION.name }),
    COLUMN_TYPE: wire.name,
    COLUMN_KEY: isKey ? 'PRI' : '',
    EXTRA: role,
    PRIVILEGES: 'select',
    COLUMN_COMMENT: comment,
    GENERATION_EXPRESSION: '',
  };
}

/** The grain is the primary key. */
export function keyFacts({ name: table, columns }: TableFacts): Facts[] {
  const index = {
    NON_UNIQUE: 0n,
    INDEX_NAME: 'PRIMARY',
    COLLATION: 'A',
    NULLABLE: 'YES',
    INDEX_TYPE: 'BTREE',
    COMMENT: '',
    INDEX_COMMENT: '',
    IS_VISIBLE: 'YES',
  };
  return columns
    .filter(({ isKey }) => isKey)
    .map(({ name }, place) => ({
      ...index,
      TABLE_NAME: table,
      COLUMN_NAME: name,
      SEQ_IN_INDEX: BigInt(place + 1),
      ORDINAL_POSITION: BigInt(place + 1),
    }));
}

const TABLE = 'TABLE_CATALOG TABLE_SCHEMA TABLE_NAME';
const CONSTRAINT = 'CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME';
const TYPE = `DATA_TYPE CHARACTER_MAXIMUM_LENGTH# CHARACTER_OCTET_LENGTH# NUMERIC_PRECISION# NUMERIC_SCALE#
  DATETIME_PRECISION# CHARACTER_SET_NAME COLLATION_NAME`;

/** Those that drivers and BI tools read. Most have nothing to list. */
const VIEWS: Readonly<Record<string, View>> = {
  CHARACTER_SETS: {
    columns: 'CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN#',
    rows: () => CHARACTER_SETS,
  },
  CHECK_CONSTRAINTS: { columns: `${CONSTRAINT} CHECK_CLAUSE` },
  COLLATIONS: {
    columns: 'COLLATION_NAME CHARACTER_SET_NAME ID# IS_DEFAULT IS_COMPILED SORTLEN# PAD_ATTRIBUTE',
    rows: () => COLLATIONS,
  },
  COLUMNS: {
    columns: `${TABLE} COLUMN_NAME ORDINAL_POSITION# COLUMN_DEFAULT IS_NULLABLE ${TYPE} COLUMN_TYPE COLUMN_KEY EXTRA
      PRIVILEGES COLUMN_COMMENT GENERATION_EXPRESSION SRS_ID#`,
    rows: eachTable(({ columns }) => columns.map(columnFacts)),
  },
  COLUMN_PRIVILEGES: { columns: `GRANTEE ${TABLE} COLUMN_NAME PRIVILEGE_TYPE IS_GRANTABLE` },
  ENGINES: { columns: 'ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS' },
  EVENTS: {
    columns: 'EVENT_CATALOG EVENT_SCHEMA EVENT_NAME DEFINER EVENT_DEFINITION EVENT_TYPE STATUS EVENT_COMMENT',
  },
  KEYWORDS: { columns: 'WORD RESERVED#', rows: () => [...RESERVED].map((WORD) => ({ WORD, RESERVED: 1n })) },
  KEY_COLUMN_USAGE: {
    columns: `${CONSTRAINT} ${TABLE} COLUMN_NAME ORDINAL_POSITION# POSITION_IN_UNIQUE_CONSTRAINT#
      REFERENCED_TABLE_SCHEMA REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME`,
    rows: eachTable((table, catalog) => keyFacts(table).map((key) => ({ ...key, ...ofKey(catalog) }))),
  },
  PARAMETERS: {
    columns: `SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME ORDINAL_POSITION# PARAMETER_MODE PARAMETER_NAME ${TYPE}
      DTD_IDENTIFIER ROUTINE_TYPE`,
  },
  PARTITIONS: {
    columns: `${TABLE} PARTITION_NAME SUBPARTITION_NAME PARTITION_ORDINAL_POSITION# SUBPARTITION_ORDINAL_POSITION#
      PARTITION_METHOD PARTITION_EXPRESSION PARTITION_DESCRIPTION TABLE_ROWS#`,
  },
  REFERENTIAL_CONSTRAINTS: {
    columns: `${CONSTRAINT} UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME MATCH_OPTION
      UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME`,
  },
  ROUTINES: {
    columns: `SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE ${TYPE} DTD_IDENTIFIER ROUTINE_BODY
      ROUTINE_DEFINITION IS_DETERMINISTIC SQL_DATA_ACCESS SECURITY_TYPE CREATED@ LAST_ALTERED@ ROUTINE_COMMENT DEFINER`,
  },
  SCHEMATA: {
    columns:
      'CATALOG_NAME SCHEMA_NAME DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME SQL_PATH DEFAULT_ENCRYPTION',
    rows: ({ database }) => [
      {
        CATALOG_NAME: 'def',
        SCHEMA_NAME: database,
        DEFAULT_CHARACTER_SET_NAME: COLLATION.charset,
        DEFAULT_COLLATION_NAME: COLLATION.name,
        DEFAULT_ENCRYPTION: 'NO',
      },
    ],
  },
  SCHEMA_PRIVILEGES: {
    columns: 'GRANTEE TABLE_CATALOG TABLE_SCHEMA PRIVILEGE_TYPE IS_GRANTABLE',
    rows: ({ database, user }) => [
      {
        GRANTEE: `'${user}'@'%'`,
        TABLE_CATALOG: 'def',
        TABLE_SCHEMA: database,
        PRIVILEGE_TYPE: 'SELECT',
        IS_GRANTABLE: 'NO',
      },
    ],
  },
  STATISTICS: {
    columns: `${TABLE} NON_UNIQUE# INDEX_SCHEMA INDEX_NAME SEQ_IN_INDEX# COLUMN_NAME COLLATION CARDINALITY# SUB_PART#
      PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION`,
    rows: eachTable((table, { database }) =>
      keyFacts(table).map((key) => ({ ...key, INDEX_SCHEMA: database })),
    ),
  },
  TABLES: {
    columns: `${TABLE} TABLE_TYPE ENGINE VERSION# ROW_FORMAT TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH# MAX_DATA_LENGTH#
      INDEX_LENGTH# DATA_FREE# AUTO_INCREMENT# CREATE_TIME@ UPDATE_TIME@ CHECK_TIME@ TABLE_COLLATION CHECKSUM#
      CREATE_OPTIONS TABLE_COMMENT`,
    rows: eachTable((table) => [tableFacts(table)]),
  },
  TABLE_CONSTRAINTS: {
    columns: `${CONSTRAINT} TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED`,
    rows: eachTable((table, catalog) =>
      keyFacts(table)
        .slice(0, 1)
        .map(() => ({ ...ofKey(catalog), CONSTRAINT_TYPE: 'PRIMARY KEY', ENFORCED: 'YES' })),
    ),
  },
  TABLE_PRIVILEGES: { columns: `GRANTEE ${TABLE} PRIVILEGE_TYPE IS_GRANTABLE` },
  TRIGGERS: {
    columns: `TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG EVENT_OBJECT_SCHEMA
      EVENT_OBJECT_TABLE ACTION_STATEMENT ACTION_TIMING`,
  },
  VIEWS: { columns: `${TABLE} VIEW_DEFINITION CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE` },
};

export const VIEW_NAMES: readonly string[] = Object.keys(VIEWS);

export function informationSchema(name: string, catalog: Catalog): Listing {
  const { columns: written, rows } = VIEWS[name.toUpperCase()] ?? refuseView(name);
  const columns = written.split(/\s+/).map((each) => ({
    name: each.replace(/[#@]/, ''),
    type: each.endsWith('#') ? 'bigint' : each.endsWith('@') ? 'timestamp(0)' : 'varchar',
  }));
  const database = catalog.database === INFORMATION_SCHEMA ? DATABASE : catalog.database;
  return {
    columns,
    rows: (rows?.({ ...catalog, database }) ?? []).map((row) =>
      columns.map((column) => row[column.name] ?? null),
    ),
  };
}

function refuseView(name: string): never {
  const fix = `${didYouMean(name.toUpperCase(), VIEW_NAMES)}SHOW TABLES FROM ${INFORMATION_SCHEMA} lists them.`;
  throw new SqlError('unknown-table', `There is no table ${INFORMATION_SCHEMA}.${name}.`, fix);
}
