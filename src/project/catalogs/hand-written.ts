import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt } from '../problems.ts';
import { readPropertiesFile } from './properties-file.ts';
import { catalogName } from './settings.ts';

/** Enough for `trino/cluster/coordinator/etc/catalog`. */
const DEEPEST = 5;

export interface HandWrittenCatalog {
  readonly name: string;
  readonly file: string;
}

/** The catalog files of a cluster that was set up by hand. Of a coordinator's and a worker's, the former. */
export function findHandWrittenCatalogs(root: string): HandWrittenCatalog[] {
  const isWorkers = (file: string): number => Number(file.includes('worker'));
  const found = new Map<string, HandWrittenCatalog>();
  for (const file of catalogFiles(root, []).sort((a, b) => isWorkers(a) - isWorkers(b) || (a < b ? -1 : 1))) {
    const name = attempt([], () => {
      readPropertiesFile(root, file, { file });
      return catalogName(basename(file, '.properties'), { file });
    });
    if (name && !found.has(name)) found.set(name, { name, file });
  }
  return [...found.values()];
}

function catalogFiles(root: string, path: readonly string[]): string[] {
  return entriesOf(join(root, ...path)).flatMap(({ name, isFolder }) => {
    if (name.startsWith('.') || name === 'node_modules') return [];
    if (isFolder) return path.length < DEEPEST ? catalogFiles(root, [...path, name]) : [];
    return path.at(-1) === 'catalog' && name.endsWith('.properties') ? [[...path, name].join('/')] : [];
  });
}

/** A container's data folder is often closed to the user, and holds no catalog. */
function entriesOf(dir: string): { name: string; isFolder: boolean }[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).map((entry) => ({
      name: entry.name,
      isFolder: entry.isDirectory(),
    }));
  } catch {
    return [];
  }
}
