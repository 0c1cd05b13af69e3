import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export function userDataDir(): string {
  return resolve(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'ldk');
}

/** Holds a folder for each project. Iceberg stores absolute paths, so data must not move with a project. */
export function projectsDir(): string {
  return join(userDataDir(), 'projects');
}

/** Holds a folder for each release of Trino. It is safe to delete while no cluster runs. */
export function releasesDir(): string {
  return join(userCacheDir(), 'trino');
}

/** Holds an archive of Java classes for each release. It is always safe to delete. */
export function archivesDir(): string {
  return join(userCacheDir(), 'classes');
}

/** Holds ldk's own commands as V8 compiled them. It is always safe to delete. */
export function compiledCodeDir(): string {
  return join(userCacheDir(), 'code');
}

export function userCacheDir(): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ldk');
}
