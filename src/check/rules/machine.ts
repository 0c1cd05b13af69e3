import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fitSize } from '../../cluster/fit-stack.ts';
import { describeJavaNeed, findJavas, javaFor } from '../../cluster/native/java.ts';
import { choosePort, pinnedPort } from '../../cluster/ports.ts';
import type { Runtime } from '../../cluster/runtime.ts';
import { releasesDir, userDataDir } from '../../cluster/user-dirs.ts';
import { UserError } from '../../errors.ts';
import { silentProgress } from '../../progress.ts';
import { fail, warn } from '../../project/fault.ts';
import { formatMemory } from '../../stack/memory.ts';
import { COORDINATOR } from '../../stack/stack.ts';
import { officialImage, TESTED_VERSIONS } from '../../stack/versions.ts';
import { count } from '../../words.ts';
import type { Facts } from '../facts.ts';
import { outputOf } from '../output-of.ts';
import { type Rule, Skip, type Verdict, verdict } from '../rule.ts';

/** Trino refuses to start with fewer. */
const LEAST_OPEN_FILES = 4096;
const LEAST_DISK_MB = 256;
/** A release of Trino, unpacked. */
const AMPLE_DISK_MB = 2048;

export const runtime: Rule = {
  name: 'runtime',
  async check(facts) {
    const found = await facts.findRuntime();
    if (found instanceof UserError) throw found;
    if (found.name === 'native') return checkJava(facts, found);
    const compose = await (await import('../../cluster/docker/compose.ts')).findCompose();
    return verdict([], `A Docker engine answers, and so does \`${compose.join(' ')}\`.`);
  },
};

export const memory: Rule = {
  name: 'memory',
  async check(facts) {
    const chosen = await facts.runtime();
    const { workers, memoryMb } = await fitSize(
      { config: facts.config(), settings: facts.settings(), flags: {} },
      chosen,
    );
    return verdict([], `There is room for ${count(workers + 1, 'node')} of ${formatMemory(memoryMb)}.`);
  },
};

export const port: Rule = {
  name: 'port',
  async check({ record, settings, config, runtime: chosen }) {
    const nodes = record?.launch ? await (await chosen()).nodes() : [];
    const isUp = nodes.some(({ name, running }) => name === COORDINATOR && running);
    const pinned = pinnedPort(undefined, settings(), config());
    const request = { projectId: record?.projectId ?? '', pinned, last: record?.launch?.port, isUp };
    const found = await choosePort(request, silentProgress);
    return verdict([], `Port ${found} is ${isUp && found === request.last ? "the cluster's" : 'free'}.`);
  },
};

export const disk: Rule = {
  name: 'disk',
  async check(facts) {
    const folder =
      (await facts.runtime()).name === 'native' ? nearestFolder(userDataDir()) : await dockerFolder();
    const { bavail, bsize } = await statfs(folder);
    const freeMb = (bavail * bsize) / 2 ** 20;
    const free = `${formatMemory(freeMb)} is free in ${folder}`;
    if (freeMb >= AMPLE_DISK_MB) return verdict([], `${free}.`);
    const fault = freeMb < LEAST_DISK_MB ? fail : warn;
    const fix = `Free some space, so that ${formatMemory(AMPLE_DISK_MB)} is left.`;
    return verdict([fault(`Only ${free}, where the warehouse lives.`, undefined, fix)], '');
  },
};

export const openFiles: Rule = {
  name: 'open-files',
  async check(facts) {
    if ((await facts.runtime()).name === 'docker')
      throw new Skip('Each container is given a limit of its own.');
    // A JVM raises its own limit to the hard one.
    const limit = (await outputOf('sh', ['-c', 'ulimit -Hn']))?.trim();
    if (!limit) throw new Skip('There is no shell to ask.');
    const message = `A process may open ${limit} files, and Trino needs ${LEAST_OPEN_FILES}.`;
    const fix = 'Raise the hard limit, which `ulimit -Hn` shows, then log in again.';
    return verdict(Number(limit) < LEAST_OPEN_FILES ? [fail(message, undefined, fix)] : [], message);
  },
};

export const imageArchitecture: Rule = {
  name: 'image-architecture',
  async check(facts) {
    if ((await facts.runtime()).name === 'native') throw new Skip('The native runtime uses no image.');
    const { engineFailure, findEngine, unlessGone } = await import('../../cluster/docker/engine.ts');
    const { api } = await findEngine();
    const { image } = facts.settings().trino;
    const name = image?.value ?? officialImage(wantedVersion(facts));
    const found = await api.getImage(name).inspect().catch(unlessGone);
    if (!found) throw new Skip(`${name} has not been pulled yet.`);
    const { Arch } = await api.version().catch(engineFailure);
    const message = `${name} is built for ${found.Architecture}, so this ${Arch} engine emulates it: slowly, and Java may crash.`;
    const fix = `Use an image that is built for ${Arch}, or \`runtime: native\`.`;
    return verdict(
      found.Architecture === Arch ? [] : [warn(message, image?.place, fix)],
      `${name} is built for this ${Arch} engine.`,
    );
  },
};

async function checkJava(facts: Facts, native: Runtime): Promise<Verdict> {
  const { trino } = facts.settings();
  const wanted = wantedVersion(facts);
  if (trino.home) {
    // With a folder named, this only looks: it downloads nothing.
    await native.install(
      { ...trino, version: trino.version?.value },
      { progress: silentProgress, signal: facts.signal },
    );
    return verdict([], `There is a Java that runs the Trino in ${trino.home.value}.`);
  }
  const javas = await findJavas();
  const versions: readonly number[] = wanted ? [wanted] : TESTED_VERSIONS;
  for (const version of versions) {
    const java = javaFor(version, javas);
    if (!java) continue;
    if (existsSync(join(releasesDir(), String(version))) || (await hasDownloader())) {
      return verdict([], `Java ${java.major} can run Trino ${version} without Docker.`);
    }
    const fix = 'Install Maven, micromamba or conda, or name an unpacked release in trino.home.';
    return verdict(
      [fail(`Java can run Trino ${version}, but nothing here can download it.`, undefined, fix)],
      '',
    );
  }
  const needs = versions.map((version) => `Trino ${version} ${describeJavaNeed(version, javas)}.`);
  const fix = 'Install that Java (JAVA_HOME may point to it), or use Docker.';
  return verdict([fail(needs.join(' '), trino.version?.place, fix)], '');
}

async function hasDownloader(): Promise<boolean> {
  for (const tool of ['micromamba', 'conda', 'mvn']) if (await outputOf(tool, ['--version'])) return true;
  return false;
}

function wantedVersion({ settings, record }: Facts): number | undefined {
  const kept = record?.launch?.pinned ? record.launch.release : undefined;
  return settings().trino.version?.value ?? (typeof kept === 'number' ? kept : undefined);
}

async function dockerFolder(): Promise<string> {
  const { engineFailure, findEngine } = await import('../../cluster/docker/engine.ts');
  const { DockerRootDir } = (await (await findEngine()).api.info().catch(engineFailure)) as {
    DockerRootDir: string;
  };
  if (existsSync(DockerRootDir)) return DockerRootDir;
  throw new Skip('Docker keeps its data where ldk cannot see it.', { fix: 'Look at `docker system df`.' });
}

function nearestFolder(path: string): string {
  return existsSync(path) ? path : nearestFolder(dirname(path));
}
