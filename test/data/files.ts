import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { onTestFinished } from 'vitest';
import { selectBatches } from '../../src/data/batches.ts';
import { inspectDataFile } from '../../src/data/data-file.ts';

/** A scratch folder whose name would trip a glob, a SQL string or a partition reader. */
export function folderWith(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "a=[1] it's é-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, files);
  return root;
}

export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export async function writeParquet(path, query) {
  mkdirSync(dirname(path), { recursive: true });
  const instance = await DuckDBInstance.create(':memory:');
  const connection = await instance.connect();
  await connection.run(`COPY (${query}) TO '${path.replaceAll("'", "''")}' (FORMAT parquet)`);
  connection.closeSync();
  instance.closeSync();
}

export const declare = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));

/** The column types of a file, and the text that each cell is sent as. */
export async function read(content, { path = 'x.csv', ...options } = {}) {
  const file = await inspectDataFile({ root: folderWith({ [path]: content }), path, ...options });
  const rows = [];
  for await (const { select } of selectBatches(file)) {
    rows.push(...JSON.parse(/json_parse\('(.*)'\) AS array/s.exec(select)[1].replaceAll("''", "'")));
  }
  const types = Object.fromEntries(file.columns.map(({ name, type }) => [name, type]));
  return { types, rows, warnings: file.warnings };
}

export const failure = (promise) =>
  promise.then(
    (result) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(result)}`)),
    (error) => error,
  );
