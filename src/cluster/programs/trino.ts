import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { listIfPresent } from '../../core/own-files.ts';
import { releasesDir } from '../../core/user-dirs.ts';
import type { Setting } from '../../project/settings/settings.ts';
import { OLDEST_VERSION } from '../../project/settings/settings.ts';
import type { NativeInstall } from '../render/stack.ts';
import { TESTED_VERSIONS } from '../render/versions.ts';
import type { InstallRequest, Task } from '../runtime.ts';
import { describeJavaNeed, findJavas, javaFor } from './java.ts';

export type Release = Pick<NativeInstall, 'version' | 'home' | 'java'>;

/** The release asked for, or else the newest tested one that this machine can get and run. */
export async function findRelease(request: InstallRequest, task: Task): Promise<Release> {
  const javas = await findJavas();
  const named = request.home ? await versionOfHome(request.home, request.version) : request.version;
  const tried: string[] = [];
  for (const version of named ? [named] : TESTED_VERSIONS) {
    const java = javaFor(version, javas);
    const home = request.home?.value ?? join(releasesDir(), String(version));
    const failures = java ? await fetchIfAbsent(version, home, task) : [describeJavaNeed(version, javas)];
    if (java && failures.length === 0) return { version, home, java };
    tried.push(...failures.map((failure) => `Trino ${version}: ${failure}`));
  }
  throw new UserError('Trino cannot run on this machine without Docker.', {
    code: 'program-missing',
    place: request.home?.place,
    details: tried,
    fix:
      'Install and start Docker. Or install that Java (JAVA_HOME may point to it) and one of Maven, micromamba ' +
      'and conda; instead of those, trino.home in ldk.yaml can name an unpacked release.',
  });
}

/** Returns what went wrong, or nothing once the release is in `home`. */
async function fetchIfAbsent(version: number, home: string, task: Task): Promise<string[]> {
  if (await versionAt(home)) return [];
  const { downloadRelease } = await import('./download.ts');
  return downloadRelease(version, home, task);
}

async function versionOfHome(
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

async function versionAt(home: string): Promise<number | undefined> {
  const jars = await listIfPresent(join(home, 'lib'));
  const version = jars.map((jar) => /trino-main-(\d+)/.exec(jar)?.[1]).find(Boolean);
  return version ? Number(version) : undefined;
}
