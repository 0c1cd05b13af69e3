import type { HistoryEntry, ModelLoad } from '../../engine/state/history.ts';
import { upstreamOf } from '../../project/models/graph.ts';
import type { Model } from '../../project/models/model.ts';
import { entriesOf, isIdle } from './activity.ts';
import { appliedModels, type Facts } from './facts.ts';

type Attempt = Pick<ModelLoad, 'model' | 'outcome' | 'error'>;

/** The applied models, then the new ones that failed and the new ones that those read. A rollup, only if it failed. */
export function shownModels(facts: Facts): Model[] {
  const [all, added] = [appliedModels(facts), newModels(facts)];
  if (added.length === 0 && !all.some(({ isRollup }) => isRollup)) return all;
  const failed = failures(facts);
  const applied = all.filter(({ key, isRollup }) => !isRollup || failed.has(key));
  const upstream = upstreamOf(
    added,
    added.flatMap(({ key }) => (failed.has(key) ? key : [])),
  );
  return [...applied, ...added.filter(({ key }) => failed.has(key) || upstream.has(key))];
}

/** Those that only the files have. */
export function newModels({ files, state, environment }: Facts): Model[] {
  const release = state.environments.get(environment)?.release ?? {};
  return (files?.models ?? []).filter(({ key }) => !release[key]);
}

/**
 * A sentence for each model whose failure still stands. That of a load stands until the model next loads.
 * A failed plan published nothing, so later work ends it, except for a new model, which only a plan can mend.
 */
export function failures(facts: Facts): Map<string, string> {
  const added = new Set(newModels(facts).map(({ key }) => key));
  const models = facts.files?.models ?? appliedModels(facts);
  const seen = new Set<string>();
  const failed = new Map<string, string>();
  let hasLaterSuccess = false;
  for (const entry of entriesOf(facts)) {
    const { command, end } = entry;
    const isUnpublished = command !== 'run' && end?.outcome !== 'success';
    for (const { model, outcome, error } of attemptsOf(entry, models)) {
      const isMoot = isUnpublished && !added.has(model) && (outcome === 'success' || hasLaterSuccess);
      if (isMoot || outcome === 'interrupted' || seen.has(model)) continue;
      seen.add(model);
      if (outcome === 'failed') failed.set(model, `Its last ${command} failed: ${error}`);
    }
    hasLaterSuccess ||= end?.outcome === 'success' && !isIdle(entry);
  }
  return failed;
}

/** A plan can also fail before it loads anything, as on an unknown column. The error's file then names the model. */
function attemptsOf({ command, end, loads }: HistoryEntry, models: readonly Model[]): readonly Attempt[] {
  const error = end?.error;
  if (command !== 'plan' || !error?.place || loads.some(({ outcome }) => outcome === 'failed')) return loads;
  const inFile = models.filter(({ place }) => place.file === error.place?.file);
  const named = inFile.filter(({ key }) => error.message.includes(key));
  const blamed = (named.length > 0 ? named : inFile).map(
    ({ key }): Attempt => ({ model: key, outcome: 'failed', error: error.message }),
  );
  return [...blamed, ...loads];
}
