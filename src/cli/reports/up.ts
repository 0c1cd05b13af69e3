import { isHosted, isWritable } from '../../cluster/render/catalogs.ts';
import type { StartedCluster } from '../../cluster/start.ts';
import { tableKey } from '../../core/sql/names.ts';
import { count } from '../../core/words.ts';
import { PROD, publicName } from '../../engine/names.ts';
import { hasWork } from '../../engine/prepare/prepare.ts';
import type { Workspace } from '../../engine/workspace.ts';
import type { BuiltModels } from '../../workflows/up/models.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { paint } from '../terminal/colour.ts';
import { planJson } from './plan.ts';
import { loadedModels, runJson, runText } from './run.ts';
import { withUnbuilt } from './unbuilt.ts';
import { withUntimedRows } from './untimed-rows.ts';

export interface UpResult {
  readonly cluster: StartedCluster;
  readonly workspace: Workspace;
  /** Absent unless ldk's own engine was to build them. */
  readonly models: BuiltModels | 'none' | undefined;
  /** What another engine gave. */
  readonly external: Outcome | undefined;
}

export async function summariseUp(context: CommandContext, done: UpResult): Promise<Outcome> {
  const models = done.models ? await reportModels(context, done.models, done.workspace) : done.external;
  const { text, json } = describeCluster(done.cluster);
  return {
    text: [text, models?.text].filter(Boolean).join('\n'),
    json: { cluster: json, ...(models?.json ?? {}) },
    failed: models?.failed ?? false,
  };
}

/** Prints what the run loaded, and gives the closing line. */
async function reportModels(
  context: CommandContext,
  built: BuiltModels | 'none',
  { config }: Workspace,
): Promise<Outcome> {
  if (built === 'none') return { text: 'There are no models yet: add SQL files under models/.' };
  const { plan, run, due } = built;
  if (!context.json && (loadedModels(due).length > 0 || !hasWork(plan)))
    await context.write(`${runText(due, run, config.defaultEnvironment)}\n`);
  const example = due.findLast(({ table, model }) => table && !model.isRollup)?.model.name;
  const view = example && tableKey(publicName(example, run.environment, config.viewNaming));
  const hint = view ? ` Try: ldk sql 'SELECT * FROM ${view} LIMIT 10'` : '';
  const where = run.environment === PROD ? '' : ` in ${run.environment}`;
  const written = plan.models.filter(({ definition }) => !definition.model.isRollup);
  const outcome = {
    text: `${count(written.length, 'model is', 'models are')} ${built.unbuilt.length > 0 ? 'published' : 'up to date'}${where}.${hint}`,
    json: { plan: planJson(plan, hasWork(plan)), run: runJson(due, run) },
  };
  return withUnbuilt(withUntimedRows(outcome, built.untimedRows), built.unbuilt);
}

function describeCluster({ projectId, url, port, stack, started }: StartedCluster): {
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
  const login = stack.login ? ' `ldk env` gives other clients its password.' : '';
  return {
    text: `Trino is ready at ${paint('cyan', url)} ${shape}.${login}\nCatalogs: ${names.join(', ')}`,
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
