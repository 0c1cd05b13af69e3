import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const VERSION = '0.236.4';

/** The bin folder of a virtual environment with SQLMesh: LDK_TEST_SQLMESH_VENV, or one that is made once. */
export async function sqlmeshBin() {
  const given = process.env.LDK_TEST_SQLMESH_VENV;
  if (given) return join(given, 'bin');
  const venv = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), `ldk-test-sqlmesh-${VERSION}`);
  const complete = join(venv, 'complete');
  if (!existsSync(complete)) {
    await execa('python3', ['-m', 'venv', '--clear', venv]);
    await execa(join(venv, 'bin', 'pip'), ['install', '--quiet', `sqlmesh[trino]==${VERSION}`]);
    writeFileSync(complete, '');
  }
  return join(venv, 'bin');
}
