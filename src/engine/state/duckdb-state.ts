import { existsSync } from 'node:fs';
import { LOCAL_SCHEMA } from '../../project/config/state-location.ts';
import { DuckDbFile } from './duckdb-file.ts';
import { sqlState } from './sql-state.ts';
import type { StateStore } from './state-store.ts';

export const PARAMETER_ROWS = `(SELECT unnest(from_json($1, '[["VARCHAR"]]')) AS cells)`;

export function duckDbState(path: string, schema: string = LOCAL_SCHEMA): StateStore {
  const file = new DuckDbFile(path);
  return sqlState({
    schema,
    place: { file: path },
    parameterRows: PARAMETER_ROWS,
    listTables: `SELECT table_name FROM duckdb_schemas() LEFT JOIN duckdb_tables() USING (database_name, schema_name)
      WHERE database_name = 'state' AND schema_name = $1`,
    // DELETE would leave the rows' bytes in the file.
    deleteAll: (table) => `CREATE OR REPLACE TABLE ${table} AS FROM ${table} LIMIT 0`,
    exists: () => existsSync(path),
    transaction: (work) =>
      file.transaction((db) =>
        work(async (statement, values) => (await db.runAndReadAll(statement, values)).getRows()),
      ),
    close: () => file.close(),
  });
}

/** Drops the local cluster's state. A gateway's that is in the same file stays. */
export async function eraseState(path: string): Promise<void> {
  const store = duckDbState(path);
  await store.erase().finally(() => store.close());
}
