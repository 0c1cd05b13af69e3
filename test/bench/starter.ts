import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { listIfPresent } from '../../src/core/own-files.ts';
import { poll } from '../../src/core/poll.ts';
import { trinoRelease } from '../support/release.ts';
import { RELEASES, releasedLdk } from '../support/released-ldk.ts';
import type { Comparison } from './comparison.ts';
import { LDK, time, withProject } from './project.ts';

/** `ldk up` of a new starter project on three native nodes, with Trino and its class archive cached. */
export async function compareStarter(runs: number): Promise<Comparison[]> {
  const caches = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  try {
    const timeReleased = await warmed(await releasedLdk(RELEASES['0.1.0']), join(caches, 'released'));
    const timeCurrent = await warmed(LDK, join(caches, 'current'));
    const [ldk, baseline]: [number[], number[]] = [[], []];
    while (ldk.length < runs) {
      baseline.push(await timeReleased());
      ldk.push(await timeCurrent());
    }
    return [{ title: '`up` of a new starter, against release 0.1.0', unit: 's', ldk, baseline, target: 0.7 }];
  } finally {
    await rm(caches, { recursive: true });
  }
}

/** Each ldk has a cache of its own, so that it starts from the class archive that it made itself. */
async function warmed(main: string, cache: string): Promise<() => Promise<number>> {
  const { home, version, java } = await trinoRelease();
  await mkdir(join(cache, 'ldk/trino'), { recursive: true });
  await symlink(home, join(cache, 'ldk/trino', String(version)));
  const own = { XDG_CACHE_HOME: cache, JAVA_HOME: dirname(dirname(java.path)) };
  const hasArchive = (): Promise<unknown> =>
    poll(() => listIfPresent(join(cache, 'ldk/classes')), {
      until: (names) => names.some((name) => name.endsWith('.jsa')),
      everyMs: 500,
      timeoutMs: 300_000,
    });
  const timeUp = (): Promise<number> =>
    withProject({}, async ({ root, env }) => {
      const run = (...args: string[]): ReturnType<typeof time> =>
        time([process.execPath, main, ...args], root, { ...env, ...own });
      await mkdir(root);
      await run('init', '--yes', '--runtime', 'native');
      const { seconds } = await run('up');
      await hasArchive();
      return seconds;
    });
  await timeUp();
  return timeUp;
}
