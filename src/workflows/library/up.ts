import { UserError } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { ALL_TIME } from '../../engine/plan/intervals.ts';
import { loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import { loadConfig } from '../../project/config/config.ts';
import { loadSettings, SETTINGS_FILE } from '../../project/settings/settings.ts';
import { bringUp } from '../up/bring-up.ts';
import { devEditsError, findDevEdits } from '../up/dev-edits.ts';
import { bringUpModels } from '../up/models.ts';
import type { StartedCluster, StartOptions } from './api.ts';
import { taskFor } from './task.ts';

export async function up(root: string, options: StartOptions): Promise<StartedCluster['untimedRows']> {
  const { models = true, workers, port, runtime } = options;
  const task = taskFor(options);
  const settings = await loadSettings(root);
  if (models && settings.engine !== 'ldk') {
    throw new UserError(
      `${settings.engine} builds this project's models, and only the command line runs it.`,
      {
        code: 'hand-over',
        place: { file: SETTINGS_FILE },
        fix: 'Pass `models: false`, or run `ldk up` and then call `attach`.',
      },
    );
  }
  const checked = models ? await loadCheckedProject(root, task.progress, {}) : undefined;
  const project = checked?.project;
  const config = project?.config ?? (await loadConfig(root));
  // Code must do the same on every machine, whatever `ldk use` says there.
  const environment = environmentFrom(config.configuredEnvironment, config);
  const built = await bringUp(
    { ...task, config, settings, project, environment, flags: { workers, port, runtime } },
    async (_, writer) => {
      const clock = { executionTime: Date.now(), range: ALL_TIME, ignoreCron: false };
      return checked && bringUpModels(writer, checked, { environment, clock, onPlan: refuseDevEdits });
    },
  );
  return built?.untimedRows ?? [];
}

async function refuseDevEdits(plan: PreparedPlan): Promise<void> {
  const edits = findDevEdits(plan);
  if (edits) throw devEditsError(edits, `pass \`models: false\` and run \`ldk plan ${edits.environment}\``);
}
