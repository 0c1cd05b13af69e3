import { describe, expect, test } from 'vitest';
import { vetManifest } from '../../src/cluster/manifest/follow.ts';
import { startCluster } from '../../src/cluster/start.ts';
import { silentProgress as progress } from '../../src/core/progress.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { COORDINATOR_LINES, lineOf, MANIFEST, manifest, WORKER_LINES } from '../support/manifest.ts';
import type { Files } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';

const rootOf = (files: Files) => scratchProject({ 'config.yaml': '', ...files }).root;
const describeOn = (files: Files, availableMb?: number) =>
  describedStack(rootOf(files), dockerOn(availableMb));
const read = async (files: Files) => {
  const root = rootOf(files);
  return { config: await loadConfig(root), settings: await loadSettings(root) };
};
const heap = (size: string) => ({ jvmConfig: `-Xmx${size}\n` });

describe('refused before anything starts', () => {
  test.each([
    ['F1', { workers: heap('6G') }, '-Xmx6G', 'above the memory limit'],
    ['F1', { workers: heap('4GB') }, '-Xmx4GB', 'Java cannot read'],
    ['F2', { workers: { nodeProperties: 'node.environment=other\n' } }, '=other', 'no worker will register'],
    [
      'F2',
      { workers: { configProperties: WORKER_LINES.replace('false', 'true') } },
      '=true',
      'will not form',
    ],
    [
      'F3',
      { workers: { nodeProperties: 'node.environment=dataos\nnode.id=w\n' } },
      'node.id',
      'the same one',
    ],
    [
      'F9',
      { workers: { configProperties: `${WORKER_LINES}query.max-memory-per-node=2GB\n` } },
      '2GB',
      'than the heap',
    ],
    [
      'F10',
      { workers: { configProperties: `${WORKER_LINES}discovery.uri=http://a\n` } },
      'discovery',
      'repeats',
    ],
    [
      'F10',
      { coordinator: { configProperties: 'task.concurrency=4\n' } },
      'configProperties',
      'lacks coordinator=true',
    ],
    ['a depot', { depots: ['lakehouse', 'a b'] }, 'a b', 'must be a depot address'],
  ])('%s: %j', async (_, parts, culprit, message) => {
    const files = manifest(parts);
    // No Trino is there, so a start that got further would fail in another way.
    const project = await read({ ...files, 'ldk.yaml': 'trino: { home: nowhere }' });
    await expect(
      startCluster({ ...project, flags: {}, progress, signal: new AbortController().signal }),
    ).rejects.toMatchObject({
      message: expect.stringContaining(message),
      place: { file: MANIFEST, line: lineOf(files, culprit) },
      fix: expect.stringContaining('manifest: false'),
    });
  });

  test.each([
    ['no -Xmx', manifest({ workers: { jvmConfig: '-server\n' } }), [/No -Xmx is set for the workers/]],
    [
      'a heap that ldk.yaml replaces',
      { ...manifest({ workers: heap('6G') }), 'ldk.yaml': 'trino: { memory: 1Gi }' },
      [/6G/],
    ],
    ['a heap equal to the limit', manifest({ workers: heap('4G') }), []],
    ['a fault elsewhere', { [MANIFEST]: `${manifest()[MANIFEST]}  api: { replicas: many }\n` }, []],
    ['a manifest that is turned off', { [MANIFEST]: '[', 'ldk.yaml': 'manifest: false' }, []],
  ])('but not %s', async (_, files, warnings) => {
    const { config, settings } = await read(files);
    expect(vetManifest(config, settings)).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
  });
});

describe('size', () => {
  const large = manifest({ replicas: 3, coordinator: heap('1G'), workers: heap('3G') });

  test.each([
    ["is the manifest's where it fits", {}, 32_768, 3, [1024, 3072]],
    ['shrinks to the machine', {}, 6144, 2, [1024, 1075]],
    [
      "is ldk.yaml's where that speaks",
      { 'ldk.yaml': 'trino: { workers: 1, memory: 2Gi }' },
      32_768,
      1,
      [1433, 1433],
    ],
    ['is the usual with the manifest off', { 'ldk.yaml': 'manifest: false' }, 32_768, 2, [1433, 1433]],
  ])('%s', async (_, more, availableMb, workers, heaps) => {
    const { stack, files } = await describeOn({ ...large, ...more }, availableMb);
    const heapOf = (role: string) => files[`${role}/etc/jvm.config`]?.match(/(?<=-Xmx)\d+/g)?.map(Number);
    expect([stack.workers, ['coordinator', 'worker'].flatMap(heapOf)]).toEqual([workers, heaps]);
  });

  test('scales the memory caps with the heap, and says so', async () => {
    const workers = { ...heap('3G'), configProperties: `${WORKER_LINES}query.max-memory-per-node=1.5GB\n` };
    const { stack, files } = await describeOn(manifest({ workers }), 4096);
    expect(files['worker/etc/config.properties']).toContain('\nquery.max-memory-per-node=537MB\n');
    expect(stack.deployment?.adaptations).toContain('a heap of 1 GiB in place of 3 GiB');
  });
});

