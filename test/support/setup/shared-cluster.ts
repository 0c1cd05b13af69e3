import { spawnSync } from 'node:child_process';
import { LDK, newProject } from '../project-folder.ts';
import { SHARED_SETTINGS } from '../shared-cluster.ts';

/** Starts the cluster, unless LDK_TEST_SHARED_ROOT names a folder kept for tests whose cluster is running. */
export default async function setup() {
  if (process.env.LDK_TEST_SHARED_ROOT) return undefined;
  const project = newProject({ 'ldk.yaml': SHARED_SETTINGS });
  process.env.LDK_TEST_SHARED_ROOT = project.root;
  // After Ctrl-C, Vitest exits with no teardown. First, since another listener removes the cluster's record.
  const stopAtExit = () => spawnSync(process.execPath, [LDK, 'down'], { cwd: project.root });
  process.prependListener('exit', stopAtExit);
  const stop = async () => {
    process.off('exit', stopAtExit);
    project.write({ 'ldk.yaml': SHARED_SETTINGS });
    await project.ldk('down');
  };
  const { exitCode, stderr } = await project.ldk('up', '--no-models');
  if (exitCode === 0) return stop;
  await stop();
  throw new Error(`The shared cluster did not start.\n${stderr}`);
}
