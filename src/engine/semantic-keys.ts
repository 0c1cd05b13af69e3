import { formatPlace } from '../errors.ts';
import { brokenKeys } from '../semantic/broken-keys.ts';
import type { SemanticLayer, SemanticModel } from '../semantic/layer.ts';
import { QueryError } from '../trino/query-error.ts';
import { count } from '../words.ts';
import { publishedOf } from './published.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

/** A scan only warns, and a view may stand for any amount of work. */
const SCAN_SECONDS = 10;

/** After a plan or a run: the grains and join keys of the semantic models for which `isDue` holds. It never blocks. */
export async function checkSemanticKeys(
  writer: Writer,
  environment: string,
  isDue: (model: SemanticModel) => boolean,
): Promise<void> {
  const layer = publishedOf(writer.ledger.state, environment)?.layer;
  const due = layer?.models.filter(isDue) ?? [];
  if (!layer || due.length === 0) return;
  await writer.progress.step('Check semantic keys', async (step) => {
    for (const model of due) {
      step.update(`scanning ${model.dependsOn}`);
      await warnOfBrokenKeys(writer, layer, model, SCAN_SECONDS);
    }
    step.update(count(due.length, 'model'));
  });
}

/** Trino stops a scan that takes longer than `seconds`. */
export async function warnOfBrokenKeys(
  { trino, progress }: Pick<Workspace, 'trino' | 'progress'>,
  layer: SemanticLayer,
  model: SemanticModel,
  seconds: number,
): Promise<void> {
  const hurried = trino.withSession({ properties: { query_max_run_time: `${seconds}s` } });
  try {
    for (const { place, message, fix } of await brokenKeys(hurried, layer, model))
      progress.warn(`${formatPlace(place ?? model.place)}: ${message} ${fix}`);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    if (error.errorName === 'EXCEEDED_TIME_LIMIT') {
      progress.note(
        `The keys of ${model.name} were not checked: scanning ${model.dependsOn} takes over ${seconds} s. A query that relies on one still checks it.`,
      );
    } else progress.warn(`The keys of ${model.name} could not be checked: ${error.message}`);
  }
}
