import type { StartedCluster } from '../cluster/start.ts';
import { PROD } from '../engine/names.ts';
import { hasWork } from '../engine/prepare.ts';
import { isHosted, isWritable } from '../stack/catalogs.ts';
import type { BuiltModels } from '../up/models.ts';
import { count } from '../words.ts';
import { paint } from './colour.ts';
import type { CommandContext, Outcome } from './command.ts';
import { planJson } from './plan-report.ts';
import { loadedModels, runJson, runText } from './run-report.ts';

/** Prints what the run loaded, and gives the closing line. */
export async function reportModels(
  context: CommandContext,
  built: BuiltModels | undefined,
): Promise<Outcome> {
  if (!built) return { text: 'There are no models yet: add SQL files under models/.' };
  const { plan, run, due } = built;
  if (!context.json && (loadedModels(due).length > 0 || !hasWork(plan)))
    await context.write(`${runText(due, run)}\n`);
  const example = due.findLast(({ table }) => table)?.model.key;
  const hint = example && run.environment === PROD ? ` Try: ldk sql 'SELECT * FROM ${example} LIMIT 10'` : '';
  return {
    text: `${count(plan.models.length, 'model is', 'models are')} up to date.${hint}`,
    json: { plan: planJson(plan, hasWork(plan)), run: runJson(due, run) },
  };
}

export function describeCluster({ projectId, url, port, stack, started }: StartedCluster): {
  text: string;
  json: object;
} {
  const { workers, install } = stack;
  const catalogs = stack.catalogs.map((catalog) => ({
    name: catalog.name,
    hosted: isHosted(catalog),
    writable: isWritable(catalog),
  }));
  const names = catalogs.map(({ name, writable }) => (writable ? name : `${name} (read-only)`));
  const shape = workers === 0 ? 'on one node' : `with ${count(workers, 'worker')}`;
  return {
    text: `Trino is ready at ${paint('cyan', url)} ${shape}.\nCatalogs: ${names.join(', ')}`,
    json: {
      projectId,
      runtime: install.runtime,
      version: install.version,
      url,
      port,
      workers,
      catalogs,
      started,
    },
  };
}
