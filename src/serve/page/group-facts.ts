import type { HistoryEntry } from '../../engine/state/history.ts';
import type { Facts } from '../overview/facts.ts';

const WITHHELD = 'Its error is not shown to a group.';

const known = new WeakMap<Facts, Facts>();

/** The facts without the text of errors, which can quote a value that a policy hides. */
export function withoutErrorText(facts: Facts): Facts {
  const { state } = facts;
  const plain = known.get(facts) ?? {
    ...facts,
    state: { ...state, history: new Map([...state.history].map(([id, entry]) => [id, withheld(entry)])) },
  };
  known.set(facts, plain);
  return plain;
}

function withheld(entry: HistoryEntry): HistoryEntry {
  const { end, loads } = entry;
  const error = end?.error && {
    message: WITHHELD,
    place: end.error.place,
    details: [],
    fix: 'View as no group.',
  };
  return {
    ...entry,
    end: end && { ...end, error },
    loads: loads.map((load) => ({ ...load, error: load.error && WITHHELD })),
  };
}
