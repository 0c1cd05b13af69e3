import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { execa } from 'execa';
import { readIfPresent } from '../../src/core/own-files.ts';
import type { Trino } from '../../src/core/trino/trino.ts';
import { sqlmeshBin } from '../support/sqlmesh.ts';
import type { Comparison } from './comparison.ts';
import { type BenchProject, LDK, type Timed, time, withProject, writeFiles } from './project.ts';
import {
  duckDbModels,
  type Sample,
  SOURCE,
  SOURCE_ROWS,
  sampleModels,
  sampleSeed,
  wideModels,
} from './sample-models.ts';

const MODELS = 100;
/** Of the commands that take only seconds, whatever the number of runs. */
const SHORT_TURNS = 5;
const SEED_ROWS = 20_000;

const SETTINGS = `runtime: native
catalogs: { ours: { type: iceberg }, theirs: { type: iceberg }, sources: { type: iceberg }, tpch: { type: tpch } }
`;

/** One tool, with a folder and a catalog of its own. */
interface Side {
  readonly root: string;
  readonly catalog: string;
  readonly config: string;
  apply(): Promise<Timed>;
}

interface Rig {
  readonly trino: Trino;
  readonly project: BenchProject;
  readonly sides: readonly [ours: Side, theirs: Side];
}

type Pair = readonly [ours: number, theirs: number];

/** ldk and SQLMesh take turns with the same files, on one coordinator with two workers. */
export function compareModels(runs: number): Promise<Comparison[]> {
  return withRig(async (rig) => {
    const [build, unchanged, up, edit]: [Pair[], Pair[], Pair[], Pair[]] = [[], [], [], []];
    for (let run = 1; run <= runs; run++)
      build.push(await applyBoth(rig, sampleModels(`run${run}`, MODELS), 'afresh'));
    for (let turn = 1; turn <= SHORT_TURNS; turn++) {
      const { files, names } = sampleModels(`run${runs}`, MODELS, turn);
      edit.push(await applyBoth(rig, { files, names: names.slice(-1) }, 'on top'));
      const plans = await applyBoth(rig, { files, names: [] }, 'on top');
      unchanged.push(plans);
      up.push([(await rig.project.ldk('up')).seconds, plans[0]]);
    }
    const watched = await editUnderWatch(rig, `run${runs}`);
    return [
      comparison(`First build of ${MODELS} models with audits, against SQLMesh`, build, 1 / 4),
      comparison('`plan` with no change, against SQLMesh', unchanged, 1 / 12),
      comparison('`up` with no change, against that `plan`', up, 1.5),
      comparison('Edit one leaf model and apply, against SQLMesh', edit, 1 / 8),
      comparison('The same under `up --watch`, from the save', watched, 1 / 15),
    ];
  });
}

async function editUnderWatch(rig: Rig, prefix: string): Promise<Pair[]> {
  const { root, env } = rig.project;
  const watcher = execa(process.execPath, [LDK, 'up', '--watch'], { cwd: root, env, reject: false });
  const lines = watcher.iterable({ from: 'stderr' })[Symbol.asyncIterator]();
  const nextRound = async (): Promise<Timed> => {
    const began = performance.now();
    let stderr = '';
    while (!stderr.includes('Watching for saves')) {
      const { done, value } = await lines.next();
      if (done) throw new Error(`The watch has ended:\n${stderr}`);
      stderr += `${value}\n`;
    }
    return { seconds: (performance.now() - began) / 1000, stdout: '', stderr };
  };
  const [ours, theirs] = rig.sides;
  const watching: Rig = { ...rig, sides: [{ ...ours, apply: nextRound }, theirs] };
  const pairs: Pair[] = [];
  try {
    await nextRound();
    for (let turn = 1; turn <= SHORT_TURNS; turn++) {
      const { files, names } = sampleModels(prefix, MODELS, SHORT_TURNS + turn);
      pairs.push(await applyBoth(watching, { files, names: names.slice(-1) }, 'on top'));
    }
    return pairs;
  } finally {
    watcher.kill('SIGINT');
    await watcher;
  }
}

/** ldk needs Python to read this project, but not to see that it has not changed. */
export function compareDialects(runs: number, size: number = MODELS): Promise<Comparison[]> {
  return withRig(async (rig) => {
    const sample = duckDbModels('duck', size);
    const build = await applyBoth(rig, sample, 'afresh');
    const unchanged: Pair[] = [];
    for (let turn = 1; turn <= Math.max(runs, SHORT_TURNS); turn++)
      unchanged.push(await applyBoth(rig, { ...sample, names: [] }, 'on top'));
    const models = `${size} DuckDB models with a Python macro`;
    return [
      comparison(`First build of ${models}, against SQLMesh`, [build]),
      comparison(`\`plan\` of ${models}, with no change, against SQLMesh`, unchanged, 1 / 5),
    ];
  }, 'duckdb');
}

