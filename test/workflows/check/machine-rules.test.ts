import { readdirSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { findJavas } from '../../../src/cluster/programs/java.ts';
import { UserError } from '../../../src/core/errors.ts';
import { catalogSchemas } from '../../../src/workflows/check/rules/catalogs.ts';
import { nodeVersions, selectOne, workerCount } from '../../../src/workflows/check/rules/cluster.ts';
import { listen } from '../../support/listener.ts';
import { onlyCommands, scratchProject, setVariable } from '../../support/scratch-project.ts';
import { goodProject, MACHINE_RULES } from './good-project.ts';

// A full disk and a machine with no Java cannot be had on demand. Both spies call the real thing by default.
vi.mock('node:fs/promises', { spy: true });
vi.mock('../../../src/cluster/programs/java.ts', { spy: true });

async function resultOf(rule, settings = 'runtime: native', request = {}) {
  const others = MACHINE_RULES.filter((name) => name !== rule);
  const results = await goodProject({ 'ldk.yaml': settings }).check(request, others);
  const { status, message, place } = results.find((result) => result.rule === rule);
  return `${status}${place ? ` at line ${place.line}` : ''}: ${message}`;
}

function withoutFetchingJava() {
  setVariable('XDG_CACHE_HOME', scratchProject().root);
  onlyCommands({ mvn: '' });
}

test('a machine that runs these tests can run the starter', async () => {
  const results = await goodProject().check({}, []);
  expect(
    results.filter(({ group, status }) => group === 'Machine' && status === 'pass').map(({ rule }) => rule),
  ).toEqual(['runtime', 'memory', 'port', 'disk', 'open-files']);
});

test('runtime', async () => {
  withoutFetchingJava();
  vi.mocked(findJavas).mockResolvedValueOnce([{ path: 'java', major: 11 }]);
  expect(await resultOf('runtime')).toMatch(/^fail: Trino 476 needs Java 24 to 25; found 11/);
  expect(await resultOf('runtime', 'trino:\n  home: nowhere')).toMatch(/^fail at line 2: There is no Trino/);
  setVariable('DOCKER_HOST', `unix://${goodProject().root}/none.sock`);
  expect(await resultOf('runtime', 'runtime: docker')).toMatch(/^fail: No Docker engine answers/);
  expect(await resultOf('memory', 'runtime: docker')).toMatch(/^skip/);
});

test('runtime, with nothing to download with, settles for the release that is here', async () => {
  const javas = [25, 17].map((major) => ({ path: 'java', major }));
  const cache = scratchProject();
  setVariable('XDG_CACHE_HOME', cache.root);
  onlyCommands({});
  vi.mocked(findJavas).mockResolvedValueOnce(javas).mockResolvedValueOnce(javas);
  expect(await resultOf('runtime')).toBe('fail: Java can run Trino 476, but nothing here can download it.');
  cache.write({ 'ldk/trino/434/lib/trino-main-434.jar': '' });
  expect(await resultOf('runtime')).toBe('pass: Java 17 can run Trino 434 without Docker.');
});

test('runtime names the Java that trino.home needs', async () => {
  withoutFetchingJava();
  const home = scratchProject({ 'lib/trino-main-476.jar': '' }).root;
  vi.mocked(findJavas).mockResolvedValueOnce([{ path: 'java', major: 11 }]);
  expect(await resultOf('runtime', `trino:\n  home: ${home}`)).toMatch(/^fail at line 2: .*needs Java 24/);
});

test('runtime passes with a Java that can be fetched, and fetches nothing', async () => {
  const cache = scratchProject();
  setVariable('XDG_CACHE_HOME', cache.root);
  onlyCommands({ micromamba: `touch '${cache.root}/ran'` });
  vi.mocked(findJavas).mockResolvedValueOnce([]);
  expect(await resultOf('runtime')).toBe(
    'pass: Java 25, which ldk will fetch, can run Trino 476 without Docker.',
  );
  // The linter keeps its analyses there, and the project its parsed models.
  const kept = readdirSync(cache.root, { recursive: true });
  expect(kept.filter((path) => !/^ldk($|\/lint|\/models)/.test(path))).toEqual([]);
});

test('memory', async () => {
  expect(await resultOf('memory', 'runtime: native\ntrino:\n  memory: 9000Gi')).toMatch(
    /^fail at line 3: Too little memory/,
  );
});

test('port', async () => {
  const port = await listen((_request, response) => response.end());
  expect(await resultOf('port', `trino:\n  port: ${port}`)).toMatch(`fail at line 2: Port ${port} is taken`);
});

test.each([
  [100, 'fail'],
  [1000, 'warn'],
])('disk with %i MiB', async (bavail, status) => {
  vi.mocked(statfs).mockResolvedValueOnce({ bavail, bsize: 2 ** 20 });
  expect(await resultOf('disk')).toMatch(`${status}: Only ${bavail} MiB is free`);
});

test('open-files', async () => {
  onlyCommands({ sh: 'ulimit -n 1024; exec sh "$@"' });
  expect(await resultOf('open-files')).toMatch(/^fail: A process may open 1024 files/);
});

test.each([
  ['amd64', /^warn at line 2: .* emulates/],
  ['arm64', /^pass/],
])('image-architecture %s', async (Architecture, expected) => {
  const port = await listen((_request, response) =>
    response.end(JSON.stringify({ Architecture, Arch: 'arm64' })),
  );
  setVariable('DOCKER_HOST', `tcp://127.0.0.1:${port}`);
  expect(await resultOf('image-architecture', 'trino:\n  image: team/trino:1')).toMatch(expected);
});

test.each([
  ['python', { python3: 'echo Python 3.10.14' }, 'pass'],
  ['python', { python: 'echo Python 3.12.1' }, 'fail'],
  ['vulcan-wheel', { vulcan: 'echo 0.228.1.24b1' }, 'pass'],
  ['vulcan-wheel', { vulcan: 'echo 0.228.10' }, 'warn'],
  ['vulcan-wheel', {}, 'fail'],
])('%s with %j', async (rule, commands, status) => {
  onlyCommands(commands);
  expect(await resultOf(rule, 'runtime: native', { engine: 'vulcan' })).toMatch(new RegExp(`^${status}`));
  expect(await resultOf(rule)).toMatch(/^skip/);
});

// ldk starts no cluster that is ready and yet answers like this.

test('node-versions', async () => {
  const cluster = async () => async () => ({
    rows: [
      ['coordinator', '476'],
      ['worker-1', '475'],
    ],
  });
  expect((await nodeVersions.check({ cluster })).faults).toMatchObject([
    { status: 'fail', message: expect.stringContaining('worker-1 475') },
  ]);
});

test('select-one', async () => {
  const reach = async () => () => Promise.reject(new UserError('No answer', { fix: '' }));
  await expect(selectOne.check({ reach })).rejects.toThrow('No answer');
});

test('catalog-schemas, for a source that went down after the start', async () => {
  const ask = async (statement) => {
    if (statement === 'SHOW SCHEMAS FROM "erp"') throw new UserError('Connection refused', { fix: '' });
  };
  const place = { file: 'ldk.yaml', line: 3 };
  const { faults } = await catalogSchemas.check({
    cluster: async () => ask,
    status: async () => ({ catalogs: ['erp', 'lakehouse'] }),
    settings: () => ({ catalogs: [{ catalog: { name: 'erp' }, place }] }),
  });
  expect(faults).toMatchObject([
    { status: 'fail', place, message: expect.stringMatching(/erp .*Connection refused/) },
  ]);
});

test('worker-count while workers are still joining', async () => {
  const status = async () => ({ state: 'starting', nodes: [], workers: { active: 1, expected: 2 } });
  expect((await workerCount.check({ status })).faults).toMatchObject([
    { status: 'fail', message: '1 of 2 workers are active.' },
  ]);
});
