import type { Facts } from '../overview/facts.ts';
import { readFacts, runningCommand } from '../overview/read-facts.ts';
import type { State } from '../state/state-store.ts';
import type { Backend } from './backend.ts';

/** Loads fall due, and files are edited, with no change in state. */
const FRESH_MS = 60_000;

/** The facts as they are now. They are the same object while nothing has changed, so polling is cheap. */
export function followFacts(backend: Backend): () => Promise<Facts> {
  let known: { readonly source: State; readonly facts: Facts } | undefined;
  return async () => {
    const source = await backend.state();
    const now = Date.now();
    const running = runningCommand(source, now);
    if (known && known.facts.running === running) {
      if (source === known.source && now - known.facts.now < FRESH_MS) return known.facts;
      // A command changes state many times a second. Its checks are read once, when it has ended.
      if (running !== undefined) {
        known = { source, facts: { ...known.facts, state: source, now } };
        return known.facts;
      }
    }
    const facts = await readFacts(backend.config, backend.environment, backend.withStore);
    known = { source, facts };
    return facts;
  };
}
