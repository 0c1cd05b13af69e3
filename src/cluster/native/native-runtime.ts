import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { constants, totalmem } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { listIfPresent, readIfPresent, readJson, writeJson } from '../../core/own-files.ts';
import { findRelease } from '../programs/trino.ts';
import { GENERATED_DIR, recordDir } from '../record.ts';
import { etcFiles } from '../render/etc-files.ts';
import { isPostgres, type PostgresServer, postgresCatalog, postgresServers } from '../render/postgres.ts';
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
import type { Volumes } from '../volumes.ts';
import { archiveInBackground, archivePath } from './class-archive.ts';
import { folderVolumes } from './folder-volumes.ts';
import { followFile } from './follow-file.ts';
import { type Command, LOG_FILE, launchDetached, prepareNode } from './launch.ts';
import { findPostgres, postgresCommand, postgresDir, preparePostgres } from './postgres.ts';
import { awaitStart, endProcess, isRunning, type MarkedProcess } from './processes.ts';

const PROCESS_FILE = 'process.json';

interface NodeProcess extends MarkedProcess {
  readonly name: string;
  /** Of everything that the node was started with. The shared secret in it salts the user's secrets. */
  readonly fingerprint: string;
}

interface Service extends Pick<NodeProcess, 'name' | 'fingerprint' | 'stopSignal'> {
  prepare(dir: string, mark: string): Promise<Command>;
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
    this.#dataDir = join(recordDir(projectId), 'data');
    this.#nodesDir = join(recordDir(projectId), 'nodes');
    this.volumes = folderVolumes(this.#dataDir, postgresDir(projectId));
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

  async installPostgres(server: PostgresServer): Promise<void> {
    await findPostgres(this.#projectId, server);
  }

  async start(stack: Stack, secrets: Secrets): Promise<void> {
    // Trino first: PostgreSQL is prepared while the JVMs start.
    const wanted = [
      ...nodesOf(stack).map((node) => this.#trinoService(stack, node, secrets)),
      ...postgresServers(stack).map((server) => this.#postgresService(stack, server, secrets)),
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
    for (const service of wanted.filter(({ name }) => !kept.has(name))) await this.#launch(service);
  }

  archiveClasses(install: NativeInstall): Promise<void> {
    return archiveInBackground(install, join(this.#nodesDir, COORDINATOR));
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

  async withoutPostgres<T>(node: string, port: number, work: () => Promise<T>): Promise<T> {
    const found = (await this.#processes()).find(({ name }) => name === node);
    if (!found) return work();
    await endProcess(found, SAVE_GRACE_MS);
    const server = { catalog: postgresCatalog(node), port };
    return work().finally(() =>
      this.#launch({ ...found, prepare: (_dir, mark) => postgresCommand(this.#projectId, server, mark) }),
    );
  }

  async hasWarehouse(): Promise<boolean> {
    return existsSync(this.#dataDir);
  }

  async eraseWarehouse(): Promise<void> {
    for (const dir of [this.#dataDir, postgresDir(this.#projectId)])
      await rm(dir, { recursive: true, force: true });
  }

  #trinoService(stack: Stack, node: Node, secrets: Secrets): Service {
    const install = stack.install as NativeInstall;
    const generatedDir = join(this.#root, GENERATED_DIR);
    return {
      name: node.name,
      fingerprint: digest([etcFiles(stack, node.role), install, secrets]),
      prepare: (dir, mark) => prepareNode({ stack, install, node, dir, generatedDir, mark, secrets }),
    };
  }

  #postgresService({ sharedSecret }: Stack, server: PostgresServer, secrets: Secrets): Service {
    const login = Object.fromEntries(Object.values(server.login).map((name) => [name, secrets[name] ?? '']));
    return {
      name: server.name,
      fingerprint: digest([sharedSecret, server.port, login]),
      // On SIGTERM it would wait for its clients to leave.
      stopSignal: 'SIGINT',
      prepare: (_dir, mark) => preparePostgres(this.#projectId, server, mark, login),
    };
  }

  async #launch({ name, fingerprint, stopSignal, prepare }: Service): Promise<void> {
    const dir = join(this.#nodesDir, name);
    const mark = `ldk.node=${this.#projectId}/${name}/${randomBytes(8).toString('hex')}`;
    await rm(dir, { recursive: true, force: true });
    await mkdir(dir, { recursive: true });
    const pid = await launchDetached(await prepare(dir, mark), dir, (code, signal) => {
      this.#exitCodes.set(mark, signal ? 128 + constants.signals[signal] : (code ?? 0));
    });
    await writeJson(join(dir, PROCESS_FILE), {
      name,
      pid,
      mark,
      fingerprint,
      stopSignal,
    } satisfies NodeProcess);
    await awaitStart({ pid, mark });
  }

  async #remove(nodes: readonly NodeProcess[], graceMs: number): Promise<void> {
    await Promise.all(nodes.map((node) => endProcess(node, isPostgres(node.name) ? SAVE_GRACE_MS : graceMs)));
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
