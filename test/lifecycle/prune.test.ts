import { existsSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/cluster/open-runtime.ts';
import { serverInfo } from '../../src/cluster/readiness/server-info.ts';
import { findRecord, recordDir } from '../../src/cluster/record.ts';
import { up } from '../support/cluster-commands.ts';
import { hasDocker, postgresImage, testImage } from '../support/docker.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

for (const name of ['native', 'docker'] as const) {
  const inDocker = name === 'docker';
  test.runIf(THOROUGH && (hasDocker || !inDocker))(
    `prune stops and erases a deleted project's ${name} cluster`,
    async () => {
      const project = newProject({
        'ldk.yaml': `runtime: ${name}
trino: { workers: 0${inDocker ? `, image: "${await testImage()}"` : ''} }
catalogs:
  crm: { type: postgres${inDocker ? `, image: "${await postgresImage()}"` : ''} }
`,
      });
      const { projectId, port } = await up(project);
      const runtime = await openRuntime(name, project.root, projectId);
      onTestFinished(() => runtime.stop());
      const { login, sharedSecret } = await findRecord(project.root);
      const report = (await project.ldk('doctor', '--json')).stdout;
      expect(JSON.parse(report).project.cluster).toMatchObject({ state: 'running', runtime: name, port });
      expect(report).not.toContain(sharedSecret);
      expect(await runtime.volumes.list()).toHaveLength(2);
      expect(await serverInfo({ port, login })).toBeDefined();

      const { ldk } = newProject();
      rmSync(project.root, { recursive: true });
      const listed = JSON.parse((await ldk('list', '--json')).stdout).find(
        (each) => each.projectId === projectId,
      );
      expect(listed).toMatchObject({ folder: 'gone', state: 'running', port });
      expect(listed.bytes).toBeGreaterThan(1e7);
      expect(await ldk('prune', projectId)).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining('Stop 1 cluster, and delete'),
      });
      expect((await ldk('prune', projectId, '--yes')).exitCode).toBe(0);
      expect([await serverInfo({ port, login }), await runtime.volumes.list()]).toEqual([undefined, []]);
      expect([await runtime.nodes(), existsSync(recordDir(projectId))]).toEqual([[], false]);
    },
  );
}
