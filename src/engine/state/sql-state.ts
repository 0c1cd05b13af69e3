import { type Place, UserError } from '../../core/errors.ts';
import { KEPT_RESULTS, type QualityResult } from '../quality/result.ts';
import { DamagedStateError } from './damaged-state.ts';
import { MIGRATIONS } from './migrations.ts';
import { COLLECTIONS, type Migration, type State, type StateChange, type StateStore } from './state-store.ts';

/** Runs one statement, whose parameters are `$1` and so on. */
export type Run = (statement: string, values?: string[]) => Promise<unknown[][]>;

/** All that differs between the databases that can hold state. */
interface StateDatabase {
  /** A name that needs no quotes. */
  readonly schema: string;
  readonly place: Place;
  /** A relation over `$1`, a JSON array of arrays of text, with each inner array in its column `cells`. */
  readonly parameterRows: string;
  /** A query for the tables in the schema `$1`: a row with NULL if it has none, and no row if it does not exist. */
  readonly listTables: string;
  /** A statement that deletes all of a table's rows. */
  deleteAll(table: string): string;
  /** False where opening it would create it. */
  exists(): boolean;
  transaction<T>(work: (run: Run) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function sqlState(database: StateDatabase): StateStore {
  const { schema, transaction, place } = database;
  const select = async (query: string, values: string[] = []): Promise<string[][]> => {
    if (!database.exists()) return [];
    return transaction(async (run) => {
      const { to } = await migrate(run, database, 'if present');
      return to === 0 ? [] : ((await run(query, values)) as string[][]);
    });
  };
  return {
    migrate: () => transaction((run) => migrate(run, database, 'always')),
    read: async () => toState(await select(`SELECT collection, key, body FROM ${schema}.records`), place),
    write: (changes) => transaction((run) => writeRecords(run, database, changes)),
    recordQuality: (environment, results) =>
      transaction((run) => appendQuality(run, database, environment, results)),
    async qualityHistory(environment) {
      const query = `SELECT body FROM ${schema}.quality
        WHERE environment = $1 OR body LIKE '%"basis":{%' ORDER BY position`;
      return (await select(query, [environment])).map(
        ([body = '']) => parseRecord(body, place) as QualityResult,
      );
    },
    rewrite: (record, result) => transaction((run) => rewrite(run, database, record, result)),
    async erase() {
      if (database.exists()) await transaction((run) => run(`DROP SCHEMA IF EXISTS ${schema} CASCADE`));
    },
    close: () => database.close(),
  };
}

async function migrate(
  run: Run,
  { schema, listTables, place }: StateDatabase,
  when: 'always' | 'if present',
): Promise<Migration> {
  const tables = (await run(listTables, [schema])).flat();
  const from = tables.includes('migrations')
    ? Number((await run(`SELECT max(version) FROM ${schema}.migrations`))[0]?.[0])
    : 0;
  const lost = ['records', 'quality'].find((table) => tables.includes(table) !== from > 0);
  if (lost && from <= MIGRATIONS.length)
    throw new DamagedStateError(`The table ${schema}.${from > 0 ? lost : 'migrations'} is lost.`, place);
  if (from === 0 && when === 'if present') return { from, to: from };
  const to = MIGRATIONS.length;
  if (from > to) {
    throw new UserError(`A newer ldk wrote this state (format ${from}; this ldk reads up to ${to}).`, {
      code: 'newer-format',
      place,
      fix: 'Upgrade ldk.',
    });
  }
  // IF NOT EXISTS would need the right to create schemas even where an administrator has made this one.
  if (tables.length === 0) await run(`CREATE SCHEMA ${schema}`);
  for (const statement of MIGRATIONS.slice(from).flatMap((step) => step(schema))) await run(statement);
  if (from < to) await run(`INSERT INTO ${schema}.migrations VALUES (${to})`);
  return { from, to };
}

function toState(rows: readonly string[][], place: Place): State {
  const maps = new Map<string, Map<string, unknown>>(COLLECTIONS.map((name) => [name, new Map()]));
  for (const [collection = '', key = '', body = ''] of rows)
    maps.get(collection)?.set(key, parseRecord(body, place));
  const state = Object.fromEntries(maps) as unknown as State;
  for (const { release, previous } of state.environments.values()) {
    const deployed = [release, previous].flatMap((each) => Object.entries(each ?? {}));
    const [lost] = deployed.find(([, { definition }]) => !state.definitions.has(definition)) ?? [];
    if (lost) throw new DamagedStateError(`The definition of ${lost} is lost.`, place);
  }
  return state;
}

function parseRecord(body: string, place: Place): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new DamagedStateError('A record is not JSON.', place);
  }
}

async function writeRecords(
  run: Run,
  { schema, parameterRows }: StateDatabase,
  changes: readonly StateChange[],
): Promise<void> {
  const lastForEachKey = new Map(changes.map((change) => [`${change.collection}/${change.key}`, change]));
  const rows = JSON.stringify(
    [...lastForEachKey.values()].map(({ collection, key, record }) => [
      collection,
      key,
      JSON.stringify(record),
    ]),
  );
  await run(
    `DELETE FROM ${schema}.records USING ${parameterRows} WHERE collection = cells[1] AND key = cells[2]`,
    [rows],
  );
  await run(
    `INSERT INTO ${schema}.records SELECT cells[1], cells[2], cells[3] FROM ${parameterRows} WHERE cells[3] IS NOT NULL`,
    [rows],
  );
}

async function rewrite(
  run: Run,
  database: StateDatabase,
  record: (change: StateChange) => StateChange,
  result: (result: QualityResult) => QualityResult,
): Promise<void> {
  const { schema, parameterRows, place } = database;
  const take = async (table: string, cells: string): Promise<string[][]> => {
    const rows = await run(`SELECT ${cells} FROM ${schema}.${table}`);
    await run(database.deleteAll(`${schema}.${table}`));
    return rows as string[][];
  };
  const records = (await take('records', 'collection, key, body')).map(([collection, key, body = '']) =>
    record({ collection, key, record: parseRecord(body, place) } as StateChange),
  );
  await writeRecords(run, database, records);
  const results = (await take('quality', 'body, environment, subject, position::TEXT')).map(
    ([body = '', ...rest]) => [...rest, JSON.stringify(result(parseRecord(body, place) as QualityResult))],
  );
  await run(
    `INSERT INTO ${schema}.quality SELECT cells[1], cells[2], cells[3]::BIGINT, cells[4] FROM ${parameterRows}`,
    [JSON.stringify(results)],
  );
}

async function appendQuality(
  run: Run,
  { schema, parameterRows }: StateDatabase,
  environment: string,
  results: readonly QualityResult[],
): Promise<void> {
  const rows = results.map((result, index) => [
    environment,
    JSON.stringify([result.kind, result.model, result.name]),
    String(index + 1),
    JSON.stringify(result),
  ]);
  await run(
    `INSERT INTO ${schema}.quality
     SELECT cells[1], cells[2], cells[3]::BIGINT + (SELECT coalesce(max(position), 0) FROM ${schema}.quality), cells[4]
     FROM ${parameterRows}`,
    [JSON.stringify(rows)],
  );
  await run(
    `DELETE FROM ${schema}.quality WHERE position IN (
       SELECT position FROM (
         SELECT position, row_number() OVER (PARTITION BY environment, subject ORDER BY position DESC) AS age
         FROM ${schema}.quality) AS aged
       WHERE age > ${KEPT_RESULTS})`,
  );
}
