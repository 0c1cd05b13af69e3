import { openRuntime, reopenRuntime } from '../../cluster/open-runtime.ts';
import { type ClusterRecord, readRecord } from '../../cluster/record.ts';
import type { Runtime } from '../../cluster/runtime.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { listIfPresent } from '../../core/own-files.ts';
import { projectsDir } from '../../core/user-dirs.ts';
import type { RuntimeName } from '../../project/settings/settings.ts';
import { type FolderState, folderFinder } from './find-folder.ts';

/** Plain JSON, with none of the record's secrets. */
export type KnownProject = FolderState &
  ClusterFacts & {
    readonly projectId: string;
    /** Where the folder was at the last start or stop. */
    readonly path: string;
  };

export interface ClusterFacts {
  /** `degraded`: a node has died, and another still runs. `unknown`: the runtime is out of reach. */
  readonly state: 'running' | 'degraded' | 'stopped' | 'unknown';
  readonly runtime?: RuntimeName | undefined;
  readonly version?: number | string | undefined;
  readonly port?: number | undefined;
  readonly nodes: readonly { readonly name: string; readonly running: boolean }[];
  /** Of the warehouse and the services' data. */
  readonly bytes?: number;
  /** Why the state is unknown. */
  readonly problem?: string;
}

/** Every project that has had a cluster on this machine, by path. `dir` is searched for moved ones too. */
export async function listProjects(dir: string): Promise<{ projects: KnownProject[]; damaged: UserError[] }> {
  const { records, damaged } = await readRecords();
  const findFolder = folderFinder(dir);
  const projects: KnownProject[] = [];
  // One at a time: a Docker engine refuses to measure its volumes twice at once.
  for (const record of records) {
    const { projectId, folder } = record;
    projects.push({
      projectId,
      path: folder.path,
      ...(await findFolder(record)),
      ...(await clusterFacts(record)),
    });
  }
  return { projects: projects.sort((a, b) => a.path.localeCompare(b.path, 'en')), damaged };
}

/** A damaged record must not hide the others. */
export async function readRecords(): Promise<{ records: ClusterRecord[]; damaged: UserError[] }> {
  const ids = await listIfPresent(projectsDir());
  const read = await Promise.all(ids.map((id) => readRecord(id).catch(asUserError)));
  return {
    records: read.flatMap((each) => (each === undefined || each instanceof UserError ? [] : each)),
    damaged: read.filter((each) => each instanceof UserError),
  };
}

/** It asks the runtime and not Trino, so it needs neither the project's folder nor a cluster that answers. */
export async function clusterFacts(record: ClusterRecord): Promise<ClusterFacts> {
  const { launch } = record;
  const known = { runtime: launch?.runtime, version: launch?.release, port: launch?.port };
  try {
    const runtime = await runtimeOf(record);
    const nodes = (await runtime.nodes()).map(({ name, running }) => ({ name, running }));
    const running = nodes.filter((node) => node.running).length;
    const state = running === 0 ? 'stopped' : running === nodes.length ? 'running' : 'degraded';
    return { state, ...known, nodes, bytes: await runtime.volumes.bytes() };
  } catch (error) {
    return { state: 'unknown', ...known, nodes: [], problem: asUserError(error).message };
  }
}

/** With no launch, whatever is left lies in folders. */
export function runtimeOf({ launch, folder, projectId }: ClusterRecord): Promise<Runtime> {
  return launch
    ? reopenRuntime(launch, folder.path, projectId)
    : openRuntime('native', folder.path, projectId);
}
