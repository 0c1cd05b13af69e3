import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { digest } from '../../core/digest.ts';
import { readIfPresent } from '../../core/own-files.ts';
import { archivesDir } from '../../core/user-dirs.ts';
import type { Release } from '../programs/trino.ts';
import { archiveCommand, CLASS_LIST, LISTING_FLAG } from '../render/class-archive.ts';
import { COORDINATOR, type NativeInstall } from '../render/stack.ts';
import { isTested } from '../render/versions.ts';
import { mergeClassLists } from './class-lists.ts';

/** An archive fits only the very Java and JARs that it was made from. */
export async function archivePath({ version, home, java }: Release): Promise<string | undefined> {
  if (!isTested(version)) return undefined;
  const changed = await Promise.all(
    [java.path, join(home, 'lib')].map(async (path) => [path, (await stat(path)).mtimeMs]),
  );
  return join(archivesDir(), `${version}-${digest(changed).slice(0, 12)}.jsa`);
}

/** Listing costs a node 3% of its start. The flag is in no file, so that its going restarts no node. */
export function listingFlags({ classArchive }: NativeInstall): string[] {
  return classArchive && !existsSync(classArchive) ? [LISTING_FLAG] : [];
}

/** Starts a process that outlives ldk, unless the archive exists. */
export async function archiveInBackground(
  { classArchive: archive, home, java }: NativeInstall,
  nodesDir: string,
): Promise<void> {
  if (!archive || existsSync(archive)) return;
  await mkdir(dirname(archive), { recursive: true });
  // Only workers load the classes that read and write tables, and in a short run each sees only some of them.
  const lists = await Promise.all(
    (await readdir(nodesDir)).sort().map((node) => readIfPresent(join(nodesDir, node, CLASS_LIST))),
  );
  // There are none if the archive was deleted after the nodes had started.
  if (!lists.some(Boolean)) return;
  const list = join(nodesDir, COORDINATOR, `merged-${CLASS_LIST}`);
  await writeFile(list, mergeClassLists(lists.map((each) => each ?? '')));
  const [program = '', ...args] = archiveCommand({ java: java.path, home, list, archive });
  const child = spawn(program, args, { cwd: home, detached: true, stdio: 'ignore' });
  await once(child, 'spawn');
  child.unref();
}
