import { COLLECTIONS, type State, type StateChange, type StateStore } from './state-store.ts';

/** The state as the one command that holds the lock sees it: read once, and written through. */
export interface Ledger {
  readonly state: State;
  record(changes: readonly StateChange[]): Promise<void>;
}

export async function openLedger(store: StateStore): Promise<Ledger> {
  const stored = await store.read();
  const maps = new Map(COLLECTIONS.map((name) => [name, new Map<string, unknown>(stored[name])]));
  return {
    state: Object.fromEntries(maps) as unknown as State,
    async record(changes) {
      if (changes.length === 0) return;
      await store.write(changes);
      for (const { collection, key, record } of changes) {
        if (record === undefined) maps.get(collection)?.delete(key);
        else maps.get(collection)?.set(key, record);
      }
    },
  };
}
