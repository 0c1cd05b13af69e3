import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { findCompose } from '../src/cluster/docker/compose.ts';
import { findEngine } from '../src/cluster/docker/engine.ts';
import { ACTIVE_WORKERS, NODES_AT_WORK } from '../src/cluster/readiness.ts';
import { localUrl, serverInfo } from '../src/cluster/server-info.ts';
import { composeProject } from '../src/stack/compose-file.ts';
import { createTrino } from '../src/trino/client.ts';
import type { Comparison } from './comparison.ts';
import { STOCK_PORT, stockFiles } from './stock-stack.ts';

const LDK = resolve('dist/cli/main.js');
const STOCK_PROJECT = 'ldk-bench-stock';
const CATALOG_FILES = ['catalog/lakehouse.properties', 'catalog/tpch.properties'];
const DEADLINE_MS = 600_000;

/** What `ldk up` waits for, and how many rows each answer has. */
const READY: readonly (readonly [statement: string, rows: number])[] = [
  ['SELECT 1', 1],
  [ACTIVE_WORKERS, 2],
  [NODES_AT_WORK, 3],
  ["SHOW SCHEMAS FROM lakehouse LIKE 'information_schema'", 1],
  ['SELECT count(*) FROM tpch.tiny.nation', 1],
];

interface Sample {
  readonly seconds: number;
  readonly gib: number;
}

/** A coordinator and two workers with the same catalogs on the same image, started in turns. */
export async function compareStartUp(image: string, runs: number): Promise<Comparison[]> {
  const dir = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  const [ldkDir, stockDir] = [join(dir, 'ldk'), join(dir, 'stock')];
  const [ldk, stock]: [Sample[], Sample[]] = [[], []];
  try {
    await writeFiles(ldkDir, {
      'ldk.yaml': `trino: { image: "${image}", workers: 2 }\ncatalogs: { tpch: { type: tpch } }\n`,
    });
    // Not counted: it pulls the image and reads it into the page cache, for both sides.
    await startLdk(ldkDir);
    const read = async (path: string): Promise<[string, string]> => [
      path,
      await readFile(join(ldkDir, '.ldk/worker/etc', path), 'utf8'),
    ];
    await writeFiles(
      stockDir,
      stockFiles(image, Object.fromEntries(await Promise.all(CATALOG_FILES.map(read)))),
    );
    for (let run = 1; run <= runs; run++) {
      stock.push(await startStock(stockDir));
      ldk.push(await startLdk(ldkDir));
      console.error(`run ${run}: stock ${JSON.stringify(stock.at(-1))}, ldk ${JSON.stringify(ldk.at(-1))}`);
    }
  } finally {
    await rm(dir, { recursive: true });
  }
  const of = (key: keyof Sample): Pick<Comparison, 'ldk' | 'baseline'> => ({
    ldk: ldk.map((sample) => sample[key]),
    baseline: stock.map((sample) => sample[key]),
  });
  return [
    { title: 'Start to ready, against the stock configuration', unit: 's', ...of('seconds'), target: 0.55 },
    { title: 'Memory at ready, against the same', unit: 'GiB', ...of('gib'), target: 0.7 },
  ];
}

async function startLdk(cwd: string): Promise<Sample> {
  const options = { cwd, env: { XDG_DATA_HOME: join(cwd, '..', 'data') } };
  try {
    const { stdout, durationMs } = await execa(
      process.execPath,
      [LDK, 'up', '--no-models', '--json'],
      options,
    );
    return {
      seconds: durationMs / 1000,
      gib: await memoryGib(composeProject(JSON.parse(stdout).cluster.projectId)),
    };
  } finally {
    await execa(process.execPath, [LDK, 'reset', '--yes'], options);
  }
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
  const trino = createTrino({ url: localUrl(STOCK_PORT), user: 'bench', signal });
  const pause = (): Promise<void> => sleep(250, undefined, { signal });
  while ((await serverInfo(STOCK_PORT))?.starting !== false) await pause();
  for (const [statement, rows] of READY) {
    while ((await trino.query(statement).catch(() => undefined))?.rows.length !== rows) await pause();
  }
}

/** Without the page cache, which is charged to whichever container reads a file first. */
async function memoryGib(project: string): Promise<number> {
  const { api } = await findEngine();
  const containers = await api.listContainers({
    filters: { label: [`com.docker.compose.project=${project}`] },
  });
  const all = await Promise.all(containers.map(({ Id }) => api.getContainer(Id).stats({ stream: false })));
  const bytes = all.map(({ memory_stats: { stats } }) => (stats as { anon?: number }).anon ?? stats.rss);
  return bytes.reduce((sum, more) => sum + more, 0) / 2 ** 30;
}

async function writeFiles(dir: string, files: Readonly<Record<string, string>>): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), text);
  }
}
