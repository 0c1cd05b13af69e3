import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { sqlmeshBin } from '../sqlmesh.ts';

const SCRIPT = fileURLToPath(new URL('drive-sqlmesh.py', import.meta.url));

/** SQLMesh itself in that folder, with nothing of ldk between. Options are those of its Python API. */
export async function driveSqlmesh(root: string) {
  const python = execa(join(await sqlmeshBin(), 'python'), [SCRIPT], {
    cwd: root,
    extendEnv: false,
    env: { HOME: root, TZ: 'UTC', SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true', MAX_FORK_WORKERS: '1' },
  });
  const answers = python[Symbol.asyncIterator]();
  onTestFinished(async () => {
    python.stdin.end();
    await python;
  });
  return async (command: 'plan' | 'run', options: object) => {
    python.stdin.write(`${JSON.stringify({ command, ...options })}\n`);
    const failure = JSON.parse((await answers.next()).value);
    if (failure) throw new Error(`sqlmesh ${command} failed:\n${failure}`);
  };
}
