import { formatPlace } from '../errors.ts';
import { brokenKeys } from '../semantic/broken-keys.ts';
import type { SemanticLayer, SemanticModel } from '../semantic/layer.ts';
import { QueryError } from '../trino/query-error.ts';
import { publishedOf } from './published.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

/** After a plan or a run: the grains and join keys of the semantic models for which `isDue` holds. It never blocks. */
export async function checkSemanticKeys(
  writer: Writer,
  environment: string,
  isDue: (model: SemanticModel) => boolean,
): Promise<void> {
  const layer = publishedOf(writer.ledger.state, environment)?.layer;
  const due = layer?.models.filter(isDue) ?? [];
  if (layer && due.length > 0)
    await writer.progress.step('Check semantic keys', () => warnOfBrokenKeys(writer, layer, due));
}

export async function warnOfBrokenKeys(
  { trino, progress }: Workspace,
  layer: SemanticLayer,
  models: readonly SemanticModel[],
): Promise<void> {
  for (const model of models) {
    try {
      for (const { place, message, fix } of await brokenKeys(trino, layer, model))
        progress.warn(`${formatPlace(place ?? model.place)}: ${message} ${fix}`);
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      progress.warn(`The keys of ${model.name} could not be checked: ${error.message}`);
    }
  }
}
