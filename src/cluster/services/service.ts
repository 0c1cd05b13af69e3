import type { SpawnOptions } from 'node:child_process';
import type { Progress } from '../../core/progress.ts';
import type { Catalog } from '../../project/catalogs/catalog.ts';

/**
 * A program that ldk runs beside Trino. The runtimes do the rest: each of its servers gets a port on loopback, a
 * log and one volume or folder, which a snapshot copies while that server is stopped and a reset deletes.
 */
export interface Service {
  /** A server is named `<name>-<id>` in status, logs, volumes and snapshots. */
  readonly name: string;
  /** As messages call it. */
  readonly title: string;
  /** The servers that these catalogs need. */
  serversFor(catalogs: readonly Catalog[]): readonly WantedServer[];
  /** The variables that ldk makes up a secret for, unless the user sets them. */
  readonly generatedSecrets: readonly string[];
  /** What it logs once it takes requests. */
  readonly readyLine: string;
  /** Finds the cause of its death, as the first group, in the end of its log. */
  readonly fatalLine: RegExp;
  /** Has it save its data and end, without waiting for its clients. */
  readonly stopSignal: NodeJS.Signals;
  readonly docker: InDocker;
  readonly native: AsProcess;
}

export interface WantedServer {
  /** Unique within the service, such as the name of the catalog that it serves. */
  readonly id: string;
  readonly image: string;
  /** The names of the environment variables that it is started with. */
  readonly variables: readonly string[];
}

interface InDocker {
  /** Inside the container. */
  readonly port: number;
  readonly user: string;
  /** Where its volume is mounted. */
  readonly dataDir: string;
  /** As `NAME=value`, and no secrets. */
  readonly environment: readonly string[];
  /** Reads on from "With no registry in reach, run". */
  readonly withoutRegistry: string;
  /** For `sh`: makes the data ready, then becomes the server. */
  script(id: string): string;
}

interface AsProcess {
  /** Holds a folder for each of the project's servers. */
  dataDir(projectId: string): string;
  /** Gets its programs onto this machine, or says how to. */
  install(server: ServerFolder, task: { progress: Progress; signal: AbortSignal }): Promise<unknown>;
  /** Makes the folder and its data ready, before each start. */
  prepare(server: ServerFolder, variables: Readonly<Record<string, string>>): Promise<void>;
  /** Runs a prepared server on loopback. `mark` must be among the arguments, and no secret may be. */
  command(server: ServerFolder, port: number, mark: string): Promise<Command>;
}

export interface ServerFolder {
  readonly id: string;
  readonly dir: string;
}

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly options: Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'>;
}
