import { expect } from 'vitest';
import type { ClusterStatus } from '../../src/cluster/status.ts';
import { docker } from './docker.ts';
import type { TestProject } from './project-folder.ts';

/** `ldk up --no-models`, which must succeed. Returns what it says of the cluster, and its progress. */
export async function up(project: TestProject, ...flags: string[]) {
  const { exitCode, stdout, stderr } = await project.ldk('up', '--no-models', '--json', ...flags);
  expect(exitCode, stderr).toBe(0);
  return { ...JSON.parse(stdout).cluster, stderr };
}

/** `ldk up --no-models`, which must fail with a message and no stack trace. Returns the error's fields. */
export async function failedUp(project: TestProject, ...flags: string[]) {
  const { exitCode, stdout, stderr } = await project.ldk('up', '--no-models', '--json', ...flags);
  expect(exitCode, stderr).toBe(1);
  expect(stderr).not.toMatch(/^\s+at .*\(.*\)$/m);
  return { ...JSON.parse(stdout).error, stderr };
}

export async function status(project: TestProject): Promise<ClusterStatus> {
  return JSON.parse((await project.ldk('status', '--json')).stdout);
}

/** As a crash would. */
export async function killNodes(project: TestProject, ...names: string[]) {
  const { runtime, nodes } = await status(project);
  for (const { handle } of nodes.filter(({ name }) => names.includes(name))) {
    if (runtime === 'docker') await docker('kill', handle);
    else process.kill(Number(handle.replace('pid ', '')), 'SIGKILL');
  }
}