test("stock JVM flags leave ldk's start-up tuning in force", async () => {
  const jvmConfig = '-server\n-Xms3G\n-Xmx3G\n-XX:+UseG1GC\n-XX:+HeapDumpOnOutOfMemoryError\n-Dcolour=red\n';
  const { files } = await describeOn(manifest({ coordinator: { jvmConfig } }));
  const plain = (await describeOn({})).files['coordinator/etc/jvm.config'] ?? '';
  const flags = (text = '') => text.split('\n').filter((line) => /^-(?!Xmx)/.test(line));
  expect(flags(files['coordinator/etc/jvm.config'])).toEqual([...flags(plain), '-Dcolour=red']);
  expect(files['coordinator/etc/config.properties']).toContain('failure-detector.enabled=false');
});

test("a role takes its own settings, ldk's identity, and nothing that belongs to the pod", async () => {
  const pod = ['http-server.https.port=8443', 'log.path=/var/log/t', 'a.password=hush', 'b.c=${ENV:POD}'];
  const { stack, files } = await describeOn(
    manifest({
      coordinator: {
        jvmConfig: '-Xmx1G\n-Dssl.trustStorePassword=hush\n-XX:GCLockerRetryAllocationCount=32\n',
        configProperties: `${COORDINATOR_LINES}query.max-history=7\nspiller-spill-path=/spill\n${pod.join('\n')}\n`,
        nodeProperties: 'node.environment=dataos\nnode.data-dir=/data/x\nnode.location=rack\n',
        logProperties: 'io.trino=DEBUG\nio.airlift.bootstrap=INFO\n',
      },
    }),
  );
  expect(files['coordinator/etc/config.properties']).toMatch(
    /discovery.uri=http:\/\/coordinator.*max-history=7\nspiller-spill-path=spill\n$/s,
  );
  expect(files['worker/etc/config.properties']).not.toContain('max-history');
  expect(files['coordinator/etc/node.properties']).toContain(
    `node.location=rack\nnode.environment=ldk_${stack.projectId}`,
  );
  expect(files['coordinator/etc/log.properties']).toMatch(/io.trino=DEBUG.*io.airlift.bootstrap=WARN/s);
  expect(JSON.stringify([files, stack.deployment])).not.toContain('hush');
  expect(stack.deployment?.adaptations.at(-1)).toBe(
    'left out: -Dssl.trustStorePassword, -XX:GCLockerRetryAllocationCount, http-server.https.port, log.path, a.password, b.c, io.airlift.bootstrap',
  );
});

test('depots and secrets become catalogs, and overrides go where they can apply', async () => {
  const override = (name: string, properties: object) => ({ name, properties });
  const { catalogs, files, secrets } = await describeOn({
    ...manifest({
      depots: ['lakehouse', 'Snow', 'erp'],
      trino: {
        catalog: { config: ['team:filed', 'team:absent', 'team:in-yaml'] },
        overideCatalogConfig: [
          override('lakehouse', { 'iceberg.max-partitions-per-writer': 9, 'iceberg.rest-catalog.uri': 'x' }),
          override('snow', { 'snowflake.role': 'r' }),
          override('erp', { a: 'manifest', b: 'manifest', 'connection-password': 'hush' }),
        ],
      },
    }),
    '.secrets/filed.properties': 'connector.name=mysql\nodd.setting=hush too\n',
    'ldk.yaml':
      'catalogs:\n  erp: { properties: { connector.name: mysql, a: local } }\n  in_yaml: { type: tpch }',
  });
  expect(
    catalogs.map(({ catalog, adaptations = [] }) => [catalog.name, catalog.kind, ...adaptations]),
  ).toEqual([
    ['absent', 'iceberg', 'absent is a local Iceberg catalog, as there is no .secrets/absent.properties'],
    ['erp', 'properties', 'left out of erp: a'],
    ['filed', 'properties'],
    ['in_yaml', 'tpch'],
    ['lakehouse', 'iceberg', 'left out of lakehouse: iceberg.rest-catalog.uri'],
    ['snow', 'iceberg', 'left out of snow: snowflake.role'],
  ]);
  expect(files['worker/etc/catalog/lakehouse.properties']).toContain(
    '\niceberg.max-partitions-per-writer=9\n',
  );
  expect(files['worker/etc/catalog/erp.properties']).toContain('\na=local\nb=manifest\n');
  expect(Object.values(files).join()).not.toContain('hush');
  expect(Object.values(secrets)).toEqual(['hush', 'hush too']);
});
