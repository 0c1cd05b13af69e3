import { tableKey } from '../../core/sql/names.ts';
import type { Config } from '../config/config.ts';
import { readTextFile } from '../files/text-file.ts';
import { attempt } from '../problems.ts';
import { inLocalCatalog } from '../python/catalogs.ts';
import { tryTableName } from './table-name.ts';

/** The key of the model that a file which cannot be read seems to define. */
export function modelKeyIn(file: string, config: Config): string | undefined {
  if (!/^models\/.*\.sql$/i.test(file)) return undefined;
  const text = attempt([], () => readTextFile(config.root, file)) ?? '';
  const written = /[(,]\s*name\s+([\w".]+)(?![\w".@])/i.exec(text)?.[1];
  const name = written && tryTableName(written, config.catalog);
  return name ? tableKey(inLocalCatalog(name, config)) : undefined;
}
