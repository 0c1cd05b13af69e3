import { existsSync } from 'node:fs';
import { link, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import picomatch from 'picomatch';
import { readJson } from '../../core/own-files.ts';
import { packageFile } from '../../core/package-files.ts';
import type { Step } from '../../core/progress.ts';
import { releasesDir } from '../../core/user-dirs.ts';
import type { Task } from '../runtime.ts';
import { describeFailure, jarsFromMaven } from './clients.ts';
import { onPath } from './machine.ts';
import { PARTIAL, remove, withDownloadLock } from './program.ts';

// A release is mostly plugins that a project does not use, and their own archives repeat each other's JARs. Maven also
// has each JAR by itself, so ldk lays out the part of a release that is in use, and adds to it as projects need more.

/** Which JARs a release has where. A test derives it from the whole release. */
export interface JarList {
  /** By `group:artifact:version[:classifier]`: its folders, `lib` or a plugin's, with spaces between. */
  readonly jars: Readonly<Record<string, string>>;
  /** By a plugin's folder: its main class. */
  readonly plugins: Readonly<Record<string, string>>;
  /** The plugins that only the whole release gives. */
  readonly unlisted: readonly string[];
}

interface Jar {
  /** Under the home. */
  readonly path: string;
  /** A plugin's main class is named in a JAR that is not published, so ldk writes that one. */
  readonly from: { readonly coordinates: string } | { readonly mainClass: string };
}

export function jarListFile(version: number): string {
  return fileURLToPath(packageFile(`templates/releases/${version}.json`));
}

/** Not the whole release's folder, which an earlier ldk would take it for. */
export function jarsHome(version: number): string {
  return join(releasesDir(), `${version}-jars`);
}

/** A home with the JARs that match these patterns. Undefined where that takes the whole release. */
export async function findOrFetchJars(
  version: number,
  patterns: readonly string[],
  task: Task,
): Promise<string | undefined> {
  const list = await readJson<JarList>(jarListFile(version));
  if (!list || list.unlisted.some((name) => patterns.includes(`plugin/${name}/*`))) return undefined;
  const [title, home] = [`Trino ${version}`, jarsHome(version)];
  const isWanted = picomatch([...patterns]);
  const wanted = jarsIn(list).filter(({ path }) => isWanted(path));
  const missing = (): Jar[] => wanted.filter(({ path }) => !existsSync(join(home, path)));
  if (missing().length === 0) return home;
  if (!onPath('mvn')) return undefined;
  return withDownloadLock({ title, home }, task, async () => {
    // Another ldk may have finished first.
    const jars = missing();
    if (jars.length === 0) return home;
    return task.progress.step(`Get the JARs of ${title}`, async (step) => {
      try {
        await addJars(jars, home, step, task.signal);
        step.update(`kept in ${home}`);
        return home;
      } catch (error) {
        task.signal.throwIfAborted();
        step.update(`mvn ${describeFailure(error)}`);
        return undefined;
      }
    });
  });
}

/** Each appears whole or not at all, so the next `up` completes what a kill cut short, and running nodes are safe. */
async function addJars(jars: readonly Jar[], home: string, step: Step, signal: AbortSignal): Promise<void> {
  const partial = home + PARTIAL;
  await remove(partial);
  await mkdir(partial, { recursive: true });
  // The Maven of a killed ldk runs on, and must not write to the files of this attempt.
  const scratch = await mkdtemp(join(partial, 'jars-'));
  try {
    const names = new Map<string, string>();
    for (const { path, from } of jars) {
      if ('coordinates' in from) names.set(from.coordinates, basename(path));
      else await writeFile(join(scratch, basename(path)), await servicesJar(from.mainClass));
    }
    // A partial mirror is likeliest to lack Trino's own, and that should show before the bulk has come.
    const own = [...names].filter(([coordinates]) => coordinates.startsWith('io.trino:'));
    for (const batch of [own, [...names].filter(([coordinates]) => !coordinates.startsWith('io.trino:'))]) {
      if (batch.length > 0) await jarsFromMaven(new Map(batch), { scratch, step, signal });
    }
    for (const { path } of jars) {
      await mkdir(dirname(join(home, path)), { recursive: true });
      await link(join(scratch, basename(path)), join(home, path));
    }
  } finally {
    await remove(partial);
  }
}

/** Named as in the release, but for the longest names, which that shortens. */
function jarsIn({ jars, plugins }: JarList): Jar[] {
  const published = Object.entries(jars).flatMap(([coordinates, folders]) => {
    const name = `${coordinates.replace(':', '_').replaceAll(':', '-')}.jar`;
    return folders.split(' ').map((folder) => ({
      path: `${folder === 'lib' ? '' : 'plugin/'}${folder}/${name}`,
      from: { coordinates },
    }));
  });
  const written = Object.entries(plugins).map(([folder, mainClass]) => ({
    path: `plugin/${folder}/trino-${folder}-services.jar`,
    from: { mainClass },
  }));
  return [...published, ...written];
}

async function servicesJar(mainClass: string): Promise<Uint8Array> {
  const { zipSync } = await import('fflate');
  return zipSync({ 'META-INF/services/io.trino.spi.Plugin': Buffer.from(`${mainClass}\n`) });
}
