import { formatPlace } from '../core/errors.ts';
import { tableKey } from '../core/sql/names.ts';
import { QueryError } from '../core/trino/query-error.ts';
import { count } from '../core/words.ts';
import { brokenKeys, keysDigest } from '../semantic/broken-keys.ts';
import type { SemanticLayer, SemanticModel } from '../semantic/layer.ts';
import { tableIn } from './plan/plan.ts';
import { publishedOf } from './published.ts';
import { put } from './state/state-store.ts';
import { dataVersions } from './table-versions.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

/** A scan only warns, and a view may stand for any amount of work. */
const SCAN_SECONDS = 10;

/** Scans the grains and join keys that have not been scanned in the published rows. It never blocks. */
export async function checkSemanticKeys(writer: Writer, environment: string): Promise<void> {
  const { ledger } = writer;
  const published = publishedOf(ledger.state, environment);
  const due = published?.layer.models.filter(({ keyWarnings }) => !keyWarnings) ?? [];
  if (!published || due.length === 0) return;
  const { layer, release } = published;
  const dataOf = dataVersions(ledger.state, release);
  await writer.progress.step('Check semantic keys', async (step) => {
    for (const model of due) {
      step.update(`scanning ${model.dependsOn}`);
      const warnings = (await warnOfBrokenKeys(writer, layer, model, SCAN_SECONDS)) ?? [];
      const table = tableIn(ledger.state, model.table);
      if (!table) continue;
      const data = dataOf({ model: model.dependsOn, reads: [] });
      const others = (table.keyScans ?? []).filter((scan) => scan.data === data);
      const keyScans = [...others, { keys: keysDigest(layer, model), data, warnings }];
      await ledger.record([put('tables', tableKey(table.name), { ...table, keyScans })]);
    }
    step.update(count(due.length, 'model'));
  });
}

/** Trino stops a scan that takes longer than `seconds`. Gives what answers from the model must warn of, if it ended. */
export async function warnOfBrokenKeys(
  { trino, progress }: Pick<Workspace, 'trino' | 'progress'>,
  layer: SemanticLayer,
  model: SemanticModel,
  seconds: number,
): Promise<string[] | undefined> {
  const hurried = trino.withSession({ properties: { query_max_run_time: `${seconds}s` } });
  try {
    const broken = await brokenKeys(hurried, layer, model);
    for (const { place, message, fix } of broken)
      progress.warn(`${formatPlace(place ?? model.place)}: ${message} ${fix}`);
    return broken.map(({ warning }) => warning);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    if (error.errorName === 'EXCEEDED_TIME_LIMIT') {
      progress.note(
        `The keys of ${model.name} were not checked: scanning ${model.dependsOn} takes over ${seconds} s. A query that relies on one still checks it.`,
      );
    } else progress.warn(`The keys of ${model.name} could not be checked: ${error.message}`);
    return undefined;
  }
}
