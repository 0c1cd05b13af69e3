import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findJavas, javaFor } from '../../src/cluster/programs/java.ts';
import { DEFAULT_VERSION } from '../../src/cluster/render/versions.ts';
import type { Comparison } from './comparison.ts';
import { LDK, time, withProject } from './project.ts';

const MOST_MB = 350;

/** All that Maven fetches for a first start, against the same with a catalog that takes the whole release. */
export async function compareDownloads(): Promise<Comparison[]> {
  const ldk = await fetchedMb('lakehouse: { type: iceberg }');
  const whole = await fetchedMb('other: { properties: { connector.name: faker } }');
  const title = `The first download, against the whole release (${MOST_MB} MB at most)`;
  return [{ title, unit: 'MB', ldk: [ldk], baseline: [whole], target: MOST_MB / whole }];
}

async function fetchedMb(catalog: string): Promise<number> {
  const settings = `runtime: native\ntrino: { workers: 0 }\ncatalogs: { tpch: { type: tpch }, ${catalog} }\n`;
  const java = javaFor(DEFAULT_VERSION, await findJavas());
  const cache = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  const repository = join(cache, 'maven');
  const empty = {
    XDG_CACHE_HOME: cache,
    MAVEN_OPTS: `${process.env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${repository}`,
    ...(java && { JAVA_HOME: dirname(dirname(java.path)) }),
  };
  try {
    await withProject({ 'ldk.yaml': settings }, ({ root, env }) =>
      time([process.execPath, LDK, 'up', '--no-models'], root, { ...env, ...empty }),
    );
    const paths = await readdir(repository, { recursive: true });
    const stats = await Promise.all(paths.map((path) => stat(join(repository, path))));
    return stats.reduce((sum, each) => sum + (each.isFile() ? each.size : 0), 0) / 1e6;
  } finally {
    // The class archive may still be in the making.
    await rm(cache, { recursive: true, force: true, maxRetries: 5 });
  }
}
