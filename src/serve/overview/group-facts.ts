import { withoutErrors } from '../../engine/state/history.ts';
import type { Facts } from './facts.ts';

const WITHHELD = 'Its error is not shown to a group.';

const known = new WeakMap<Facts, Facts>();

/** The facts without the text of errors, which can quote a value that a policy hides. */
export function withoutErrorText(facts: Facts): Facts {
  const { state } = facts;
  const plain = known.get(facts) ?? {
    ...facts,
    state: {
      ...state,
      history: new Map([...state.history].map(([id, entry]) => [id, withoutErrors(entry, WITHHELD)])),
    },
  };
  known.set(facts, plain);
  return plain;
}
