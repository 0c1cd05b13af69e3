import type { Result } from '../../core/trino/trino.ts';
import { EMPTY_LAYER, type SemanticLayer } from '../../semantic/layer.ts';
import { lacks } from '../../semantic/sql/errors.ts';
import type { Scalar } from '../../semantic/sql/plan/planner.ts';
import { findTable } from '../../semantic/sql/plan/scope.ts';
import type { Cursor } from '../../semantic/sql/read/cursor.ts';
import { readExpression } from '../../semantic/sql/read/parser.ts';
import {
  checkDatabase,
  DATABASE,
  INFORMATION_SCHEMA,
  readTableName,
} from '../../semantic/sql/read/select.ts';
import type { TableName } from '../../semantic/sql/read/tree.ts';
import type { SqlAnswer } from '../../semantic/sql/statement.ts';
import { evaluate, isLike } from './evaluate.ts';
import {
  CHARACTER_SETS,
  COLLATIONS,
  columnFacts,
  type Facts,
  informationSchema,
  keyFacts,
  tableFacts,
  VIEW_NAMES,
} from './information-schema.ts';
import {
  backTicked,
  createTable,
  describeColumn,
  describeTable,
  describeTables,
  type TableFacts,
} from './tables.ts';
import { allVariables, type Settings } from './variables.ts';

export interface Shown {
  readonly user: string;
  readonly database: string;
  readonly settings: Settings;
  readonly last?: Pick<SqlAnswer, 'warnings' | 'rollups'> | undefined;
  layer(): Promise<SemanticLayer>;
}

interface Listing {
  readonly names: readonly string[];
  readonly rows: readonly (readonly Scalar[])[];
}

/** MySQL's code for a fault that has none of its own. */
const OTHER_FAULT = '1105';

// Each heading, and after `=` the column of information_schema that it shows, if that has another name.
// A `+` is a space.
const COLUMNS = 'Field=COLUMN_NAME Type=COLUMN_TYPE Null=IS_NULLABLE Key=COLUMN_KEY Default Extra';
const FULL_COLUMNS = `${COLUMNS.replace('Null', 'Collation=COLLATION_NAME Null')} Privileges Comment=COLUMN_COMMENT`;
const KEYS = `Table=TABLE_NAME Non_unique Key_name=INDEX_NAME Seq_in_index Column_name Collation Cardinality Sub_part
  Packed Null=NULLABLE Index_type Comment`;
const TABLE_STATUS = `Name=TABLE_NAME Engine Version Row_format Rows Avg_row_length Data_length Max_data_length
  Index_length Data_free Auto_increment Create_time Update_time Check_time Collation=TABLE_COLLATION Checksum
  Create_options Comment=TABLE_COMMENT`;
const CHARSETS = 'Charset=CHARACTER_SET_NAME Description Default+collation=DEFAULT_COLLATE_NAME Maxlen';
const COLLATION =
  'Collation=COLLATION_NAME Charset=CHARACTER_SET_NAME Id Default=IS_DEFAULT Compiled=IS_COMPILED Sortlen';
const ROUTINES = 'Db Name Type Definer Modified Created Security_type Comment';

/** Tools ask for these while they browse. There is nothing to list, but they expect the columns. */
const ALWAYS_EMPTY: ReadonlyMap<string, string> = new Map([
  ['STATUS', 'Variable_name Value'],
  ['ENGINES', 'Engine Support Comment Transactions XA Savepoints'],
  ['PLUGINS', 'Name Status Type Library License'],
  ['TRIGGERS', 'Trigger Event Table Statement Timing Created'],
  ['EVENTS', 'Db Name Definer Type Status'],
  ['ERRORS', 'Level Code Message'],
  ['FUNCTION', ROUTINES],
  ['PROCEDURE', ROUTINES],
]);

/** Reads what follows SHOW, and answers it. */
export async function show(cursor: Cursor, shown: Shown): Promise<Result> {
  const listing = await readListing(cursor, shown);
  const rows = readNarrowing(cursor, listing);
  cursor.expectEnd();
  return asResult({ ...listing, rows });
}

/** Reads what follows DESCRIBE, and answers it. */
export async function describe(cursor: Cursor, shown: Shown): Promise<Result> {
  const table = readTableName(cursor);
  cursor.expectEnd();
  return asResult(listOf(COLUMNS, (await tableNamed(table, shown)).columns.map(columnFacts)));
}

