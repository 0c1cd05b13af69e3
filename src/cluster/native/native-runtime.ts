import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { constants, totalmem } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { listIfPresent, readIfPresent, readJson, writeJson } from '../../core/own-files.ts';
import { findRelease } from '../programs/trino.ts';
import { GENERATED_DIR } from '../record.ts';
import { INVENTORY_FILE } from '../render/discovery.ts';
import { etcFiles } from '../render/etc-files.ts';
import { COORDINATOR, type NativeInstall, type Node, nodesOf, type Stack } from '../render/stack.ts';
import {
  byName,
  type InstallRequest,
  LEAVE_GRACE_MS,
  type NodeState,
  type Runtime,
  SAVE_GRACE_MS,
  type Secrets,
  type Task,
} from '../runtime.ts';
import type { Command } from '../services/service.ts';
import { isService, type Server, serverAddress, serversOf } from '../services/services.ts';
import { linkWarehouse } from '../table-files.ts';
import type { Volumes } from '../volumes.ts';
import { archiveInBackground, archivePath } from './class-archive.ts';
import { dataFolders, folderVolumes, nodesDir, serverFolder, warehouseDir } from './folder-volumes.ts';
import { followFile } from './follow-file.ts';
import { javaCommand, LOG_FILE, launchDetached, prepareNode } from './launch.ts';
import { awaitStart, endProcess, isRunning, type MarkedProcess } from './processes.ts';

const PROCESS_FILE = 'process.json';

interface NodeProcess extends MarkedProcess {
  readonly name: string;
  /** Of everything that the node was started with. The shared secret in it salts the user's secrets. */
  readonly fingerprint: string;
  /** For a service's server: enough to start it again, but for the values of its variables. */
  readonly restart?: Restart | undefined;
}

interface Restart {
  readonly command: Command;
  readonly mark: string;
  readonly variables: readonly string[];
  /** With the variables' values, this gives the fingerprint. */
  readonly settings: string;
}

interface WantedProcess extends Pick<NodeProcess, 'name' | 'fingerprint' | 'stopSignal'> {
  prepare(dir: string, mark: string): Promise<{ command: Command; restart?: Restart }>;
}

/** Runs each node as a JVM on loopback. Data, logs and process records live in the user's data folder. */
export class NativeRuntime implements Runtime {
  readonly name = 'native';
  readonly volumes: Volumes;
  readonly #root: string;
  readonly #projectId: string;
  readonly #dataDir: string;
  readonly #nodesDir: string;
  /** By mark. Only the parent of a process learns how it ended. */
  readonly #exitCodes = new Map<string, number>();

  constructor(root: string, projectId: string) {
    this.#root = root;
    this.#projectId = projectId;
    this.#dataDir = warehouseDir(projectId);
    this.#nodesDir = nodesDir(projectId);
    this.volumes = folderVolumes(projectId);
  }

  async engine(): Promise<undefined> {
    return undefined;
  }

  async memory(): Promise<{ availableMb: number; owner: string }> {
    const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    return { availableMb: bytes / 2 ** 20, owner: 'this machine' };
  }

  async install(request: InstallRequest, task: Task): Promise<NativeInstall> {
    if (process.platform === 'win32') {
      throw new UserError('Trino does not run natively on Windows.', {
        code: 'program-missing',
        fix: 'Start Docker Desktop, or run ldk inside WSL.',
      });
    }
    const release = await findRelease(request, task);
    return {
      runtime: 'native',
      ...release,
      dataDir: this.#dataDir,
      classArchive: await archivePath(release),
    };
  }

  async hostAccess(): Promise<undefined> {
    return undefined;
  }

