import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { onTestFinished } from 'vitest';
import { readBatches } from '../../../src/engine/load/batches.ts';
import { inspectDataFile } from '../../../src/engine/load/data-file.ts';
import { ingestFields } from '../../../src/engine/load/ingest-fields.ts';
import { withInput } from '../../../src/engine/load/input.ts';
import { withNotations } from '../../../src/engine/load/notation/with-notations.ts';
import { openSource } from '../../../src/engine/load/open-source.ts';
import { unpack } from '../../../src/engine/load/packed-column.ts';
import { projectAt } from '../../support/project-folder.ts';

/** A scratch folder whose name would trip a glob, a SQL string or a partition reader. */
export function folderWith(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "a=[1] it's é-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, files);
  return root;
}

export function write(root, files) {
  projectAt(root).write(files);
}

export async function writeParquet(path, query, options = []) {
  mkdirSync(dirname(path), { recursive: true });
  const instance = await DuckDBInstance.create(':memory:');
  const connection = await instance.connect();
  await connection.run(
    `COPY (${query}) TO '${path.replaceAll("'", "''")}' (${['FORMAT parquet', ...options]})`,
  );
  connection.closeSync();
  instance.closeSync();
}

/** Six rows, with the edges of each type that is copied from Parquet. */
export const PARQUET_EDGES = `SELECT unnest(range(6)) AS n, unnest([true, false]) AS "Source",
unnest([-128, 127]::TINYINT[]) AS tiny, unnest([0, 4294967295]::UINTEGER[]) AS unsigned,
unnest([-9223372036854775808, 9223372036854775807]::BIGINT[]) AS c0,
unnest([-0.05, 0, 99.9]::DECIMAL(4, 2)[]) AS price,
unnest(['-${'9'.repeat(28)}.5', '1e-10']::DECIMAL(38, 10)[]) AS wide,
unnest(['0', '-0', 'nan', '-inf', '5e-324', '0.30000000000000004']::DOUBLE[]) AS double,
unnest(['-0', '0', '-nan', 'inf', '1.1', '3.4028235e38']::REAL[]) AS real,
unnest(['0001-01-01', '1582-10-10', '9999-12-31']::DATE[]) AS day,
unnest(['0001-01-01', '1969-12-31 23:59:59.5', '9999-12-31 23:59:59.999999']::TIMESTAMP[]) AS micros,
unnest(['1969-12-31 23:59:59.000001', '2026-01-01']::TIMESTAMP_NS[]) AS nanos,
unnest(['0001-01-01 00:00:00Z', '2026-10-25 02:30:00.120+02']::TIMESTAMPTZ[]) AS zoned,
unnest([chr(65279) || 'a', '', '~', 'a|😀', chr(0)]) AS text, unnest([' a', '']) AS plain`;

export const declare = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));

/** The column types of a seed or a fixture, and the text that each cell is sent as. */
export async function read(content, { path = 'x.csv', ...options } = {}) {
  const file = await inspectDataFile({ root: folderWith({ [path]: content }), path, ...options });
  const source = await openSource(file);
  return contentsOf(source, file).finally(() => source.close?.());
}

/** The same for what `ingest` would make a new table of, or put in one with these columns. */
export function readInput(input, columns) {
  const settings = input.csv ?? {};
  return withInput(input, undefined, async (source) => {
    const target = { name: { catalog: 'c', schema: 's', table: 't' }, columns };
    const { fields, warnings } = await ingestFields(source, target, [], settings, () => {});
    return withNotations(source, fields, settings, (rows, fields) => contentsOf(rows, { fields, warnings }));
  });
}

async function contentsOf(source, { fields, warnings }) {
  const rows = [];
  for await (const batch of readBatches(source, fields)) {
    const columns = batch.columns.map(unpack);
    for (let row = 0; row < batch.rows; row++) rows.push(columns.map((cells) => cells[row]));
  }
  return { types: Object.fromEntries(fields.map(({ name, type }) => [name, type])), rows, warnings };
}

export const failure = (promise) =>
  promise.then(
    (result) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(result)}`)),
    (error) => error,
  );
