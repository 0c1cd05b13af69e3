import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { archiveVolume } from '../../src/cluster/docker/class-archive.ts';
import { findCompose } from '../../src/cluster/docker/compose.ts';
import { findEngine, unlessGone } from '../../src/cluster/docker/engine.ts';
import { COMPOSE_LABEL } from '../../src/cluster/docker/named-volumes.ts';
import { schemasQuery } from '../../src/cluster/readiness/catalog-probe.ts';
import { ACTIVE_WORKERS, NODES_AT_WORK } from '../../src/cluster/readiness/readiness.ts';
import { localUrl, serverInfo } from '../../src/cluster/readiness/server-info.ts';
import { composeProject } from '../../src/cluster/render/compose-file.ts';
import { createTrino } from '../../src/core/trino/client.ts';
import type { Comparison } from './comparison.ts';
import { type BenchProject, withProject, writeFiles } from './project.ts';
import { STOCK_PORT, stockFiles } from './stock-stack.ts';

const STOCK_PROJECT = 'ldk-bench-stock';
const CATALOG_FILES = ['catalog/lakehouse.properties', 'catalog/tpch.properties'];
const DEADLINE_MS = 600_000;
const READ_ALL_JARS = 'cat /usr/lib/trino/lib/* /usr/lib/trino/plugin/*/*.jar >/dev/null';

/** What `ldk up` waits for, and how many different rows each answer must have. */
const READY: readonly (readonly [statement: string, rows: number])[] = [
  ['SELECT 1', 1],
  [ACTIVE_WORKERS, 2],
  [NODES_AT_WORK, 3],
  [schemasQuery('lakehouse'), 1],
  [schemasQuery('tpch'), 1],
];

interface Sample {
  readonly seconds: number;
  readonly gib: number;
}

type Round = Record<'first' | 'again' | 'stock', Sample>;

/** A coordinator and two workers with the same catalogs on the same image, started in turns. */
export async function compareStartUp(image: string, runs: number): Promise<Comparison[]> {
  // For both sides: the image is present, and its JARs are in the page cache.
  await execa('docker', ['run', '--rm', '--entrypoint', 'sh', image, '-c', READ_ALL_JARS]);
  const rounds: Round[] = [];
  for (let run = 1; run <= runs; run++) {
    rounds.push(await playRound(image));
    console.error(`run ${run}: ${JSON.stringify(rounds.at(-1))}`);
  }
  const of = (start: 'first' | 'again', key: keyof Sample): Pick<Comparison, 'ldk' | 'baseline'> => ({
    ldk: rounds.map((round) => round[start][key]),
    baseline: rounds.map(({ stock }) => stock[key]),
  });
  return [
    {
      title: '`up` after `down`, against the stock stack',
      unit: 's',
      ...of('again', 'seconds'),
      target: 0.22,
    },
    { title: 'The very first start, against the same', unit: 's', ...of('first', 'seconds'), target: 0.5 },
    { title: 'Memory at ready, against the same', unit: 'GiB', ...of('again', 'gib'), target: 0.33 },
    { title: 'Memory at the very first start', unit: 'GiB', ...of('first', 'gib'), target: 0.6 },
  ];
}

async function playRound(image: string): Promise<Round> {
  const engine = await findEngine();
  const archive = await archiveVolume(engine, image);
  await engine.api.getVolume(archive).remove().catch(unlessGone);
  const settings = `trino: { image: "${image}", workers: 2 }\ncatalogs: { tpch: { type: tpch } }\n`;
  return withProject({ 'ldk.yaml': settings }, async (project) => {
    const first = await startLdk(project);
    // The container that makes the archive has the volume's name.
    await engine.api.getContainer(archive).wait().catch(unlessGone);
    const again = await startLdk(project);
    const read = async (path: string): Promise<[string, string]> => [
      path,
      await readFile(join(project.root, '.ldk/worker/etc', path), 'utf8'),
    ];
    const stockDir = `${project.root}-stock`;
    await writeFiles(
      stockDir,
      stockFiles(image, Object.fromEntries(await Promise.all(CATALOG_FILES.map(read)))),
    );
    return { first, again, stock: await startStock(stockDir) };
  });
}

async function startLdk({ ldk }: BenchProject): Promise<Sample> {
  const { seconds, stdout } = await ldk('up', '--no-models', '--json');
  const gib = await memoryGib(composeProject(JSON.parse(stdout).cluster.projectId));
  await ldk('down');
  return { seconds, gib };
}

async function startStock(cwd: string): Promise<Sample> {
  const [program, ...start] = await findCompose();
  const compose = (...args: string[]): Promise<unknown> =>
    execa(program, [...start, '-p', STOCK_PROJECT, ...args], { cwd });
  const began = performance.now();
  try {
    await compose('up', '--detach');
    await stockIsReady(AbortSignal.timeout(DEADLINE_MS));
    return { seconds: (performance.now() - began) / 1000, gib: await memoryGib(STOCK_PROJECT) };
  } finally {
    await compose('down', '--timeout', '0');
  }
}

async function stockIsReady(signal: AbortSignal): Promise<void> {
  const trino = createTrino({ url: localUrl({ port: STOCK_PORT }), user: 'bench', signal });
  const pause = (): Promise<void> => sleep(250, undefined, { signal });
  while ((await serverInfo({ port: STOCK_PORT }))?.starting !== false) await pause();
  for (const [statement, rows] of READY) {
    while (new Set((await trino.query(statement).catch(() => undefined))?.rows.flat()).size < rows)
      await pause();
  }
}

/** Without the page cache, which is charged to whichever container reads a file first. */
async function memoryGib(project: string): Promise<number> {
  const { api } = await findEngine();
  const containers = await api.listContainers({
    filters: { label: [`${COMPOSE_LABEL}=${project}`] },
  });
  const all = await Promise.all(containers.map(({ Id }) => api.getContainer(Id).stats({ stream: false })));
  const bytes = all.map(({ memory_stats: { stats } }) => (stats as { anon?: number }).anon ?? stats.rss);
  return bytes.reduce((sum, more) => sum + more, 0) / 2 ** 30;
}
