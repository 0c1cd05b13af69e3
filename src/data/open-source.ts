import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { UserError } from '../errors.ts';
import type { CsvSettings } from '../project/model.ts';
import { openCsv } from './csv/csv-source.ts';
import { openDuckDb } from './duckdb.ts';
import { openParquet } from './parquet-source.ts';
import type { Source } from './source.ts';

export interface FileLocation {
  readonly root: string;
  /** Relative to `root`. A name that ends in .parquet is Parquet; any other is delimited text. */
  readonly path: string;
  readonly csv?: CsvSettings | undefined;
}

export async function openSource(
  { root, path, csv = {} }: FileLocation,
  signal?: AbortSignal,
): Promise<Required<Source>> {
  const location = { path, absolutePath: resolve(root, path) };
  await refuseMissing(location.absolutePath, path);
  const duckDb = await openDuckDb(signal);
  try {
    const source = await (/\.parquet$/i.test(path)
      ? openParquet(duckDb, location)
      : openCsv(duckDb, location, csv));
    const close = async (): Promise<void> => {
      duckDb.close();
      await source.close?.();
    };
    return { ...source, close };
  } catch (error) {
    duckDb.close();
    throw error;
  }
}

async function refuseMissing(absolutePath: string, path: string): Promise<void> {
  const found = await stat(absolutePath).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
  });
  if (!found?.isFile()) {
    throw new UserError(`There is no file ${path}.`, { place: { file: path }, fix: 'Correct the path.' });
  }
}
