import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { etcMount } from '../../../src/cluster/render/mounts.ts';
import { type ImageInstall, nodesOf, type Stack } from '../../../src/cluster/render/stack.ts';
import { stackFiles } from '../../../src/cluster/render/stack-files.ts';
import { propertyLines } from '../../../src/project/catalogs/properties.ts';
import { heapMb, LEAST_NODE_MB, nodeMemoryMb } from '../../../src/project/settings/memory.ts';

const image: ImageInstall = {
  runtime: 'docker',
  image: 'trinodb/trino:476',
  version: 476,
  etcDir: undefined,
};
const erp = { 'connector.name': 'postgresql', 'connection-password': '${ENV:ERP_PASSWORD}' };
const stack: Stack = {
  projectId: '12345678',
  sharedSecret: 'shared',
  port: 18080,
  workers: 2,
  memoryMb: 2048,
  install: image,
  catalogs: [
    { kind: 'iceberg', name: 'lakehouse' },
    { kind: 'properties', name: 'erp', properties: erp, writable: false },
  ],
};
const render = (changes: Partial<Stack> = {}) => stackFiles({ ...stack, ...changes }, []);
const services = (changes: Partial<Stack> = {}) =>
  parse(render(changes)['docker-compose.yml'] ?? '').services;

describe('the compose file', () => {
  test('publishes only the coordinator, only on loopback, and forces no platform', () => {
    const all = services();
    expect(Object.keys(all)).toEqual(['coordinator', 'worker-1', 'worker-2']);
    expect(all.coordinator.ports).toEqual(['127.0.0.1:18080:8080']);
    expect(all['worker-1']).not.toHaveProperty('ports');
    expect(render()['docker-compose.yml']).not.toContain('platform');
    expect(all['worker-2']).toMatchObject({
      mem_limit: '2048m',
      environment: ['LC_ALL=C.UTF-8', 'ERP_PASSWORD'],
    });
    expect(all.coordinator.labels['ldk.project']).toBe('12345678');
  });

  test('changes only the services that a change concerns', () => {
    const { 'worker-3': _added, ...rest } = services({ workers: 3 });
    expect(rest).toEqual(services());
    const moved = services({ port: 18081 });
    expect(moved['worker-1']).toEqual(services()['worker-1']);
    expect(moved.coordinator).not.toEqual(services().coordinator);
    expect(services({ catalogs: stack.catalogs.slice(0, 1) })['worker-1'].volumes[0]).not.toEqual(
      moved['worker-1'].volumes[0],
    );
  });

  test("gives each worker on the host's network its port where the image's health check looks", () => {
    const onHost = {
      ...stack,
      hostAccess: 'network',
      sparePorts: { 'worker-1': 20_001, 'worker-2': 20_002 },
    };
    const mounts = nodesOf(onHost).map((node) => etcMount(onHost, node));
    expect(
      mounts.map(({ files }) => /^http-server\.http\.port=(.*)/m.exec(files['config.properties'])[1]),
    ).toEqual(['18080', '20001', '20002']);
    expect(services(onHost)['worker-2'].volumes[0]).toBe(`./mounts/${mounts[2].name}:/etc/trino:ro,z`);
  });
});

describe("the roles' files", () => {
  test('share an environment and a secret, and no node id', () => {
    const files = render();
    for (const role of ['coordinator', 'worker']) {
      expect(files[`${role}/etc/node.properties`]).toContain('\nnode.environment=ldk_12345678\n');
      expect(files[`${role}/etc/node.properties`]).not.toContain('node.id');
      expect(files[`${role}/etc/config.properties`]).toContain(
        '\ninternal-communication.shared-secret=shared\n',
      );
      expect(files[`${role}/etc/jvm.config`]).toContain('\n-Xmx1433M\n');
    }
    expect(files['worker/etc/config.properties']).not.toMatch(/failure-detector|include-coordinator/);
  });

  test('give the coordinator work only when there is no worker', () => {
    expect(render()['coordinator/etc/config.properties']).toContain('include-coordinator=false');
    expect(render({ workers: 0 })['coordinator/etc/config.properties']).toContain('include-coordinator=true');
  });

  test.each([450, 484, undefined])('are untuned for the untested release %s', (version) => {
    const text = Object.values(render({ install: { ...image, version } })).join();
    expect(text).not.toMatch(/TieredStopAtLevel|SerialGC|failure-detector|plugin\.dir|ln -s/);
    expect(text).toContain(version === 484 ? 'fs.native-local.enabled=true' : 'fs.hadoop.enabled=true');
  });

  test('hold no flag that the native Java would refuse', () => {
    const native = (version: number, major: number) =>
      render({
        install: { runtime: 'native', version, home: '/t', java: { path: 'java', major }, dataDir: '/d' },
      });
    expect(native(434, 17)['worker/etc/jvm.config']).not.toMatch(/unsafe|incubator/);
    expect(native(476, 25)['worker/etc/jvm.config']).toMatch(/incubator.*unsafe/s);
    expect(native(476, 25)).not.toHaveProperty(['docker-compose.yml']);
  });
});