async function readListing(cursor: Cursor, shown: Shown): Promise<Listing> {
  const { database, settings, last, user } = shown;
  const full = cursor.accept('FULL');
  const global = cursor.acceptAny('SESSION', 'GLOBAL') === 'GLOBAL';
  const readDatabase = (): string | undefined =>
    cursor.acceptAny('FROM', 'IN') && checkDatabase(cursor.takeName().join('.'));
  const readTable = (): Promise<TableFacts> => {
    if (!cursor.accept('IN')) cursor.expect('FROM');
    const table = readTableName(cursor);
    return tableNamed({ ...table, database: readDatabase() ?? table.database }, shown);
  };
  const own = database === INFORMATION_SCHEMA ? DATABASE : database;
  if (cursor.acceptAny('DATABASES', 'SCHEMAS'))
    return { names: ['Database'], rows: [...new Set([DATABASE, own])].map((name) => [name]) };
  if (cursor.accept('TABLES')) {
    const listed = readDatabase() ?? database;
    const type = full ? [listed === INFORMATION_SCHEMA ? 'SYSTEM VIEW' : 'BASE TABLE'] : [];
    const rows = (await tablesIn(listed, shown)).map(({ name }) => [name, ...type]);
    return { names: [`Tables_in_${listed}`, ...(full ? ['Table_type'] : [])], rows };
  }
  if (cursor.accept('TABLE', 'STATUS'))
    return listOf(TABLE_STATUS, (await tablesIn(readDatabase() ?? database, shown)).map(tableFacts));
  if (cursor.acceptAny('COLUMNS', 'FIELDS'))
    return listOf(full ? FULL_COLUMNS : COLUMNS, (await readTable()).columns.map(columnFacts));
  if (cursor.acceptAny('INDEX', 'INDEXES', 'KEYS')) return listOf(KEYS, keyFacts(await readTable()));
  if (cursor.accept('CREATE', 'TABLE')) {
    const table = await tableNamed(readTableName(cursor), shown);
    return { names: ['Table', 'Create Table'], rows: [[table.name, createTable(table)]] };
  }
  if (cursor.accept('VARIABLES')) {
    const rows = allVariables(global ? new Map() : settings).map(([name, value]) => [name, value ?? '']);
    return { names: ['Variable_name', 'Value'], rows };
  }
  if (cursor.accept('WARNINGS')) {
    const { warnings = [], rollups = [] } = last ?? {};
    const notes = rollups.map((name) => ['Note', OTHER_FAULT, `Read from the rollup ${name}.`]);
    return {
      names: ['Level', 'Code', 'Message'],
      rows: [...warnings.map((text) => ['Warning', OTHER_FAULT, text]), ...notes],
    };
  }
  if (cursor.accept('COLLATION')) return listOf(COLLATION, COLLATIONS);
  if (cursor.accept('CHARSET') || cursor.accept('CHARACTER', 'SET')) return listOf(CHARSETS, CHARACTER_SETS);
  if (cursor.accept('GRANTS')) {
    // Every user has the same right.
    if (cursor.accept('FOR')) while (cursor.peek() && !cursor.sees(';')) cursor.take('a user');
    const grant = (right: string): string[] => [`GRANT ${right} TO ${backTicked(user)}@\`%\``];
    return {
      names: [`Grants for ${user}@%`],
      rows: [grant('USAGE ON *.*'), grant(`SELECT ON ${backTicked(own)}.*`)],
    };
  }
  const { key } = cursor.take('what to show');
  const headings = ALWAYS_EMPTY.get(key);
  if (!headings)
    throw lacks(`SHOW ${key}`, `Use SHOW TABLES, SHOW COLUMNS, SHOW VARIABLES or ${INFORMATION_SCHEMA}.`);
  cursor.accept('STATUS');
  readDatabase();
  return listOf(headings, []);
}

async function tablesIn(database: string, shown: Shown): Promise<TableFacts[]> {
  return database === INFORMATION_SCHEMA
    ? VIEW_NAMES.map((name) => describeView(name, shown))
    : describeTables(await shown.layer());
}

async function tableNamed({ database, name }: TableName, shown: Shown): Promise<TableFacts> {
  if ((database ?? shown.database) === INFORMATION_SCHEMA) return describeView(name, shown);
  return describeTable(findTable(await shown.layer(), name));
}

function describeView(name: string, shown: Shown): TableFacts {
  const { columns } = informationSchema(name, { ...shown, layer: EMPTY_LAYER });
  return { name, comment: '', columns: columns.map(describeColumn) };
}

function listOf(headings: string, facts: readonly Facts[]): Listing {
  const columns = headings.split(/\s+/).map((heading) => heading.split('='));
  return {
    names: columns.map(([name = '']) => name.replace('+', ' ')),
    rows: facts.map((row) => columns.map(([name = '', fact = name.toUpperCase()]) => row[fact] ?? null)),
  };
}

function readNarrowing(cursor: Cursor, { names, rows }: Listing): Listing['rows'] {
  if (cursor.accept('LIKE')) {
    const pattern = cursor.take(
      'a pattern in quotes',
      ({ kind }) => kind === 'string' || kind === 'double-quoted',
    );
    return rows.filter(([name]) => isLike(String(name), pattern.value));
  }
  if (!cursor.accept('WHERE')) return rows;
  const condition = readExpression(cursor);
  const keys = names.map((name) => name.toLowerCase());
  return rows.filter(
    (row) =>
      evaluate(condition, (name) =>
        name.kind === 'name' ? row[keys.indexOf(name.parts.join('.').toLowerCase())] : undefined,
      ) === 1n,
  );
}

function asResult({ names, rows }: Listing): Result {
  return {
    columns: names.map((name) => ({ name, type: 'varchar' })),
    rows: rows.map((row) => row.map((cell) => cell?.toString() ?? null)),
  };
}