  async installService(server: Server, task: Task): Promise<undefined> {
    await server.service.native.install?.(serverFolder(this.#projectId, server), task);
  }

  async start(stack: Stack, secrets: Secrets): Promise<void> {
    // Trino first: services are prepared while the JVMs start.
    const wanted = [
      ...nodesOf(stack).map((node) => this.#trinoProcess(stack, node, secrets)),
      ...serversOf(stack).map((server) => this.#serverProcess(stack, server, secrets)),
    ];
    const kept = new Set<string>();
    const unwanted: NodeProcess[] = [];
    for (const old of await this.#processes()) {
      const isCurrent = wanted.some(
        ({ name, fingerprint }) => name === old.name && fingerprint === old.fingerprint,
      );
      if (isCurrent && (await isRunning(old))) kept.add(old.name);
      else unwanted.push(old);
    }
    await this.#remove(unwanted, kept.has(COORDINATOR) ? LEAVE_GRACE_MS : 0);
    await mkdir(this.#dataDir, { recursive: true });
    if (stack.filesRoot) await linkWarehouse(this.#dataDir, stack.filesRoot);
    for (const each of wanted.filter(({ name }) => !kept.has(name))) await this.#launch(each);
  }

  async writeInventory(text: string): Promise<void> {
    const path = join(this.#nodesDir, COORDINATOR, INVENTORY_FILE);
    await writeFile(`${path}.new`, text);
    await rename(`${path}.new`, path);
  }

  archiveClasses(install: NativeInstall): Promise<void> {
    return archiveInBackground(install, this.#nodesDir);
  }

  async nodes(): Promise<NodeState[]> {
    const describe = async (node: NodeProcess): Promise<NodeState> => ({
      name: node.name,
      running: await isRunning(node),
      instance: node.mark,
      handle: `pid ${node.pid}`,
      exitCode: this.#exitCodes.get(node.mark),
    });
    return Promise.all((await this.#processes()).map(describe));
  }

  async log(node: string): Promise<string> {
    return (await readIfPresent(join(this.#nodesDir, node, LOG_FILE))) ?? '';
  }

  async followLog(node: string, signal: AbortSignal): Promise<Readable> {
    const writer = (await this.#processes()).find(({ name }) => name === node);
    const isBeingWritten = async (): Promise<boolean> => writer !== undefined && isRunning(writer);
    return Readable.from(followFile(join(this.#nodesDir, node, LOG_FILE), isBeingWritten, signal));
  }

  async stop(): Promise<void> {
    await this.#remove(await this.#processes(), 0);
  }

  async whileStopped<T>(node: string, secrets: Secrets, work: () => Promise<T>): Promise<T> {
    const found = (await this.#processes()).find(({ name }) => name === node);
    if (!found) return work();
    const { restart } = found;
    if (!restart) {
      throw new UserError(`${node} was started by an earlier ldk.`, {
        code: 'snapshot',
        fix: 'Run `ldk up` first.',
      });
    }
    const variables = valuesOf(restart.variables, secrets);
    // With other values it is neither what it was nor what they ask for, so the next `up` must replace it.
    const fingerprint = digest([restart.settings, variables]) === found.fingerprint ? found.fingerprint : '';
    const prepare: WantedProcess['prepare'] = async (_dir, mark) => {
      const args = restart.command.args.map((arg) => arg.replace(restart.mark, mark));
      return { command: withVariables({ ...restart.command, args }, variables), restart };
    };
    await endProcess(found, SAVE_GRACE_MS);
    return work().finally(() => this.#launch({ ...found, fingerprint, prepare }));
  }

  async hasWarehouse(): Promise<boolean> {
    return existsSync(this.#dataDir);
  }

  async eraseWarehouse(): Promise<void> {
    for (const dir of dataFolders(this.#projectId)) await rm(dir, { recursive: true, force: true });
  }

  #trinoProcess(stack: Stack, node: Node, secrets: Secrets): WantedProcess {
    const install = stack.install as NativeInstall;
    const generatedDir = join(this.#root, GENERATED_DIR);
    return {
      name: node.name,
      fingerprint: digest([etcFiles(stack, node.role), install, secrets]),
      prepare: async (dir, mark) => ({
        command: await prepareNode({ stack, install, node, dir, generatedDir, mark, secrets }),
      }),
    };
  }

  #serverProcess(stack: Stack, server: Server, secrets: Secrets): WantedProcess {
    const { name, ports, service } = server;
    const folder = serverFolder(this.#projectId, server);
    const variables = valuesOf(server.variables, secrets);
    const needed = serversOf(stack).filter((other) => service.needs?.includes(other.service));
    const jars = stack.serviceJars?.[service.name];
    const settings = digest([stack.sharedSecret, ports, needed.map((other) => other.ports), jars]);
    const addressOf = (service: string, id: string): string => serverAddress(stack, { service, id }, 'host');
    return {
      name,
      fingerprint: digest([settings, variables]),
      stopSignal: service.stopSignal,
      async prepare(workDir, mark) {
        const java = (args: readonly string[]): Command =>
          javaCommand(stack.install as NativeInstall, jars ?? workDir, args, workDir);
        await service.native.prepare?.(folder, variables);
        const command = await service.native.command({ ...folder, ports, addressOf, workDir, java }, mark);
        const restart = { command, mark, variables: server.variables, settings };
        return { command: withVariables(command, variables), restart };
      },
    };
  }

  async #launch({ name, fingerprint, stopSignal, prepare }: WantedProcess): Promise<void> {
    const dir = join(this.#nodesDir, name);
    const mark = `ldk.node=${this.#projectId}/${name}/${randomBytes(8).toString('hex')}`;
    await rm(dir, { recursive: true, force: true });
    await mkdir(dir, { recursive: true });
    const { command, restart } = await prepare(dir, mark);
    const pid = await launchDetached(command, dir, (code, signal) => {
      this.#exitCodes.set(mark, signal ? 128 + constants.signals[signal] : (code ?? 0));
    });
    await writeJson(join(dir, PROCESS_FILE), {
      name,
      pid,
      mark,
      fingerprint,
      stopSignal,
      restart,
    } satisfies NodeProcess);
    await awaitStart({ pid, mark });
  }

  async #remove(nodes: readonly NodeProcess[], graceMs: number): Promise<void> {
    await Promise.all(nodes.map((node) => endProcess(node, isService(node.name) ? SAVE_GRACE_MS : graceMs)));
    for (const { name } of nodes) await rm(join(this.#nodesDir, name), { recursive: true, force: true });
  }

  async #processes(): Promise<NodeProcess[]> {
    const names = await listIfPresent(this.#nodesDir);
    const found = await Promise.all(
      names.map((name) => readJson<NodeProcess>(join(this.#nodesDir, name, PROCESS_FILE))),
    );
    return found.filter((node) => node !== undefined).sort(byName);
  }
}

function valuesOf(names: readonly string[], secrets: Secrets): Secrets {
  return Object.fromEntries(names.map((name) => [name, secrets[name] ?? '']));
}

function withVariables(command: Command, variables: Secrets): Command {
  const aliases = Object.entries(command.aliases ?? {}).map(([alias, name]) => [alias, variables[name]]);
  const env = { ...command.options.env, ...variables, ...Object.fromEntries(aliases) };
  return { ...command, options: { ...command.options, env } };
}
