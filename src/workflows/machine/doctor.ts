import { statfs } from 'node:fs/promises';
import { availableParallelism, freemem, homedir, machine, release, totalmem, type } from 'node:os';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { findCompose } from '../../cluster/docker/compose.ts';
import { engineFailure, findEngine } from '../../cluster/docker/engine.ts';
import { listeningProcess } from '../../cluster/listening-process.ts';
import { type InstalledProgram, installedPrograms } from '../../cluster/programs/installed.ts';
import { findRecord } from '../../cluster/record.ts';
import { formatPlace, UserError } from '../../core/errors.ts';
import { folderSize } from '../../core/folder-size.ts';
import { escapeRegExp } from '../../core/mask.ts';
import { unlessMissing } from '../../core/own-files.ts';
import { packageInfo } from '../../core/package-files.ts';
import { userCacheDir, userDataDir } from '../../core/user-dirs.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { loadProject } from '../../project/project.ts';
import { DEFAULT_PORT, loadSettings } from '../../project/settings/settings.ts';
import { type ClusterFacts, clusterFacts, readRecords } from './projects.ts';

/** A part that could not be found out. */
export interface Problem {
  readonly problem: string;
}

/** Plain JSON for a bug report. It quotes no file of the project, no log and no variable. */
export interface MachineReport {
  readonly ldk: string;
  readonly node: string;
  readonly system: string;
  readonly cores: number;
  readonly memory: { readonly bytes: number; readonly freeBytes: number };
  readonly docker: DockerFacts | Problem;
  readonly programs: readonly InstalledProgram[] | Problem;
  readonly folders: { readonly data: FolderFacts | Problem; readonly cache: FolderFacts | Problem };
  readonly projects: { readonly known: number; readonly damaged: number } | Problem;
  /** The default port, and those of the project's cluster. */
  readonly ports: readonly {
    readonly port: number;
    readonly use: string;
    readonly listener?: string | undefined;
  }[];
  /** Absent outside a project. */
  readonly project?: ProjectFacts | undefined;
}

interface DockerFacts {
  readonly version: string;
  readonly host: string;
  readonly platform: string;
  readonly compose: string | Problem;
  readonly memoryBytes: number;
}

interface FolderFacts {
  readonly path: string;
  readonly bytes: number;
  readonly freeBytes: number;
}

interface ProjectFacts {
  readonly root: string;
  readonly models: number | undefined;
  readonly engine: string | undefined;
  readonly faults: readonly string[];
  /** Absent before the first start. */
  readonly cluster?: ClusterFacts | undefined;
}

/** Whatever is broken becomes a part of the report. */
export async function describeMachine(dir: string): Promise<MachineReport> {
  const [docker, programs, data, cache, projects, local] = await Promise.all([
    describeDocker().catch(ownProblem),
    installedPrograms().catch(ownProblem),
    describeFolder(userDataDir()).catch(ownProblem),
    describeFolder(userCacheDir()).catch(ownProblem),
    readRecords().then(
      ({ records, damaged }) => ({ known: records.length, damaged: damaged.length }),
      ownProblem,
    ),
    describeProject(dir).catch(() => undefined),
  ]);
  const uses = new Map([[DEFAULT_PORT, 'default'], ...(local?.ports ?? [])]);
  const ports = [...uses].map(async ([port, use]) => ({ port, use, listener: await listeningProcess(port) }));
  return anonymous({
    ldk: packageInfo().version,
    node: process.versions.node,
    system: `${type()} ${release()} ${machine()}`,
    cores: availableParallelism(),
    memory: { bytes: Math.min(totalmem(), process.constrainedMemory() || Infinity), freeBytes: freemem() },
    docker,
    programs,
    folders: { data, cache },
    projects,
    ports: await Promise.all(ports),
    project: local?.project,
  });
}

async function describeDocker(): Promise<DockerFacts> {
  const { api, host } = await findEngine();
  const info = await api.info().catch(engineFailure);
  return {
    version: info.ServerVersion,
    host,
    platform: `${info.OperatingSystem} ${info.Architecture}`,
    compose: await composeVersion().catch(ownProblem),
    memoryBytes: info.MemTotal,
  };
}

async function composeVersion(): Promise<string> {
  const [program, ...args] = await findCompose();
  return (await execa(program, [...args, 'version', '--short'])).stdout;
}

async function describeFolder(path: string): Promise<FolderFacts> {
  return { path, bytes: await folderSize(path), freeBytes: await freeBytes(path) };
}

async function freeBytes(path: string): Promise<number> {
  const disk = await statfs(path).catch(unlessMissing);
  return disk ? disk.bavail * disk.bsize : freeBytes(dirname(path));
}

/** Throws only outside a project. */
async function describeProject(dir: string): Promise<{ project: ProjectFacts; ports: [number, string][] }> {
  const root = findProjectRoot(dir);
  const faults = new Set<string>();
  const noteFault = (error: unknown): undefined => void faults.add(faultText(error));
  const settings = await loadSettings(root).catch(noteFault);
  const project = await loadProject(root).catch(noteFault);
  const record = await findRecord(root).catch(noteFault);
  const cluster = record?.launch && (await clusterFacts(record).catch(noteFault));
  const ports = Object.entries({ ...record?.sparePorts, cluster: record?.launch?.port });
  return {
    project: { root, models: project?.models.length, engine: settings?.engine, faults: [...faults], cluster },
    ports: ports.flatMap(([use, port]) => (port ? [[port, use] as [number, string]] : [])),
  };
}

/** Only its code and place: the message may quote a line that holds a password. */
function faultText(error: unknown): string {
  const { code, name } = error as NodeJS.ErrnoException;
  const place = error instanceof UserError && error.place;
  return `${code ?? name}${place ? ` at ${formatPlace(place)}` : ''}`;
}

/** For what reads none of the project's files. */
function ownProblem({ message }: Error): Problem {
  return { problem: message };
}

/** Takes out the user's name in the home folder's path, and any login in an address such as DOCKER_HOST. */
function anonymous(report: MachineReport): MachineReport {
  const home = new RegExp(`(?<![\\w.-])${escapeRegExp(homedir())}(?![\\w.-])`, 'g');
  return JSON.parse(JSON.stringify(report), (_key, value) =>
    typeof value === 'string' ? value.replace(home, '~').replace(/:\/\/[^/].*@/, '://***@') : value,
  );
}
