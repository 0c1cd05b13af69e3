import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, parse } from 'node:path';
import { type ClusterRecord, findRecord, GENERATED_DIR } from '../../cluster/record.ts';
import { unlessMissing } from '../../core/own-files.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { attempt } from '../../project/problems.ts';

/** Where a project's folder is now. `unreachable`: ldk cannot tell whether it still exists. */
export type FolderState =
  | { readonly folder: 'present' | 'gone' }
  | { readonly folder: 'moved'; readonly movedTo: string }
  | { readonly folder: 'unreachable'; readonly reason: string };

/** From each starting point. It bounds the search to about a second. */
const MOST_FOLDERS = 10_000;
/** Hidden folders include the trash, where a project counts as gone. */
const NOT_SEARCHED = /^(\.|node_modules$)/;

/** Looks at the recorded path, and then around it, and under the home folder and `dir`. */
export function folderFinder(dir: string): (record: ClusterRecord) => Promise<FolderState> {
  const searches = new Map<string, Map<string, string>>();
  const find = async ({ projectId, folder }: ClusterRecord): Promise<FolderState> => {
    const nearest = await nearestExisting(folder.path);
    if (nearest.path === folder.path && (await findRecord(folder.path))?.projectId === projectId)
      return { folder: 'present' };
    const parent = nearest.path === folder.path ? dirname(folder.path) : nearest.path;
    const around = dirname(parent) === parse(parent).root ? [parent] : [parent, dirname(parent)];
    for (const top of [...around, homedir(), attempt([], () => findProjectRoot(dir)) ?? dir]) {
      const found = searches.get(top) ?? (await projectsUnder(top));
      searches.set(top, found);
      const movedTo = found.get(projectId);
      if (movedTo) return { folder: 'moved', movedTo };
    }
    if (nearest.device === folder.device) return { folder: 'gone' };
    return { folder: 'unreachable', reason: 'its disk may not be mounted' };
  };
  return (record) =>
    find(record).catch(({ code }: NodeJS.ErrnoException) => ({
      folder: 'unreachable',
      reason: `it cannot be looked at (${code})`,
    }));
}

async function nearestExisting(path: string): Promise<{ path: string; device: string }> {
  const stats = await stat(path, { bigint: true }).catch(unlessMissing);
  if (stats || path === dirname(path)) return { path, device: String(stats?.dev) };
  return nearestExisting(dirname(path));
}

/** Their folders by project id, nearest first. It follows no link. */
async function projectsUnder(top: string): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const queue = [top];
  for (const path of queue) {
    const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
    const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    if (names.includes(GENERATED_DIR)) {
      const record = await findRecord(path).catch(() => undefined);
      if (record && !found.has(record.projectId)) found.set(record.projectId, path);
    }
    for (const name of names)
      if (queue.length < MOST_FOLDERS && !NOT_SEARCHED.test(name)) queue.push(join(path, name));
  }
  return found;
}
