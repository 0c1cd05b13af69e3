import type { ClusterFlags } from '../../cluster/start.ts';
import { openRecovered } from '../../engine/apply/recover.ts';
import { checkNewSeeds, loadCheckedProject } from '../../engine/checked-project.ts';
import { recordFixtures } from '../../engine/writer.ts';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { loadSettings } from '../../project/settings.ts';
import { withLock } from '../../state/lock.ts';
import { type EngineOptions, externalEngine } from '../choose-engine.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { watchNodes } from '../connect.ts';
import { clockFrom, type TimeOptions } from '../model-options.ts';
import type { AllowOptions } from '../offer-plan.ts';
import { bringUpCluster, describeCluster } from '../start-cluster.ts';
import { bringUpFixtures, readFixtures } from '../up-fixtures.ts';
import { bringUpModels } from '../up-models.ts';
import { withStore } from '../workspace.ts';

interface Options extends EngineOptions, ClusterFlags, AllowOptions, TimeOptions {
  /** False with --no-models. */
  readonly models: boolean;
}

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const { progress, signal } = context;
  const clock = clockFrom(options);
  const root = findProjectRoot(context.dir);
  const settings = await loadSettings(root);
  const engine = options.models ? await externalEngine(root, options) : undefined;
  const external =
    engine && (await (await import('../hand-over.ts')).handOverUp(context, root, engine, options));
  const checked = options.models && !engine ? await loadCheckedProject(root, progress, {}) : undefined;
  const config = checked?.project.config ?? (await loadConfig(root));
  return withLock(root, { ...context, command: 'up' }, () =>
    withStore(config, async (store) => {
      const fixtures = await readFixtures(root, checked?.project, signal);
      if (checked) await checkNewSeeds(checked.project, await store.read());

      const cluster = watchNodes(context, root, await bringUpCluster(context, config, settings, options));
      const workspace = { config, store, progress, trino: cluster.trino, projectId: cluster.projectId };
      const versions = await bringUpFixtures(workspace, fixtures, cluster.stack.catalogs);
      const writer = await openRecovered(workspace);
      await recordFixtures(writer, versions);
      const models = checked
        ? await bringUpModels(context, writer, checked, { ...options, clock })
        : await external?.(cluster);

      const { text, json } = describeCluster(cluster);
      return {
        text: [text, models?.text].filter(Boolean).join('\n'),
        json: { cluster: json, ...(models?.json ?? {}) },
      };
    }),
  );
}