/** An edit to one column of a wide table, which 5 of its readers use. */
export function compareRebuilds(runs: number, readers: number = MODELS): Promise<Comparison[]> {
  return withRig(async (rig) => {
    const countTables = (): Promise<number[]> =>
      Promise.all(
        rig.sides.map(async ({ catalog }) => {
          const { rows } = await rig.trino.query(
            `SELECT 1 FROM ${catalog}.information_schema.tables WHERE table_schema LIKE '%wide' AND table_type = 'BASE TABLE'`,
          );
          return rows.length;
        }),
      );
    await applyBoth(rig, { ...wideModels('wide', readers), names: [] }, 'afresh');
    const [times, tables]: [Pair[], Pair[]] = [[], []];
    for (let run = 1; run <= runs; run++) {
      const before = await countTables();
      times.push(await applyBoth(rig, wideModels('wide', readers, run), 'on top'));
      const [ours = 0, theirs = 0] = (await countTables()).map((now, side) => now - (before[side] ?? 0));
      tables.push([ours, theirs]);
    }
    const title = `Edit a column that 5 of ${readers} readers use`;
    return [
      { ...comparison(`${title}: tables built, against SQLMesh`, tables, 6 / (readers + 1)), unit: 'tables' },
      comparison(`${title}: plan and apply, against SQLMesh`, times),
    ];
  });
}

export function compareSeeds(runs: number): Promise<Comparison[]> {
  return withRig(async (rig) => {
    const pairs: Pair[] = [];
    for (let run = 1; run <= runs; run++)
      pairs.push(await applyBoth(rig, sampleSeed(`run${run}`, SEED_ROWS), 'afresh'));
    return [comparison(`A seed of ${SEED_ROWS} rows, against SQLMesh`, pairs, 1 / 20)];
  });
}

async function withRig(
  work: (rig: Rig) => Promise<Comparison[]>,
  dialect: string = 'trino',
): Promise<Comparison[]> {
  const sqlmesh = join(await sqlmeshBin(), 'sqlmesh');
  return withProject({ 'ldk.yaml': SETTINGS, 'config.yaml': configFor('ours', dialect) }, async (project) => {
    const { trino, port } = await project.start();
    const root = `${project.root}-sqlmesh`;
    const env = { SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true' };
    const flags = ['plan', '--auto-apply', '--no-prompts'];
    const rig: Rig = {
      trino,
      project,
      sides: [
        {
          root: project.root,
          catalog: 'ours',
          config: configFor('ours', dialect),
          apply: () => project.ldk(...flags),
        },
        {
          root,
          catalog: 'theirs',
          config: configFor(
            'theirs',
            dialect,
            `host: 127.0.0.1, port: ${port}, user: trino, http_scheme: http`,
          ),
          apply: () => time([sqlmesh, ...flags], root, env),
        },
      ],
    };
    await trino.query('CREATE SCHEMA sources.bench');
    await trino.query(`CREATE TABLE ${SOURCE} AS ${SOURCE_ROWS}`);
    // Not counted, so that neither side pays for the cluster's first statements.
    await applyBoth(rig, sampleModels('warm', 5), 'afresh');
    return work(rig);
  });
}

function configFor(catalog: string, dialect: string, ...keys: string[]): string {
  return `gateways:
  default:
    connection: { ${['type: trino', `catalog: ${catalog}`, ...keys].join(', ')} }
    state_connection: { type: duckdb, database: state.db }
model_defaults: { dialect: ${dialect} }
`;
}

/** Times each side's plan, then checks that the named models hold the same rows. */
async function applyBoth({ trino, sides }: Rig, sample: Sample, how: 'afresh' | 'on top'): Promise<Pair> {
  const apply = async (side: Side): Promise<number> => {
    for (const name of how === 'afresh' ? ['models', 'seeds', 'state.db', '.cache'] : [])
      await rm(join(side.root, name), { recursive: true, force: true });
    await writeChanged(side.root, { ...sample.files, 'config.yaml': side.config });
    return (await side.apply()).seconds;
  };
  const theirs = await apply(sides[1]);
  const ours = await apply(sides[0]);
  for (const name of sample.names) {
    const [a, b] = await Promise.all(sides.map(({ catalog }) => summarise(trino, `${catalog}.${name}`)));
    if (!isDeepStrictEqual(a, b)) throw new Error(`${name} differs: ${a} in ldk, ${b} in SQLMesh.`);
  }
  return [ours, theirs];
}

/** SQLMesh's cache goes by modification time, so a file that is the same stays untouched. */
async function writeChanged(root: string, files: Sample['files']): Promise<void> {
  for (const [path, text] of Object.entries(files))
    if ((await readIfPresent(join(root, path))) !== text) await writeFiles(root, { [path]: text });
}

async function summarise(trino: Trino, table: string): Promise<unknown> {
  const query = `SELECT count(*), checksum(whole) FROM (SELECT (SELECT t.*) AS whole FROM ${table} AS t)`;
  return (await trino.query(query)).rows;
}

function comparison(title: string, pairs: readonly Pair[], target?: number): Comparison {
  return {
    title,
    unit: 's',
    ldk: pairs.map(([ours]) => ours),
    baseline: pairs.map(([, theirs]) => theirs),
    target,
  };
}
