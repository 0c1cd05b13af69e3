import { dirname, join } from 'node:path';
import { pythonPackageBin } from './virtual-environment.ts';

/** The bin folder of a virtual environment with SQLMesh: LDK_TEST_SQLMESH_VENV, or one that is made once. */
export async function sqlmeshBin() {
  const given = process.env.LDK_TEST_SQLMESH_VENV;
  return given ? join(given, 'bin') : pythonPackageBin('sqlmesh', '0.236.4', '[trino]');
}

/** Makes that environment the active one, so that ldk installs no SQLMesh of its own. */
export async function activateSqlmesh() {
  process.env.VIRTUAL_ENV = dirname(await sqlmeshBin());
}
