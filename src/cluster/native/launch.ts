import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, open, readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { UserError } from '../../core/errors.ts';
import { announcedNode } from '../readiness/server-info.ts';
import { canHoldLookups, INVENTORY_FILE, inventoryProperties } from '../render/discovery.ts';
import { jvmFlags, nodeProperties } from '../render/etc-files.ts';
import { PLUGIN_DIR, pluginCopy, pluginsInUse } from '../render/plugins.ts';
import { environmentName, type NativeInstall, type Node, type Stack } from '../render/stack.ts';
import type { Secrets } from '../runtime.ts';
import type { Command } from '../services/service.ts';
import { listingFlags } from './class-archive.ts';

export const LOG_FILE = 'server.log';

interface NodeLaunch {
  readonly stack: Stack;
  readonly install: NativeInstall;
  readonly node: Node;
  /** The node's own working folder, which is empty. */
  readonly dir: string;
  readonly generatedDir: string;
  readonly mark: string;
  readonly secrets: Secrets;
}

/** Starts a process that outlives ldk and writes its log into `dir`. Returns its pid. */
export async function launchDetached(
  { program, args, options }: Command,
  dir: string,
  onExit: (code: number | null, signal: NodeJS.Signals | null) => void,
): Promise<number> {
  const log = await open(join(dir, LOG_FILE), 'a');
  try {
    const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', log.fd, log.fd] });
    await once(child.on('exit', onExit), 'spawn');
    child.unref();
    return child.pid as number;
  } catch (cause) {
    throw new UserError(`${program} could not be started: ${(cause as Error).message}`, {
      code: 'node-failed',
      fix: 'Install it again. For Java, JAVA_HOME can point at another.',
      cause,
    });
  } finally {
    await log.close();
  }
}

/** Does what Trino's launcher does, which in older releases needs Python. Returns the JVM's command. */
export async function prepareNode(launch: NodeLaunch): Promise<Command> {
  const { install, node, dir, generatedDir, secrets } = launch;
  await symlink(join(generatedDir, node.role, 'etc'), join(dir, 'etc'));
  await linkPlugins(launch);
  return {
    program: install.java.path,
    args: await javaArguments(launch),
    options: { cwd: dir, env: environment(secrets) },
  };
}

/** Another program on Trino's Java, from the JARs in a folder. */
export function javaCommand(
  { java }: NativeInstall,
  jars: string,
  args: readonly string[],
  cwd: string,
): Command {
  return {
    program: java.path,
    args: ['-cp', join(jars, '*'), ...args],
    options: { cwd, env: environment({}) },
  };
}

/** One of the project's takes the place of Trino's own of that name. */
async function linkPlugins({ stack, install, dir, generatedDir }: NodeLaunch): Promise<void> {
  const builtIn = join(install.home, 'plugin');
  const inUse = pluginsInUse(stack);
  const targets = new Map((inUse ?? (await readdir(builtIn))).map((name) => [name, join(builtIn, name)]));
  for (const plugin of stack.plugins ?? []) targets.set(plugin.name, join(generatedDir, pluginCopy(plugin)));
  // With no plugin.dir, Trino reads `plugin`.
  const links = join(dir, inUse ? PLUGIN_DIR : 'plugin');
  await mkdir(links);
  for (const [name, target] of targets) await symlink(target, join(links, name));
}

async function javaArguments({
  stack,
  install,
  node: { name, role },
  dir,
  mark,
}: NodeLaunch): Promise<string[]> {
  // A running coordinator goes on using a dead worker's address, even after that id announces another.
  // So a node takes up both its former id and its former port, or neither.
  const former = await announcedNode(stack, environmentName(stack.projectId), name);
  const inventory = pathToFileURL(join(dir, INVENTORY_FILE)).href;
  const properties = {
    ...nodeProperties(stack, role),
    'node.id': former?.id ?? `${name}-${Math.floor(Date.now() / 1000)}`,
    ...(former && { 'http-server.http.port': former.port }),
    ...(role === 'coordinator' && canHoldLookups(stack) && inventoryProperties(inventory)),
    'log.levels-file': 'etc/log.properties',
    config: 'etc/config.properties',
  };
  return [
    `-D${mark}`,
    ...['-cp', join(install.home, 'lib', '*')],
    ...jvmFlags(stack, role),
    ...listingFlags(install),
    ...Object.entries(properties).map(([key, value]) => `-D${key}=${value}`),
    'io.trino.server.TrinoServer',
  ];
}

/** As bare as a container's. Java decodes variables by the locale, so it must be a UTF-8 one. */
function environment(secrets: Secrets): NodeJS.ProcessEnv {
  const { PATH, HOME } = process.env;
  return { PATH, HOME, ...secrets, LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
}
