import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { digest } from '../../core/digest.ts';
import { archivesDir } from '../../core/user-dirs.ts';
import type { Release } from '../programs/trino.ts';
import { archiveCommand, CLASS_LIST } from '../render/class-archive.ts';
import type { NativeInstall } from '../render/stack.ts';
import { isTested } from '../render/versions.ts';

/** An archive fits only the very Java and JARs that it was made from. */
export async function archivePath({ version, home, java }: Release): Promise<string | undefined> {
  if (!isTested(version)) return undefined;
  const changed = await Promise.all(
    [java.path, join(home, 'lib')].map(async (path) => [path, (await stat(path)).mtimeMs]),
  );
  return join(archivesDir(), `${version}-${digest(changed).slice(0, 12)}.jsa`);
}

/** Starts a process that outlives ldk, unless the archive exists. */
export async function archiveInBackground(
  { classArchive: archive, home, java }: NativeInstall,
  coordinatorDir: string,
): Promise<void> {
  if (!archive || existsSync(archive)) return;
  await mkdir(dirname(archive), { recursive: true });
  const list = join(coordinatorDir, CLASS_LIST);
  const [program = '', ...args] = archiveCommand({ java: java.path, home, list, archive });
  const child = spawn(program, args, { cwd: home, detached: true, stdio: 'ignore' });
  await once(child, 'spawn');
  child.unref();
}
