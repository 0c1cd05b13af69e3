import { expect, onTestFinished, test } from 'vitest';
import { KILLS, killRounds, runKilled } from '../support/kills.ts';
import { model, withModelCommands } from '../support/models.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

test.runIf(THOROUGH || KILLS > 0)(
  'kill -9 of snapshot save and restore on a running cluster',
  ...killRounds(0.02, async (killAndFinish) => {
    const project = withModelCommands(
      newProject({
        'ldk.yaml': 'runtime: native\ntrino: { workers: 0 }\n',
        'config.yaml':
          'gateways: { local: { connection: { type: trino, catalog: lakehouse } } }\nmodel_defaults: { dialect: trino }\n',
      }),
    );
    onTestFinished(async () => void (await project.ldk('down')));
    const build = (n: number) => {
      project.write({ 'models/m.sql': model('kept.m', 'kind FULL', `SELECT ${n} AS n`) });
      return project.succeed('up');
    };
    const save = ['snapshot', 'save', 'kept', '--yes'];
    const restore = ['snapshot', 'restore', 'kept', '--yes'];

    await build(1);
    const { steps } = await runKilled(project.root, save);
    await build(2);
    await killAndFinish(project.root, save, { steps, longestDelayMs: 10 });
    await build(3);
    // A restore copies the data twice.
    await killAndFinish(project.root, restore, { steps: steps * 2, longestDelayMs: 10 });

    await project.succeed('up', '--no-models');
    expect(await project.lines('SELECT n FROM lakehouse.kept.m')).toEqual(['2']);
    project.write({ 'models/m.sql': model('kept.m', 'kind FULL', 'SELECT 2 AS n') });
    expect(await project.apply()).toEqual({});
    await project.succeed('down');
  }),
);
