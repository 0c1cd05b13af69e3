import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { newRecord, saveRecord } from '../../cluster/record.ts';
import type { Progress } from '../../core/progress.ts';
import { userDataDir } from '../../core/user-dirs.ts';
import { link } from '../../project/files/link.ts';
import { NOT_SOURCES } from './git-base.ts';

/** Folders that last as long as one `ldk ci`. */
export interface Scratch {
  /** Links to the project's files. To ldk it is another project, so it has a cluster of its own. */
  readonly clusterRoot: string;
  readonly baseFolder: string;
  readonly statePath: string;
}

/** Waits for its input to close, which happens however `ldk ci` ends. No handler of its own would survive `kill -9`. */
const CLEAN_UP = `
const [folder, ...prune] = process.argv.slice(1);
process.stdin.resume().on('close', () => {
  require('node:fs').rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  process.exitCode = require('node:child_process').spawnSync(process.execPath, prune).status ?? 1;
});`;

/** Afterwards the cluster is stopped, and it and the folders are deleted. `ldk` is the path of the command's script. */
export async function withScratch<T>(
  { root, ldk, progress }: { readonly root: string; readonly ldk: string; readonly progress: Progress },
  work: (scratch: Scratch) => Promise<T>,
): Promise<T> {
  // Not the system's temporary folder, which a Docker engine in a VM may not see.
  const parent = join(userDataDir(), 'ci');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parent, 'run-'));
  const clusterRoot = join(folder, 'cluster');
  await mkdir(clusterRoot);
  const record = await newRecord(clusterRoot);
  await saveRecord(record);
  const cleaner = spawn(process.execPath, ['-e', CLEAN_UP, folder, ldk, 'prune', record.projectId, '--yes'], {
    cwd: parent,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleaned = once(cleaner, 'exit');
  try {
    for (const name of await readdir(root))
      if (!NOT_SOURCES.includes(name)) await link(root, name, join(clusterRoot, name));
    return await work({ clusterRoot, baseFolder: join(folder, 'base'), statePath: join(folder, 'state.db') });
  } finally {
    cleaner.stdin.end();
    const [status] = await progress.step('Stop the cluster', () => cleaned);
    if (status !== 0) progress.warn(`The cluster may still be there. Run \`ldk prune ${record.projectId}\`.`);
  }
}
