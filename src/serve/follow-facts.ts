import { statSync } from 'node:fs';
import { join } from 'node:path';
import { releaseOf } from '../engine/current-quality.ts';
import type { State } from '../engine/state/state-store.ts';
import { dataVersions } from '../engine/table-versions.ts';
import type { Config } from '../project/config/config.ts';
import { listFiles } from '../project/files/list.ts';
import { externalModelFiles } from '../project/models/external-models.ts';
import type { Backend } from './backend.ts';
import type { Facts } from './overview/facts.ts';
import { readFacts, runningCommand } from './overview/read-facts.ts';

/** Loads fall due with no change in state. */
const FRESH_MS = 60_000;

/** The facts as they are now. They are the same object while nothing has changed, so polling is cheap. */
export function followFacts(backend: Backend): () => Promise<Facts> {
  let known: { readonly source: State; readonly files: string; readonly facts: Facts } | undefined;
  return async () => {
    const source = await backend.state();
    const now = Date.now();
    const running = runningCommand(source, now);
    const files = filesStamp(backend.config);
    if (known?.files === files && known.facts.running === running) {
      if (source === known.source && now - known.facts.now < FRESH_MS) return known.facts;
      // A command changes state many times a second. Its checks are read once, when it has ended.
      if (running !== undefined) {
        known = { source, files, facts: { ...movedOn(known.facts, source), now } };
        return known.facts;
      }
    }
    const facts = await readFacts(backend.config, backend.environment, backend.withStore);
    known = { source, files, facts };
    return facts;
  };
}

/** The facts in a later state, in which the results of tables that have been loaded since no longer hold. */
function movedOn(facts: Facts, state: State): Facts {
  const dataOf = dataVersions(state, releaseOf({ ...facts, state }));
  const results = facts.results.filter(
    ({ model, basis, unpublished }) => unpublished || (basis && basis.data === dataOf({ model, ...basis })),
  );
  const held = new Set(results);
  return {
    ...facts,
    state,
    results,
    notRun: [...facts.notRun, ...facts.results.filter((each) => !held.has(each))],
  };
}

/** Changes when a file that can hold a rule, or a variable for one, is saved. */
function filesStamp(config: Config): string {
  const folders = ['models', 'audits', 'dq', 'checks', 'tests'];
  const files = folders.flatMap((folder) => listFiles(config, folder, ['.sql', '.yml', '.yaml']));
  return [...files, ...externalModelFiles(config), config.yaml.place.file, '.env']
    .map((file) => `${file} ${statSync(join(config.root, file), { throwIfNoEntry: false })?.ctimeMs}`)
    .join();
}
