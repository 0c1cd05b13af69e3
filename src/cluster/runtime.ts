import type { Readable } from 'node:stream';
import type { Progress } from '../core/progress.ts';
import type { RuntimeName, TrinoSettings } from '../project/settings/settings.ts';
import type { EngineIdentity, Launch } from './record.ts';
import type { ImagePin, Install, Stack } from './render/stack.ts';
import type { Server } from './services/services.ts';
import type { Volumes } from './volumes.ts';

/** A worker that is given time to stop tells the coordinator, which otherwise goes on sending it work. */
export const LEAVE_GRACE_MS = 5_000;
/** For a service that has data to save. */
export const SAVE_GRACE_MS = 10_000;

/** Runs one project's nodes: as containers, or as processes. */
export interface Runtime {
  readonly name: RuntimeName;
  readonly volumes: Volumes;
  /** Which Docker engine this is. Undefined for the native runtime. */
  engine(): Promise<EngineIdentity | undefined>;
  /** The memory that the nodes share, and who has it, such as "this machine". */
  memory(): Promise<{ readonly availableMb: number; readonly owner: string }>;
  /** Gets Trino onto this machine, unless it is here already. */
  install(request: InstallRequest, task: Task): Promise<Install>;
  /** How its nodes can reach the host's loopback address. Undefined if they simply do. */
  hostAccess(): Promise<Stack['hostAccess']>;
  /** Gets a service's programs onto this machine, or says how to. Gives its image's pin, if it needs one. */
  installService(server: Server, task: Task, last?: ImagePin): Promise<ImagePin | undefined>;
  /** Makes the running nodes match the stack and its generated files, leaving unchanged ones alone. */
  start(stack: Stack, secrets: Secrets, signal: AbortSignal): Promise<void>;
  /** Replaces the coordinator's inventory of services, at once and whole, unless it has died. */
  writeInventory(text: string): Promise<void>;
  /** Begins to archive the classes that the nodes have loaded, unless there is an archive already. */
  archiveClasses(install: Install): Promise<void>;
  /** Every node and service's server that was started and not stopped by ldk, dead ones included. */
  nodes(): Promise<NodeState[]>;
  /** What the node has written since it last started. */
  log(node: string): Promise<string>;
  /** The same, and then whatever it adds, until the node ends or `signal` aborts. */
  followLog(node: string, signal: AbortSignal): Promise<Readable>;
  /** Stops every node and keeps the data. */
  stop(): Promise<void>;
  /** Shuts down a service's running server, runs `work`, and starts it again as it was, which may take `secrets`. */
  whileStopped<T>(node: string, secrets: Secrets, work: () => Promise<T>): Promise<T>;
  hasWarehouse(): Promise<boolean>;
  /** Deletes the data of a stopped cluster. */
  eraseWarehouse(): Promise<void>;
}

export interface InstallRequest extends Pick<TrinoSettings, 'image' | 'etcDir' | 'home'> {
  readonly version: number | undefined;
  /** The last start. */
  readonly launch?: Launch | undefined;
  /** What a native cluster uses of a release, as shell patterns under its home. Undefined stands for all of it. */
  readonly jars?: ((version: number) => readonly string[] | undefined) | undefined;
}

/** Values by the name of their environment variable. */
export type Secrets = Readonly<Record<string, string>>;

export interface Task {
  readonly progress: Progress;
  readonly signal: AbortSignal;
}

export interface NodeState {
  readonly name: string;
  readonly running: boolean;
  /** Differs each time that the node is started. */
  readonly instance: string;
  /** Such as "pid 412", or the container's name. */
  readonly handle: string;
  /** Where it is known: 128 plus the signal's number for a node that was killed. */
  readonly exitCode?: number | undefined;
  /** Killed for passing the container's memory limit. */
  readonly overLimit?: boolean;
}

/** By the alphabet, and the workers by number. */
export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name.localeCompare(b.name, 'en', { numeric: true });
}
