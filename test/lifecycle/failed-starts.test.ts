import { afterAll, afterEach, expect, test } from 'vitest';
import { failedUp } from '../support/cluster-commands.ts';
import { COORDINATOR_LINES, lineOf, MANIFEST, manifest } from '../support/manifest.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

// The faults that only a start can show. Those that are refused beforehand are in cluster/manifest.test.ts.

const project = newProject({ 'config.yaml': '', 'ldk.yaml': 'runtime: native\n' });
afterEach(() => project.ldk('down'));
afterAll(() => project.ldk('reset', '--yes'));

test.each([
  [
    'a heap too small for a worker',
    { workers: { jvmConfig: '-server\n-Xmx16M\n' } },
    '-Xmx16M',
    /^worker-1 died: it ran out of memory.*Raise -Xmx/,
  ],
  [
    'a flag that Java does not know',
    { workers: { jvmConfig: '-Xmx1G\n-XX:+UseG2GC\n' } },
    'UseG2GC',
    /^worker-1 died: Java rejected the flag UseG2GC.*remove this line/,
  ],
  [
    'a property that Trino does not know',
    { replicas: 0, coordinator: { configProperties: `${COORDINATOR_LINES}query.max-memmory=1GB\n` } },
    'max-memmory',
    /^coordinator died: .*'query.max-memmory' was not used.*remove this line/,
  ],
])("%s is traced to the manifest's line", async (_, parts, culprit, explanation) => {
  const files = manifest(parts);
  project.write(files);
  const { message, fix, file, line } = await failedUp(project);
  expect(`${message} ${fix}`).toMatch(explanation);
  expect([file, line]).toEqual([MANIFEST, lineOf(files, culprit)]);
});

test.runIf(THOROUGH)('a JAR that holds no plugin is named', async () => {
  const emptyZip = Buffer.from(`504b0506${'00'.repeat(18)}`, 'hex');
  project.write({ ...manifest({ replicas: 0 }), 'dependencies/java/broken/empty.jar': emptyZip });
  expect(await failedUp(project)).toMatchObject({
    message: expect.stringMatching(/^coordinator died: the plugin broken did not load: No service providers/),
    file: 'dependencies/java/broken',
  });
});
