import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson, writeJson } from '../core/own-files.ts';
import { loadEnvironment } from '../project/config/environment.ts';
import { withPostgresPassword } from './login/postgres-password.ts';
import { hideSecrets, knownSecrets } from './login/secrets.ts';
import { loadSuspects } from './readiness/suspects.ts';
import { type ClusterRecord, recordDir } from './record.ts';
import type { NodeState, Runtime } from './runtime.ts';
import { hasVariablesOfStart } from './started-with.ts';

// A node's log goes with its container or folder, and may quote secrets. So a masked copy is made before a stop.

/** Each node's log, by its name. */
type KeptLogs = Readonly<Record<string, string>>;

/** Replaces the logs of the last stop. Gives the reason if there are then none, since nothing may hinder a stop. */
export async function keepLogs(
  root: string,
  record: ClusterRecord,
  runtime: Runtime,
  nodes: readonly NodeState[],
): Promise<string | undefined> {
  try {
    await rm(pathOf(record), { force: true });
    const { catalogs } = await loadSuspects(root);
    const environment = withPostgresPassword(loadEnvironment(root), record);
    if (!(await hasVariablesOfStart(record, nodes, catalogs, environment)))
      return "The catalogs' variables are not those that the cluster started with, so its secrets cannot be masked.";
    const secrets = knownSecrets(catalogs, environment);
    const logs = nodes.map(async ({ name }) => [name, hideSecrets(await runtime.log(name), secrets)]);
    await writeJson(pathOf(record), Object.fromEntries(await Promise.all(logs)));
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

export async function readKeptLogs(record: ClusterRecord): Promise<KeptLogs> {
  return (await readJson<KeptLogs>(pathOf(record))) ?? {};
}

function pathOf({ projectId }: ClusterRecord): string {
  return join(recordDir(projectId), 'logs.json');
}