describe('properties', () => {
  test('are escaped as Java reads them', () => {
    expect(propertyLines({ 'a b=c': ' x\\y\né😀#' })).toEqual([
      'a\\ b\\=c=\\ x\\\\y\\u000a\\u00e9\\ud83d\\ude00#',
    ]);
  });

  test('stay one line of ASCII that decodes to the value', () => {
    const decode = (text: string) =>
      text.replace(
        /\\(?:u(....)|(.))/g,
        (_, hex, plain) => plain ?? String.fromCharCode(Number.parseInt(hex, 16)),
      );
    const roundTrips = fc.property(fc.string({ unit: 'binary' }), (value) => {
      const [line = ''] = propertyLines({ key: value });
      expect(line).toMatch(/^key=[ -~]*$/);
      expect(decode(line.slice(4))).toBe(value);
    });
    fc.assert(roundTrips, { seed: 1 });
  });
});

describe('memory', () => {
  const request = { workers: 2, wanted: undefined, owner: 'this machine' };

  test('is fitted to the machine', () => {
    expect(nodeMemoryMb({ ...request, availableMb: 32_768 })).toBe(2048);
    expect(nodeMemoryMb({ ...request, availableMb: 4096 })).toBe(1024);
    expect(nodeMemoryMb({ ...request, workers: 0, availableMb: 32_768 })).toBe(4096);
  });

  test('is refused when the nodes cannot fit', () => {
    expect(() => nodeMemoryMb({ ...request, availableMb: 2000 })).toThrow(
      'Too little memory: 3 nodes of 768 MiB would take 2.3 GiB, and this machine has 2 GiB.',
    );
    const wanted = { value: 8192, place: { file: 'ldk.yaml', line: 3 } };
    expect(() => nodeMemoryMb({ ...request, wanted, availableMb: 16_384 })).toThrow(
      expect.objectContaining({ place: wanted.place }),
    );
  });

  test('always leaves headroom beside the heap', () => {
    const leavesRoom = (mb: number) => heapMb(mb) >= 256 && heapMb(mb) <= Math.min(mb * 0.7, mb - 400);
    fc.assert(fc.property(fc.integer({ min: LEAST_NODE_MB, max: 500_000 }), leavesRoom), { seed: 1 });
  });
});

test('every file that a flag names is written, and jit: full leaves the compiler as Java has it', () => {
  const files = render({});
  const named = [...files['worker/etc/jvm.config'].matchAll(/File=(etc\/.*)/g)].map(
    ([, path]) => `worker/${path}`,
  );
  expect(named.map((path) => files[path])).toEqual([
    expect.stringContaining('"io/trino/$gen/*.*"'),
    expect.stringContaining('io.trino.$gen.*::*'),
  ]);
  expect(render({ fullJit: true })['worker/etc/jvm.config']).not.toMatch(/Tier|Compile/);
});

test("a node gets the flags that its Java needs, whatever its image's launcher knows", () => {
  const flags = (install) => render({ install })['worker/etc/jvm.config'];
  const native = { runtime: 'native', version: 434, dataDir: '/data' };
  expect(flags(image)).toContain('--sun-misc-unsafe-memory-access=allow');
  expect(flags({ ...image, version: undefined })).not.toMatch(/unsafe|incubator|RewriteBytecodes/);
  expect(flags({ ...image, version: undefined, isArm: true })).toContain('\n-XX:-RewriteBytecodes\n');
  expect(flags({ ...native, java: { major: 17, isArm: true } })).toContain('\n-XX:-RewriteBytecodes\n');
});
