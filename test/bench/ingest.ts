import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Trino } from '../../src/core/trino/trino.ts';
import type { Comparison } from './comparison.ts';
import { type BenchProject, type Sample, sampleLdk, withProject, writeFiles } from './project.ts';

const SLOWEST_ROWS_PER_SECOND = 20_000;
const VALUES_BATCH_ROWS = 1000;
const VALUES_ROWS = 3 * VALUES_BATCH_ROWS;

/** Each column's name, the type that `ingest` infers, and its text in row `n`. */
const COLUMNS: readonly (readonly [string, string, (n: number) => string])[] = [
  ['id', 'bigint', (n) => String(n + 1)],
  ['customer', 'varchar', (n) => `customer ${n % 9973}`],
  ['amount', 'decimal(18,2)', (n) => (((n * 3701) % 10_000_000) / 100).toFixed(2)],
  ['due', 'date', (n) => instant(n).slice(0, 10)],
  ['placed', 'timestamp(6)', (n) => instant(n).slice(0, -1).replace('T', ' ')],
  ['paid', 'boolean', (n) => String(n % 3 > 0)],
  ['country', 'varchar', (n) => ['DE', 'FR', 'US'][n % 3] ?? ''],
  ['quantity', 'bigint', (n) => String(n % 977)],
];

/** Whole `ldk ingest` commands, each making a new table from a CSV file, on one native node. */
export function compareIngest(runs: number, rows: number = 1_000_000): Promise<Comparison[]> {
  return withProject({ 'ldk.yaml': 'runtime: native\ntrino: { workers: 0 }\n' }, async (project) => {
    const { trino, port } = await project.start();
    const profile = `[vdk]\ntrino_host=127.0.0.1\ntrino_port=${port}\ntrino_user=trino\ntrino_use_ssl=False\n`;
    await writeFiles(project.root, { 'config.ini': profile });
    for (const size of [rows / 10, rows]) await writeCsv(join(project.root, `${size}.csv`), size);
    const [small, large, asSql, values]: [Sample[], Sample[], Sample[], number[]] = [[], [], [], []];
    for (let run = 0; run < runs; run++) {
      small.push(await ingest(project, trino, rows / 10));
      large.push(await ingest(project, trino, rows));
      asSql.push(await ingest(project, trino, rows, '--connection', 'trino', '--yes'));
      values.push(await insertValues(trino));
    }
    const speeds = (title: string, samples: readonly Sample[]): Comparison[] => {
      const measured = { unit: 'µs a row', ldk: samples.map(({ seconds }) => (seconds / rows) * 1e6) };
      const limit = 1e6 / SLOWEST_ROWS_PER_SECOND;
      return [
        { ...measured, title: `${title}, against 20,000 rows a second`, baseline: [limit], target: 1 },
        { ...measured, title: 'The same, against batched INSERT … VALUES', baseline: values, target: 1 / 50 },
      ];
    };
    const megabytes = (samples: readonly Sample[]): number[] => samples.map((sample) => sample.megabytes);
    return [
      ...speeds(`Ingest ${rows.toLocaleString('en-US')} rows`, large),
      ...speeds('Ingest them as into another cluster', asSql),
      {
        title: 'Peak memory of ingest, against a tenth of the rows',
        unit: 'MB',
        ldk: megabytes(large),
        baseline: megabytes(small),
        target: 1.5,
      },
    ];
  });
}

async function ingest(
  project: BenchProject,
  trino: Trino,
  rows: number,
  ...flags: string[]
): Promise<Sample> {
  const sample = await sampleLdk(project, 'ingest', `${rows}.csv`, 'lakehouse.bench.orders', ...flags);
  await checkAndDrop(trino, rows);
  return sample;
}

/** Microseconds a row. It is given fewer rows, since its time grows in step with them. */
async function insertValues(trino: Trino): Promise<number> {
  const started = performance.now();
  await trino.query(
    `CREATE TABLE lakehouse.bench.orders (${COLUMNS.map(([name, type]) => `${name} ${type}`)})`,
  );
  for (let first = 0; first < VALUES_ROWS; first += VALUES_BATCH_ROWS) {
    const tuples = Array.from(
      { length: VALUES_BATCH_ROWS },
      (_, offset) => `(${COLUMNS.map(([, type, cell]) => literal(type, cell(first + offset)))})`,
    );
    await trino.query(`INSERT INTO lakehouse.bench.orders VALUES ${tuples}`);
  }
  const microseconds = ((performance.now() - started) * 1000) / VALUES_ROWS;
  await checkAndDrop(trino, VALUES_ROWS);
  return microseconds;
}

/** Plain literals, as someone would write them who wants them fast: casts are slower still. */
function literal(type: string, text: string): string {
  if (type === 'varchar') return `'${text}'`;
  return /^(?:date|timestamp)/.test(type) ? `${type.replace('(6)', '')} '${text}'` : text;
}

async function checkAndDrop(trino: Trino, rows: number): Promise<void> {
  const { rows: found } = await trino.query(
    'SELECT count(*), sum(id), CAST(max(placed) AS timestamp(3)) FROM lakehouse.bench.orders',
  );
  const expected = [
    rows,
    (rows * (rows + 1)) / 2,
    instant(rows - 1)
      .slice(0, -1)
      .replace('T', ' '),
  ];
  if (String(found) !== String(expected)) throw new Error(`The table has ${found}, not ${expected}.`);
  await trino.query('DROP TABLE lakehouse.bench.orders');
}

function writeCsv(path: string, rows: number): Promise<void> {
  function* lines(): Generator<string> {
    yield `${COLUMNS.map(([name]) => name)}\n`;
    for (let n = 0; n < rows; n++) yield `${COLUMNS.map(([, , cell]) => cell(n))}\n`;
  }
  return pipeline(lines(), createWriteStream(path));
}

function instant(n: number): string {
  return new Date(Date.UTC(2025, 0) + n * 30_001).toISOString();
}
