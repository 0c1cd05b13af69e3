import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import type { DuckDBConnection } from '@duckdb/node-api';
import type { Progress } from '../../core/progress.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { LOCAL_SCHEMA } from '../../project/config/state-location.ts';
import { DamagedStateError } from './damaged-state.ts';
import { DuckDbFile } from './duckdb-file.ts';
import { PARAMETER_ROWS } from './duckdb-state.ts';
import { MIGRATIONS } from './migrations.ts';

/** Every row of every table in ldk's own schema, as text. It knows nothing of what they mean. */
export type StateDump = Readonly<Record<string, readonly (readonly (string | null)[])[]>>;

export async function dumpState(path: string): Promise<StateDump> {
  if (!existsSync(path)) return {};
  return inTransaction(path, async (db) => {
    const tables = await db.runAndReadAll(
      "SELECT table_name FROM duckdb_tables() WHERE database_name = 'state' AND schema_name = $1",
      [LOCAL_SCHEMA],
    );
    const dump: Record<string, (string | null)[][]> = {};
    for (const name of tables.getRows().flat().map(String)) {
      const rows = await db.runAndReadAll(
        `SELECT COLUMNS(*)::VARCHAR FROM ${LOCAL_SCHEMA}.${quoteIdentifier(name)}`,
      );
      dump[name] = rows.getRows() as (string | null)[][];
    }
    return dump;
  });
}

/** Makes room for new state. The file is kept, since it may hold more than ldk's schema. */
export async function moveAsideIfUnreadable(path: string, progress: Progress): Promise<void> {
  try {
    await dumpState(path);
  } catch (error) {
    if (!(error instanceof DamagedStateError)) throw error;
    const kept = `${path}.damaged-${Date.now()}`;
    for (const suffix of ['', '.wal'])
      if (existsSync(path + suffix)) await rename(path + suffix, kept + suffix);
    progress.warn(`The state file is damaged, and has been moved to ${kept}.`);
  }
}

/** Replaces ldk's schema, all or nothing. An older format stays as it was, for the next reader to migrate. */
export function loadState(path: string, dump: StateDump): Promise<void> {
  return inTransaction(path, async (db) => {
    await db.run(`DROP SCHEMA IF EXISTS ${LOCAL_SCHEMA} CASCADE`);
    const steps = MIGRATIONS.slice(0, formatOf(dump));
    for (const statement of [`CREATE SCHEMA ${LOCAL_SCHEMA}`, ...steps.flatMap((step) => step(LOCAL_SCHEMA))])
      await db.run(statement);
    for (const [name, rows] of Object.entries(dump)) {
      const cells = rows[0]?.map((_, index) => `cells[${index + 1}]`);
      if (!cells) continue;
      await db.run(
        `INSERT INTO ${LOCAL_SCHEMA}.${quoteIdentifier(name)}
         SELECT ${cells.join(', ')} FROM ${PARAMETER_ROWS}`,
        [JSON.stringify(rows)],
      );
    }
  });
}

/** How many migrations the state had been through. */
export function formatOf({ migrations = [] }: StateDump): number {
  return Math.max(0, ...migrations.map(([version]) => Number(version)));
}

function inTransaction<T>(path: string, work: (db: DuckDBConnection) => Promise<T>): Promise<T> {
  const file = new DuckDbFile(path);
  return file.transaction(work).finally(() => file.close());
}
