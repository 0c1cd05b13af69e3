import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson, writeJson } from '../core/own-files.ts';
import { clusterMask } from './login/cluster-mask.ts';
import { type ClusterRecord, recordDir } from './record.ts';
import type { NodeState, Runtime } from './runtime.ts';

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
    const mask = await clusterMask(root);
    const logs = nodes.map(async ({ name }) => [name, mask(await runtime.log(name))]);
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
