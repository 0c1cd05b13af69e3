import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { withFileLock } from '../../core/lock.ts';
import { listIfPresent } from '../../core/own-files.ts';
import type { Step } from '../../core/progress.ts';
import { userCacheDir } from '../../core/user-dirs.ts';
import type { Task } from '../runtime.ts';
import { DOWNLOAD_TIMEOUT_MS, describeFailure, type Source } from './clients.ts';
import { onPath } from './machine.ts';

/** Something that ldk runs and does not ship. `T` is what a caller needs to run it. */
export interface Program<T> {
  /** Such as "Java 25". */
  readonly title: string;
  /** A suitable copy that the machine has already. */
  find?(): Promise<T | undefined>;
  /** The folder of ldk's own copy. */
  readonly home: string;
  /** Undefined if `home` holds no usable copy. */
  read(home: string): Promise<T | undefined>;
  readonly downloadMb: number;
  /** In order of preference. */
  readonly sources: readonly Source[];
}

export interface Outcome<T> {
  readonly found?: T;
  /** If it was not found, what each package client said. */
  readonly failures: readonly string[];
}

/** While a folder of this suffix lies beside a home, that home is not whole. */
export const PARTIAL = '.partial';

/** The machine's copy, or else the one in ldk's cache. It downloads nothing. */
export async function findProgram<T>(program: Program<T>): Promise<T | undefined> {
  return (await program.find?.()) ?? readCached(program);
}

export function canFetch({ sources }: Program<unknown>): boolean {
  return sources.some(({ client }) => onPath(client));
}

/** Like `findProgram`, but fetches what is missing into ldk's cache, whole or not at all. */
export async function findOrFetch<T>(program: Program<T>, task: Task): Promise<Outcome<T>> {
  const found = await findProgram(program);
  if (found) return { found, failures: [] };
  if (!canFetch(program)) return { failures: program.sources.map(notInstalled) };
  return withDownloadLock(program, task, async () => {
    // Another ldk may have finished first, and be running from that copy.
    const found = await readCached(program);
    if (found) return { found, failures: [] };
    return task.progress.step(`Get ${program.title}`, (step) => trySources(program, step, task.signal));
  });
}

/** Lets one ldk at a time write to a home. */
export function withDownloadLock<T>(
  { title, home }: Pick<Program<unknown>, 'title' | 'home'>,
  { progress, signal }: Task,
  work: () => Promise<T>,
): Promise<T> {
  const lock = join(userCacheDir(), 'locks', `${basename(dirname(home))}-${basename(home)}`);
  // The holder may try each client in turn.
  const request = { command: 'up', progress, signal, waitMs: DOWNLOAD_TIMEOUT_MS * 3 };
  return withFileLock(lock, `The download of ${title}`, request, work);
}

/** The whole copies in a folder of the cache. */
export async function cachedHomes(folder: string): Promise<string[]> {
  return (await listIfPresent(folder)).map((name) => join(folder, name)).filter(isWhole);
}

async function trySources<T>(program: Program<T>, step: Step, signal: AbortSignal): Promise<Outcome<T>> {
  const failures: string[] = [];
  for (const source of program.sources) {
    if (!onPath(source.client)) {
      failures.push(notInstalled(source));
      continue;
    }
    try {
      const found = await fetchFrom(source, program, step, signal);
      step.update(`kept in ${program.home}`);
      return { found, failures: [] };
    } catch (error) {
      signal.throwIfAborted();
      failures.push(`${source.client} ${describeFailure(error)}`);
    }
  }
  step.update('not available');
  return { failures };
}

/** In place, since conda writes the folder's path into the programs. */
async function fetchFrom<T>(
  source: Source,
  program: Program<T>,
  step: Step,
  signal: AbortSignal,
): Promise<T> {
  const { home, downloadMb } = program;
  const scratch = home + PARTIAL;
  // An ldk that was killed leaves both.
  await remove(home, scratch);
  await mkdir(scratch, { recursive: true });
  try {
    step.update(`downloading about ${downloadMb} MB with ${source.client}`);
    await source.fetch({ home, scratch, step, signal });
    const found = await program.read(home);
    if (!found) throw new Error(`the package does not hold ${program.title}`);
    await remove(scratch);
    return found;
  } catch (error) {
    await remove(home, scratch);
    throw error;
  }
}

async function readCached<T>(program: Program<T>): Promise<T | undefined> {
  return isWhole(program.home) ? program.read(program.home) : undefined;
}

function isWhole(home: string): boolean {
  return !home.endsWith(PARTIAL) && !existsSync(home + PARTIAL);
}

function notInstalled({ client }: Source): string {
  return `${client} is not installed`;
}

export async function remove(...folders: string[]): Promise<void> {
  // An unpacking that has failed may still have writes under way.
  for (const folder of folders) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
