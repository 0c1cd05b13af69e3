import type { Result } from '../../core/trino/trino.ts';
import type { SemanticLayer } from '../../semantic/layer.ts';
import type { Cursor } from '../../semantic/sql/cursor.ts';
import { lacks } from '../../semantic/sql/errors.ts';
import { readExpression } from '../../semantic/sql/expression.ts';
import { findTable } from '../../semantic/sql/scope.ts';
import { checkDatabase, DATABASE, readTableName } from '../../semantic/sql/select.ts';
import { COLLATION } from './column-types.ts';
import { evaluate, isLike } from './evaluate.ts';
import { type Listing, listColumns, listDefinition, listKeys, listTables } from './tables.ts';
import { allVariables, type Settings } from './variables.ts';

export interface Shown {
  readonly database: string;
  readonly settings: Settings;
  readonly warnings?: readonly string[];
  layer(): Promise<SemanticLayer>;
}

/** MySQL's code for a fault that has none of its own. */
const OTHER_FAULT = '1105';

/** Tools ask for these while they browse. There is nothing to list, but they expect the columns. */
const ALWAYS_EMPTY: ReadonlyMap<string, string> = new Map([
  ['STATUS', 'Variable_name Value'],
  ['ENGINES', 'Engine Support Comment Transactions XA Savepoints'],
  ['PLUGINS', 'Name Status Type Library License'],
  ['TRIGGERS', 'Trigger Event Table Statement Timing Created'],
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
  return asResult(listColumns(findTable(await shown.layer(), table), false));
}

async function readListing(
  cursor: Cursor,
  { database, settings, warnings = [], layer }: Shown,
): Promise<Listing> {
  const full = cursor.accept('FULL');
  const global = cursor.acceptAny('SESSION', 'GLOBAL') === 'GLOBAL';
  const readDatabase = (): string =>
    cursor.acceptAny('FROM', 'IN') ? checkDatabase(cursor.takeName().join('.')) : database;
  const readTable = (): string => {
    if (!cursor.accept('IN')) cursor.expect('FROM');
    const table = readTableName(cursor);
    readDatabase();
    return table;
  };
  if (cursor.acceptAny('DATABASES', 'SCHEMAS'))
    return { names: ['Database'], rows: [...new Set([DATABASE, database])].map((name) => [name]) };
  if (cursor.accept('TABLES')) return listTables(await layer(), readDatabase(), full);
  if (cursor.acceptAny('COLUMNS', 'FIELDS')) return listColumns(findTable(await layer(), readTable()), full);
  if (cursor.accept('VARIABLES')) {
    const rows = allVariables(global ? new Map() : settings).map(([name, value]) => [
      name,
      String(value ?? ''),
    ]);
    return { names: ['Variable_name', 'Value'], rows };
  }
  if (cursor.accept('WARNINGS'))
    return {
      names: ['Level', 'Code', 'Message'],
      rows: warnings.map((text) => ['Warning', OTHER_FAULT, text]),
    };
  if (cursor.accept('COLLATION')) {
    const names = ['Collation', 'Charset', 'Id', 'Default', 'Compiled', 'Sortlen'];
    return { names, rows: [[COLLATION.name, COLLATION.charset, String(COLLATION.id), 'Yes', 'Yes', '1']] };
  }
  if (cursor.acceptAny('INDEX', 'INDEXES', 'KEYS')) return listKeys(findTable(await layer(), readTable()));
  if (cursor.accept('CREATE', 'TABLE'))
    return listDefinition(findTable(await layer(), readTableName(cursor)));
  const { key } = cursor.take('what to show');
  const names = ALWAYS_EMPTY.get(key)?.split(' ');
  if (!names) throw lacks(`SHOW ${key}`, 'Use SHOW TABLES, SHOW COLUMNS, SHOW DATABASES or SHOW VARIABLES.');
  readDatabase();
  return { names, rows: [] };
}

function readNarrowing(cursor: Cursor, { names, rows }: Listing): Listing['rows'] {
  if (cursor.accept('LIKE')) {
    const pattern = cursor.take(
      'a pattern in quotes',
      ({ kind }) => kind === 'string' || kind === 'double-quoted',
    );
    return rows.filter(([name]) => isLike(name ?? '', pattern.value));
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
  return { columns: names.map((name) => ({ name, type: 'varchar' })), rows };
}
