import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, open, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { jvmFlags, nodeProperties } from '../../stack/etc-files.ts';
import { PLUGIN_DIR, pluginsInUse } from '../../stack/plugins.ts';
import { environmentName, type NativeInstall, type Stack } from '../../stack/stack.ts';
import type { Secrets } from '../runtime.ts';
import { announcedPort } from '../server-info.ts';

export const LOG_FILE = 'server.log';

export interface NodeLaunch {
  readonly stack: Stack;
  readonly install: NativeInstall;
  readonly name: string;
  /** The node's own working folder. It is emptied first. */
  readonly dir: string;
  readonly etcDir: string;
  readonly mark: string;
  readonly secrets: Secrets;
  readonly onExit: (code: number | null, signal: NodeJS.Signals | null) => void;
}

/** Does what Trino's launcher does, which in older releases needs Python. Returns the JVM's pid. */
export async function launchNode(launch: NodeLaunch): Promise<number> {
  const { install, dir, secrets } = launch;
  await prepareFolder(launch);
  const log = await open(join(dir, LOG_FILE), 'a');
  try {
    const child = spawn(install.java.path, await javaArguments(launch), {
      cwd: dir,
      env: environment(secrets),
      detached: true,
      stdio: ['ignore', log.fd, log.fd],
    });
    await once(child.on('exit', launch.onExit), 'spawn');
    child.unref();
    return child.pid as number;
  } catch (cause) {
    throw new UserError(`Java could not be started: ${(cause as Error).message}`, {
      fix: 'Install that Java again, or point JAVA_HOME at another.',
      cause,
    });
  } finally {
    await log.close();
  }
}

async function prepareFolder({ stack, install, dir, etcDir }: NodeLaunch): Promise<void> {
  await rm(dir, { recursive: true, force: true });
  await mkdir(join(dir, PLUGIN_DIR), { recursive: true });
  await symlink(etcDir, join(dir, 'etc'));
  await symlink(join(install.home, 'plugin'), join(dir, 'plugin'));
  for (const plugin of pluginsInUse(stack) ?? []) {
    await symlink(join(install.home, 'plugin', plugin), join(dir, PLUGIN_DIR, plugin));
  }
}

async function javaArguments({ stack, install, name, mark }: NodeLaunch): Promise<string[]> {
  // A running coordinator goes on using a dead worker's address, even after that worker announces another.
  const formerPort = await announcedPort(stack.port, environmentName(stack.projectId), name);
  const properties = {
    ...nodeProperties(stack),
    'node.id': name,
    ...(formerPort && { 'http-server.http.port': formerPort }),
    'log.levels-file': 'etc/log.properties',
    config: 'etc/config.properties',
  };
  return [
    mark,
    ...['-cp', join(install.home, 'lib', '*')],
    ...jvmFlags(stack),
    ...Object.entries(properties).map(([key, value]) => `-D${key}=${value}`),
    'io.trino.server.TrinoServer',
  ];
}

/** As bare as a container's. Java decodes variables by the locale, so it must be a UTF-8 one. */
function environment(secrets: Secrets): NodeJS.ProcessEnv {
  const { PATH, HOME } = process.env;
  return { PATH, HOME, ...secrets, LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
}
