import { homedir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'lossless-json';
import type { LocalCluster } from '../../cluster/connect.ts';
import { trinoVariables } from '../../cluster/variables.ts';
import { UserError } from '../../core/errors.ts';
import type { Progress } from '../../core/progress.ts';
import { catalogConnectors } from '../../engine/warehouse/warehouse.ts';
import type { Config } from '../../project/config/config.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { CONFIG_FILES } from '../../project/files/find-root.ts';
import { isFile } from '../../project/files/text-file.ts';
import type { Settings } from '../../project/settings/settings.ts';
import { type ExternalEngine, engineDir } from './engines.ts';
import { refuseLdkViews } from './ldk-views.ts';
import { type Destination, localConfig, pythonSettings } from './local-config.ts';
import { findProgram, type Launch } from './program.ts';
import { hasPythonConfig, writeStandIn } from './stand-in.ts';
import { claimStateFile } from './state-file.ts';
import { CONFIG_VARIABLE, confinedVariables, overridesIn } from './variables.ts';

/** One command for another engine, found possible before any cluster is needed. */
export interface Handover {
  readonly engine: ExternalEngine;
  readonly program: string;
  readonly args: readonly string[];
  readonly config: Config;
  readonly settings: Settings;
}

/** Linux allows one environment variable 128 KiB. */
const MOST_CONFIG_BYTES = 120_000;

export async function checkHandover(request: Omit<Handover, 'program'>): Promise<Handover> {
  refuseOtherConfigs(request.engine, request.config.root);
  return { ...request, program: await findProgram(request.engine) };
}

/** Makes the folder, state file and variables that confine the program. The caller holds the project's lock. */
export async function prepareLaunch(
  handover: Handover,
  cluster: LocalCluster,
  progress: Progress,
): Promise<Launch> {
  const { engine, program, args, config, settings } = handover;
  if (!(await catalogConnectors(cluster.trino)).has(config.catalog)) {
    throw new UserError(`The running cluster has no catalog ${config.catalog}.`, {
      code: 'catalog-missing',
      fix: 'Run `ldk up --no-models`, which adds it.',
    });
  }
  await refuseLdkViews(engine, config, settings, cluster);
  const statePath = await claimStateFile(engine, config, cluster.trino);
  const home = engineDir(config.root, engine);
  const folder = join(home, 'project');
  await writeStandIn(config.root, folder);

  const environment = loadEnvironment(config.root);
  const overrides = overridesIn(environment).filter((name) => !/__DISABLE_ANONYMIZED_ANALYTICS$/i.test(name));
  if (overrides.length > 0)
    progress.warn(`ldk does not pass these variables to ${engine}: ${overrides.join(', ')}.`);
  const variables = {
    ...confinedVariables(environment, home),
    ...(await trinoVariables(cluster, environment.TRINO_CATALOG ?? config.catalog, environment)),
    [CONFIG_VARIABLE]: configText(handover, { ...cluster, statePath }),
  };
  return { engine, program, args, folder, variables };
}

function configText({ engine, config }: Handover, destination: Destination): string {
  const text = String(
    stringify(
      hasPythonConfig(config.root)
        ? pythonSettings(config, destination)
        : localConfig(engine, config, destination),
    ),
  );
  if (Buffer.byteLength(text) <= MOST_CONFIG_BYTES) return text;
  throw new UserError(
    `The settings are over ${MOST_CONFIG_BYTES / 1000} kB, too large to pass to ${engine}.`,
    {
      code: 'hand-over',
      place: config.yaml.place,
      fix: 'Move long lists from `variables` to a seed.',
    },
  );
}

/** Files from which the program would take connections that ldk cannot replace. */
function refuseOtherConfigs(engine: ExternalEngine, root: string): void {
  if (isFile(root, 'dbt_project.yml')) {
    throw new UserError(
      `${engine} would connect to this dbt project's profile, which ldk cannot turn to the local cluster.`,
      {
        code: 'hand-over',
        place: { file: 'dbt_project.yml' },
        fix: `Run ${engine} yourself, with a profile that reads the variables of \`ldk env\`.`,
      },
    );
  }
  const yaml = CONFIG_FILES.find((name) => isFile(root, name));
  if (yaml && hasPythonConfig(root)) {
    throw new UserError(`The project has both ${yaml} and config.py.`, {
      code: 'hand-over',
      place: { file: yaml },
      fix: 'Keep one of the two.',
    });
  }
  // Only SQLMesh is known to let a variable move its personal folder.
  const personal = CONFIG_FILES.map((name) => `.vulcan/${name}`).find((path) => isFile(homedir(), path));
  if (engine === 'vulcan' && personal) {
    throw new UserError(`~/${personal} could point vulcan at another cluster.`, {
      code: 'hand-over',
      fix: 'Rename that file while you use ldk.',
    });
  }
}
