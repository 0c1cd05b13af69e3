import { withoutValues } from '../quality/without-values.ts';
import { DuckDbFile } from './duckdb-file.ts';
import { PARAMETER_ROWS } from './duckdb-state.ts';
import type { HistoryEntry } from './history.ts';
import { OWNER_KEY } from './records.ts';
import type { StateChange, StateStore } from './state-store.ts';

const NOT_KEPT = "The message is not kept, because it may quote the gateway's rows.";

/**
 * The state of another cluster, which keeps none of that cluster's values.
 * With `file`, those that 0.1.0 left there are removed when it is first read.
 */
export function gatewayState(
  store: StateStore,
  file?: { readonly path: string; readonly schema: string },
): StateStore {
  return {
    ...store,
    async read() {
      const state = await store.read();
      const owner = state.owner.get(OWNER_KEY);
      if (!file || !owner || owner.keepsNoValues) return state;
      await store.close();
      await removeValues(file.path, file.schema);
      return store.read();
    },
    write: (changes) => store.write(changes.map(changeWithoutValues)),
    recordQuality: (environment, results) => store.recordQuality(environment, results.map(withoutValues)),
    qualityHistory: async (environment) => (await store.qualityHistory(environment)).map(withoutValues),
  };
}

function changeWithoutValues(change: StateChange): StateChange {
  if (change.collection === 'owner' && change.record)
    return { ...change, record: { ...change.record, keepsNoValues: true } };
  if (change.collection === 'history' && change.record)
    return { ...change, record: withoutErrors(change.record) };
  return change;
}

function withoutErrors({ end, loads, ...entry }: HistoryEntry): HistoryEntry {
  const error = end?.error && {
    message: NOT_KEPT,
    place: end.error.place,
    details: [],
    fix: 'See what the command printed.',
  };
  return {
    ...entry,
    end: end && { ...end, error },
    loads: loads.map((load) => ({ ...load, error: load.error && NOT_KEPT })),
  };
}

/** Makes both tables anew, since DuckDB leaves the bytes of an updated row in the file. */
async function removeValues(path: string, schema: string): Promise<void> {
  const file = new DuckDbFile(path);
  const cleaners = {
    quality: ([environment, subject, position, body = '']: string[]) => [
      environment,
      subject,
      position,
      JSON.stringify(withoutValues(JSON.parse(body))),
    ],
    records: ([collection, key, body = '']: string[]) => {
      const { record } = changeWithoutValues({ collection, key, record: JSON.parse(body) } as StateChange);
      return [collection, key, JSON.stringify(record)];
    },
  };
  await file
    .transaction(async (db) => {
      for (const [name, clean] of Object.entries(cleaners)) {
        const table = `${schema}.${name}`;
        const stored = await db.runAndReadAll(`SELECT COLUMNS(*)::VARCHAR FROM ${table}`);
        const cells = stored.columnNames().map((_, index) => `cells[${index + 1}]`);
        const rows = (stored.getRows() as string[][]).map(clean);
        await db.run(`CREATE OR REPLACE TABLE ${table} AS FROM ${table} LIMIT 0`);
        await db.run(`INSERT INTO ${table} SELECT ${cells.join(', ')} FROM ${PARAMETER_ROWS}`, [
          JSON.stringify(rows),
        ]);
      }
    })
    .finally(() => file.close());
}
