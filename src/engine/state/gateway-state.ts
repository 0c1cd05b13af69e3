import { withoutValues } from '../quality/without-values.ts';
import { withoutErrors } from './history.ts';
import { OWNER_KEY } from './records.ts';
import type { StateChange, StateStore } from './state-store.ts';

const NOT_KEPT = "The message is not kept, because it may quote the gateway's rows.";

/**
 * The state of another cluster, which keeps none of that cluster's values.
 * Those that 0.1.0 left are removed by the first write, and from a file, which needs no consent, by the first read.
 */
export function gatewayState(store: StateStore, { isFile = false } = {}): StateStore {
  const removeValues = (): Promise<void> => store.rewrite(changeWithoutValues, withoutValues);
  return {
    ...store,
    async read() {
      const state = await store.read();
      const owner = state.owner.get(OWNER_KEY);
      if (!isFile || !owner || owner.keepsNoValues) return state;
      await removeValues();
      return store.read();
    },
    async write(changes) {
      if (changes.some((change) => change.collection === 'owner' && !change.record?.keepsNoValues))
        await removeValues();
      await store.write(changes.map(changeWithoutValues));
    },
    recordQuality: (environment, results) => store.recordQuality(environment, results.map(withoutValues)),
    qualityHistory: async (environment) => (await store.qualityHistory(environment)).map(withoutValues),
  };
}

function changeWithoutValues(change: StateChange): StateChange {
  if (change.collection === 'owner' && change.record)
    return { ...change, record: { ...change.record, keepsNoValues: true } };
  if (change.collection === 'history' && change.record)
    return { ...change, record: withoutErrors(change.record, NOT_KEPT) };
  return change;
}
