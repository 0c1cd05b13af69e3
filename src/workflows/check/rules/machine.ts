import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fitSize } from '../../../cluster/fit-stack.ts';
import { choosePort, pinnedPort } from '../../../cluster/ports.ts';
import { COORDINATOR } from '../../../cluster/render/stack.ts';
import { silentProgress } from '../../../core/progress.ts';
import { userDataDir } from '../../../core/user-dirs.ts';
import { count } from '../../../core/words.ts';
import { fail, warn } from '../../../project/fault.ts';
import { formatMemory } from '../../../project/settings/memory.ts';
import { outputOf } from '../output-of.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

/** Trino refuses to start with fewer. */
const LEAST_OPEN_FILES = 4096;
const LEAST_DISK_MB = 256;
/** A release of Trino, unpacked. */
const AMPLE_DISK_MB = 2048;

export const memory: Rule = {
  name: 'memory',
  finds: 'Less memory than the nodes need.',
  manual: 'L1',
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
  finds: 'A port that the files name and another program holds.',
  manual: 'L1',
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
  finds: 'Under 256 MiB free for the warehouse. Under 2 GiB is a warning.',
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
  finds: 'A hard limit below 4,096 open files, for native nodes.',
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

async function dockerFolder(): Promise<string> {
  const { engineFailure, findEngine } = await import('../../../cluster/docker/engine.ts');
  const { DockerRootDir } = (await (await findEngine()).api.info().catch(engineFailure)) as {
    DockerRootDir: string;
  };
  if (existsSync(DockerRootDir)) return DockerRootDir;
  throw new Skip('Docker keeps its data where ldk cannot see it.', { fix: 'Look at `docker system df`.' });
}

function nearestFolder(path: string): string {
  return existsSync(path) ? path : nearestFolder(dirname(path));
}
