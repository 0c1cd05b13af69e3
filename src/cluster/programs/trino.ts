import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { listIfPresent } from '../../core/own-files.ts';
import { releasesDir } from '../../core/user-dirs.ts';
import { OLDEST_VERSION, type Setting } from '../../project/settings/settings.ts';
import type { NativeInstall } from '../render/stack.ts';
import { DEFAULT_VERSION, TESTED_VERSIONS } from '../render/versions.ts';
import type { InstallRequest, Task } from '../runtime.ts';
import { folderFromConda, fromMaven } from './clients.ts';
import { describeJavaNeed, findJavas, javaProgram } from './java.ts';
import { howToInstall } from './machine.ts';
import { canFetch, findOrFetch, findProgram, type Outcome, type Program } from './program.ts';
import { findOrFetchJars } from './trino-jars.ts';

export type Release = Pick<NativeInstall, 'version' | 'home' | 'java'>;

/** Gives the release's folder. `given` is one that the user has unpacked. */
export function trinoProgram(version: number, given?: string): Program<string> {
  return {
    title: `Trino ${version}`,
    find: async () => given,
    home: join(releasesDir(), String(version)),
    read: async (home) => ((await versionAt(home)) ? home : undefined),
    downloadMb: 800,
    sources: [
      fromMaven('io.trino', 'trino-server', version),
      ...folderFromConda(`trino-server=${version}`, 'opt/trino-server'),
    ],
  };
}

/** The release asked for, or else the newest tested one that this machine can get and run. */
export async function findRelease(request: InstallRequest, task: Task): Promise<Release> {
  const named = request.home ? await versionOfHome(request.home, request.version) : request.version;
  const javas = await findJavas();
  const tried: string[] = [];
  for (const version of named ? [named] : TESTED_VERSIONS) {
    const java = await findOrFetch(javaProgram(version, javas), task);
    const trino = java.found && (await getTrino(version, request, task));
    if (java.found && trino?.found) return { version, home: trino.found, java: java.found };
    const failures = trino?.failures ?? [describeJavaNeed(version, javas), ...java.failures];
    tried.push(...failures.map((failure) => `Trino ${version}: ${failure}`));
  }
  const hasNoClient = !request.home && !canFetch(trinoProgram(DEFAULT_VERSION));
  throw new UserError('Trino cannot run on this machine without Docker.', {
    code: 'program-missing',
    place: request.home?.place,
    details: hasNoClient ? tried.filter((line) => !line.endsWith('is not installed')) : tried,
    fix: hasNoClient
      ? `${howToInstall({ apt: 'maven', dnf: 'maven', brew: 'maven' })}, which brings a Java too, or install and start Docker.`
      : 'Install and start Docker. Or install micromamba or conda, with which ldk fetches Java and Trino; or that ' +
        'Java (JAVA_HOME may point to it) and Maven. Or name an unpacked release in trino.home in ldk.yaml.',
  });
}

/** A whole release that is at hand, else only the JARs in use, else the whole release. */
async function getTrino(
  version: number,
  { home, jars }: InstallRequest,
  task: Task,
): Promise<Outcome<string>> {
  const whole = trinoProgram(version, home?.value);
  const patterns = (await findProgram(whole)) ? undefined : jars?.(version);
  const part = patterns && (await findOrFetchJars(version, patterns, task));
  return part ? { found: part, failures: [] } : findOrFetch(whole, task);
}

export async function versionOfHome(
  { value: home, place }: Setting<string>,
  wanted: number | undefined,
): Promise<number> {
  const version = await versionAt(home);
  if (version !== undefined && version >= OLDEST_VERSION && version === (wanted ?? version)) return version;
  throw new UserError(`There is no Trino ${wanted ?? `${OLDEST_VERSION} or later`} in ${home}.`, {
    code: 'program-missing',
    place,
    fix: 'Point trino.home at an unpacked trino-server release: the folder that holds lib/ and plugin/.',
  });
}

export async function versionAt(home: string): Promise<number | undefined> {
  const jars = await listIfPresent(join(home, 'lib'));
  const version = jars.map((jar) => /trino-main-(\d+)/.exec(jar)?.[1]).find(Boolean);
  return version ? Number(version) : undefined;
}
