import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { quoteString } from '../../src/core/sql/quote.ts';
import type { Trino } from '../../src/core/trino/trino.ts';
import type { Comparison } from './comparison.ts';
import { type BenchProject, type Sample, sampleLdk, time, withProject, writeFiles } from './project.ts';

const SLOWEST_ROWS_PER_SECOND = 20_000;
const VALUES_BATCH_ROWS = 1000;
const VALUES_ROWS = 3 * VALUES_BATCH_ROWS;
const TABLE = 'lakehouse.bench.orders';
const RUN_IN_DUCKDB = `import { DuckDBInstance } from '@duckdb/node-api';
const instance = await DuckDBInstance.create();
await (await instance.connect()).run(process.argv[1]);`;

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

/** Whole `ldk ingest` commands, each making a new table from a file, on one native node. */
export function compareIngest(runs: number, rows: number = 1_000_000): Promise<Comparison[]> {
  return withProject({ 'ldk.yaml': 'runtime: native\ntrino: { workers: 0 }\n' }, async (project) => {
    const { trino, port } = await project.start();
    const profile = `[vdk]\ntrino_host=127.0.0.1\ntrino_port=${port}\ntrino_user=trino\ntrino_use_ssl=False\n`;
    await writeFiles(project.root, { 'config.ini': profile });
    for (const size of [rows / 10, rows]) await writeCsv(join(project.root, `${size}.csv`), size);
    const [small, large, parquet, asSql]: [Sample[], Sample[], Sample[], Sample[]] = [[], [], [], []];
    const [duckDb, values]: [number[], number[]] = [[], []];
    for (let run = 0; run < runs; run++) {
      duckDb.push(await convertWithDuckDb(join(project.root, String(rows))));
      small.push(await ingest(project, trino, `${rows / 10}.csv`));
      large.push(await ingest(project, trino, `${rows}.csv`));
      parquet.push(await ingest(project, trino, `${rows}.parquet`));
      asSql.push(await ingest(project, trino, `${rows}.csv`, '--connection', 'trino', '--yes'));
      values.push(await insertValues(trino));
    }
    const againstDuckDb = (format: string, samples: readonly Sample[]): Comparison => ({
      title: `Ingest them from ${format}, against DuckDB turning the CSV into Parquet`,
      unit: 's',
      ldk: samples.map(({ seconds }) => seconds),
      baseline: duckDb,
      target: 4,
    });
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
      againstDuckDb('CSV', large),
      againstDuckDb('Parquet', parquet),
      ...speeds('Ingest them as into another cluster', asSql),
      {
        title: 'Peak memory of ingest, against a tenth of the rows',
        unit: 'MB',
        ldk: megabytes(large),
        baseline: megabytes(small),
        target: 1.5,
      },
      await comparePrinting(project, runs, rows),
    ];
  });
}

/** The file is named by its number of rows. */
async function ingest(
  project: BenchProject,
  trino: Trino,
  file: string,
  ...flags: string[]
): Promise<Sample> {
  const sample = await sampleLdk(project, 'ingest', file, TABLE, ...flags);
  await checkAndDrop(trino, Number.parseInt(file, 10));
  return sample;
}

/** Seconds for a whole Node program, with DuckDB at its defaults. */
async function convertWithDuckDb(stem: string): Promise<number> {
  const copy = `COPY (FROM ${quoteString(`${stem}.csv`)}) TO ${quoteString(`${stem}.parquet`)}`;
  return (await time([process.execPath, '--input-type=module', '-e', RUN_IN_DUCKDB, copy], '.')).seconds;
}

/** The processor time of `ldk sql` for each further row, so that its start does not count. */
async function comparePrinting(project: BenchProject, runs: number, rows: number): Promise<Comparison> {
  await project.ldk('ingest', `${rows / 10}.csv`, TABLE);
  const perRow = async (format: string): Promise<number> => {
    const print = async (limit: number): Promise<number> =>
      (await sampleLdk(project, 'sql', '--format', format, `SELECT * FROM ${TABLE} LIMIT ${limit}`))
        .processorSeconds;
    return (((await print(rows / 10)) - (await print(0))) / (rows / 10)) * 1e6;
  };
  // A command's first run also compiles its code.
  await perRow('table');
  const [ldk, baseline]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    ldk.push(await perRow('table'));
    baseline.push(await perRow('csv'));
  }
  return {
    title: 'Processor time of `sql` as a table, against CSV',
    unit: 'µs a row',
    ldk,
    baseline,
    target: 3,
  };
}

/** Microseconds a row. It is given fewer rows, since its time grows in step with them. */
async function insertValues(trino: Trino): Promise<number> {
  const started = performance.now();
  await trino.query(`CREATE TABLE ${TABLE} (${COLUMNS.map(([name, type]) => `${name} ${type}`)})`);
  for (let first = 0; first < VALUES_ROWS; first += VALUES_BATCH_ROWS) {
    const tuples = Array.from(
      { length: VALUES_BATCH_ROWS },
      (_, offset) => `(${COLUMNS.map(([, type, cell]) => literal(type, cell(first + offset)))})`,
    );
    await trino.query(`INSERT INTO ${TABLE} VALUES ${tuples}`);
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
    `SELECT count(*), sum(id), CAST(max(placed) AS timestamp(3)) FROM ${TABLE}`,
  );
  const expected = [
    rows,
    (rows * (rows + 1)) / 2,
    instant(rows - 1)
      .slice(0, -1)
      .replace('T', ' '),
  ];
  if (String(found) !== String(expected)) throw new Error(`The table has ${found}, not ${expected}.`);
  await trino.query(`DROP TABLE ${TABLE}`);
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
