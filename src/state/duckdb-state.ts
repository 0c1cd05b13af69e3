import { existsSync } from 'node:fs';
import type { DuckDBConnection } from '@duckdb/node-api';
import { UserError } from '../errors.ts';
import type { QualityResult } from '../quality/result.ts';
import { DuckDbFile } from './duckdb-file.ts';
import { MIGRATIONS } from './migrations.ts';
import { COLLECTIONS, type Migration, type State, type StateChange, type StateStore } from './state-store.ts';

/** How many results of each check are kept, for rules that compare with earlier runs. */
const QUALITY_HISTORY = 60;

/** Rows travel as one JSON parameter: an array of arrays of text. */
const PARAMETER_ROWS = `(SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS cells)`;

export function duckDbState(path: string): StateStore {
  const file = new DuckDbFile(path);
  const select = async (query: string, values: string[] = []): Promise<string[][]> => {
    if (!existsSync(path)) return [];
    return file.transaction(async (db) => {
      await migrate(db, path);
      return (await db.runAndReadAll(query, values)).getRows() as string[][];
    });
  };
  return {
    migrate: () => file.transaction((db) => migrate(db, path)),
    read: async () => toState(await select('SELECT collection, key, body FROM ldk.records')),
    write: (changes) => file.transaction((db) => writeRecords(db, changes)),
    recordQuality: (environment, results) =>
      file.transaction((db) => appendQuality(db, environment, results)),
    async qualityHistory(environment) {
      const query = 'SELECT body FROM ldk.quality WHERE environment = $1 ORDER BY position';
      return (await select(query, [environment])).map(([body = '']) => JSON.parse(body) as QualityResult);
    },
    async erase() {
      if (existsSync(path)) await file.transaction((db) => db.run('DROP SCHEMA IF EXISTS ldk CASCADE'));
    },
    close: () => file.close(),
  };
}

export async function eraseState(path: string): Promise<void> {
  const store = duckDbState(path);
  await store.erase().finally(() => store.close());
}

async function migrate(db: DuckDBConnection, path: string): Promise<Migration> {
  const from = await formatVersion(db);
  const to = MIGRATIONS.length;
  if (from > to) {
    throw new UserError(`A newer ldk wrote this state (format ${from}; this ldk reads up to ${to}).`, {
      place: { file: path },
      fix: 'Upgrade ldk.',
    });
  }
  for (const statement of MIGRATIONS.slice(from).flat()) await db.run(statement);
  if (from < to) await db.run('INSERT INTO ldk.migrations VALUES ($1)', [to]);
  return { from, to };
}

async function formatVersion(db: DuckDBConnection): Promise<number> {
  const found = await db.runAndReadAll(
    `SELECT 1 FROM duckdb_tables() WHERE database_name = 'state' AND schema_name = 'ldk' AND table_name = 'migrations'`,
  );
  if (found.currentRowCount === 0) return 0;
  return Number((await db.runAndReadAll('SELECT max(version) FROM ldk.migrations')).value(0, 0));
}

function toState(rows: readonly string[][]): State {
  const maps = new Map<string, Map<string, unknown>>(COLLECTIONS.map((name) => [name, new Map()]));
  for (const [collection = '', key = '', body = ''] of rows) maps.get(collection)?.set(key, JSON.parse(body));
  return Object.fromEntries(maps) as unknown as State;
}

async function writeRecords(db: DuckDBConnection, changes: readonly StateChange[]): Promise<void> {
  const lastForEachKey = new Map(changes.map((change) => [`${change.collection}/${change.key}`, change]));
  const rows = JSON.stringify(
    [...lastForEachKey.values()].map(({ collection, key, record }) => [
      collection,
      key,
      JSON.stringify(record),
    ]),
  );
  await db.run(
    `DELETE FROM ldk.records USING ${PARAMETER_ROWS} WHERE collection = cells[1] AND key = cells[2]`,
    { rows },
  );
  await db.run(
    `INSERT INTO ldk.records SELECT cells[1], cells[2], cells[3] FROM ${PARAMETER_ROWS} WHERE cells[3] IS NOT NULL`,
    { rows },
  );
}

async function appendQuality(
  db: DuckDBConnection,
  environment: string,
  results: readonly QualityResult[],
): Promise<void> {
  const rows = JSON.stringify(
    results.map((result, index) => [
      JSON.stringify([result.kind, result.model, result.name]),
      String(index + 1),
      JSON.stringify(result),
    ]),
  );
  await db.run(
    `INSERT INTO ldk.quality
     SELECT $environment, cells[1], cells[2]::BIGINT + (SELECT coalesce(max(position), 0) FROM ldk.quality), cells[3]
     FROM ${PARAMETER_ROWS}`,
    { environment, rows },
  );
  await db.run(
    `DELETE FROM ldk.quality WHERE position IN (
       SELECT position FROM ldk.quality
       QUALIFY row_number() OVER (PARTITION BY environment, subject ORDER BY position DESC) > ${QUALITY_HISTORY})`,
  );
}
