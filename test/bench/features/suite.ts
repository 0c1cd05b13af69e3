import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { count } from '../../../src/core/words.ts';
import { activateSqlmesh } from '../../support/sqlmesh.ts';
import type { Comparison } from '../comparison.ts';
import { type Files, withProject, writeFiles } from '../project.ts';
import {
  timeBuild,
  timeChecks,
  timeFileCommands,
  timeLibrary,
  timeReaders,
  timeReview,
  timeSnapshots,
} from './commands.ts';
import {
  chainedModels,
  checkedModels,
  layeredModels,
  longModels,
  pythonModels,
  sourceSql,
  wideModels,
} from './inputs.ts';
import { timeServedChecks, timeServedDiffs, timeServers } from './servers.ts';
import { newTrial, type Trial } from './trial.ts';

const GROWTH = 10;
/** One timing of less than this is too rough to have a target. */
const NOISE_S = 0.1;
const QUANTITIES = [
  ['seconds', 's'],
  ['megabytes', 'MB'],
] as const;

interface Workload {
  /** What `size` counts. */
  readonly of: string;
  readonly size: number;
  readonly files: (size: number) => Files;
  /** Absent where no cluster is needed. */
  readonly lakehouse?: 'embedded' | 'rest';
  readonly sourceRows?: (size: number) => number;
  readonly parts: readonly ((trial: Trial) => Promise<void>)[];
}

const READERS = [timeReaders, timeLibrary, timeServers];

const WORKLOADS: readonly Workload[] = [
  { of: 'chained models', size: 5000, files: chainedModels, parts: [timeFileCommands] },
  {
    of: 'models',
    size: 200,
    files: layeredModels,
    lakehouse: 'embedded',
    parts: [timeBuild, ...READERS, timeSnapshots],
  },
  {
    of: 'columns',
    size: 2000,
    files: wideModels,
    lakehouse: 'embedded',
    parts: [timeFileCommands, timeBuild, ...READERS, timeReview],
  },
  {
    of: 'days',
    size: 1100,
    files: longModels,
    lakehouse: 'embedded',
    sourceRows: (days) => days * 24,
    parts: [timeBuild, timeReaders],
  },
  {
    of: 'tests, audits and rules',
    size: 200,
    files: checkedModels,
    lakehouse: 'embedded',
    parts: [timeBuild, timeChecks, timeServedChecks],
  },
  {
    of: 'models in a REST lakehouse',
    size: 20,
    files: layeredModels,
    lakehouse: 'rest',
    parts: [timeBuild, timeReview, timeServedDiffs],
  },
  { of: 'Python macro calls', size: 100, files: pythonModels, lakehouse: 'embedded', parts: [timeBuild] },
];

/**
 * Times each feature once through each of its interfaces, at a large size against a tenth of it, on one native node.
 * `scale` multiplies every size.
 */
export async function compareFeatures(scale: number): Promise<Comparison[]> {
  await activateSqlmesh();
  const comparisons: Comparison[] = [];
  for (const workload of WORKLOADS) {
    const size = Math.ceil((workload.size * scale) / GROWTH);
    // A cold node would slow the small size only, and so hide growth.
    const warmUp = workload.lakehouse ? [size + 1] : [];
    const [small, large] = (await measure(workload, [...warmUp, size, size * GROWTH])).slice(-2);
    const sized = `${count(size * GROWTH, workload.of, workload.of)}, against a tenth`;
    for (const [quantity, unit] of QUANTITIES) {
      for (const [title, amount] of large?.[quantity] ?? []) {
        comparisons.push({
          title: `${title}: ${sized}`,
          unit,
          ldk: [amount],
          baseline: [small?.[quantity].get(title) ?? Number.NaN],
          ...((unit === 'MB' || amount > NOISE_S) && { target: GROWTH }),
        });
      }
    }
  }
  return comparisons;
}

function measure(
  { files, lakehouse, sourceRows, parts }: Workload,
  sizes: readonly number[],
): Promise<Trial[]> {
  const settings = `runtime: native
trino: { workers: 0 }
catalogs: { tpch: { type: tpch }, lakehouse: { type: iceberg, local: ${lakehouse ?? 'embedded'} } }
`;
  return withProject({ 'ldk.yaml': settings }, async (project) => {
    const cluster = lakehouse && (await project.start());
    await cluster?.trino.query('CREATE SCHEMA lakehouse.raw');
    const trials: Trial[] = [];
    for (const size of sizes) {
      await cluster?.trino.query(sourceSql(sourceRows?.(size) ?? 100));
      for (const folder of ['models', 'dq', 'tests'])
        await rm(join(project.root, folder), { recursive: true, force: true });
      await writeFiles(project.root, { ...files(size), 'config.yaml': configText(cluster?.port) });
      const trial = newTrial(project);
      for (const part of parts) await part(trial);
      trials.push(trial);
    }
    return trials;
  });
}

/** The gateway `team`, which `pull` reads from, is the same cluster. */
function configText(port: number | undefined): string {
  const team = `  team:
    connection: { type: trino, host: 127.0.0.1, port: ${port}, user: trino, http_scheme: http, catalog: lakehouse }
`;
  return `gateways:
  default:
    connection: { type: trino, catalog: lakehouse }
${port ? team : ''}default_gateway: default
model_defaults: { dialect: trino }
linter: { enabled: true, rules: [ambiguousorinvalidcolumn] }
`;
}
