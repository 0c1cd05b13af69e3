import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { openRuntime } from '../../src/cluster/open-runtime.ts';
import { allRecords } from '../../src/cluster/record.ts';
import { userDataDir } from '../../src/core/user-dirs.ts';
import { commitAll, git } from '../support/git.ts';
import { model } from '../support/models.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

const totals = (factor) =>
  model('m.totals', 'kind FULL, grain id', `SELECT id, n * ${factor} AS n FROM shop.s.t`);
const FILES = {
  'ldk.yaml': 'runtime: native\n',
  'config.yaml': 'model_defaults: { dialect: trino }\n',
  'fixtures/shop/s/t.csv': 'id,n\n1,1\n2,2\n',
  'models/totals.sql': totals(1),
};

const ciRecords = async () => (await allRecords()).filter(({ folder }) => folder.path.includes('/ci/run-'));
const leftovers = async () => [...(await ciRecords()), ...readdirSync(join(userDataDir(), 'ci'))];

function repository(files) {
  const project = newProject(files);
  git(project.root, 'init', '-b', 'main');
  commitAll(project.root);
  return project;
}

const history = (name, query) =>
  model(`m.${name}`, 'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns [n])', query);

test('in a shallow clone of a partly broken base, each fault fails the gate, and the reports have the diff', async () => {
  const origin = repository({
    ...FILES,
    'models/totals.sql': model('m.totals', 'kind VIEW, grain id', 'SELECT id, n FROM shop.s.t'),
    'models/kept.sql': history('kept', 'SELECT 1 AS id, 1 AS n'),
    'models/gone.sql': history('gone', 'SELECT id, n FROM old.s.t'),
    'models/before.sql': model('m.before', 'kind FULL, grain id', 'SELECT 7 AS id'),
    'fixtures/old/s/t.csv': 'id,n\n1,1\n',
    'models/broken.sql': model('m.broken', 'kind VIEW', 'SELECT nothing'),
    'audits/gone.sql': 'AUDIT (name reads_gone, standalone true);\nSELECT * FROM m.gone WHERE n < 0',
  });
  git(origin.root, 'checkout', '-b', 'work');
  git(origin.root, 'rm', '-r', 'models/gone.sql', 'models/broken.sql', 'models/before.sql', 'fixtures/old');
  origin.write({
    'fixtures/shop/s/t.csv': 'id,n\n1,1\n2,20\n',
    'models/kept.sql': history('kept', 'SELECT 1 AS id, 9 AS n'),
    'models/after.sql': model('m.after', 'kind FULL, grain id', 'SELECT 7 AS id'),
    'dq/kept.yaml': 'kind: dq\nname: kept\ndepends_on: m.kept\nrules:\n  - max(n) < 5\n',
  });
  commitAll(origin.root);
  git(origin.root, 'checkout', 'main');
  const clone = newProject();
  git(clone.root, 'clone', '--depth=1', '--branch=work', pathToFileURL(origin.root).href, '.');
  clone.write({ '.state/environment': 'prod\n' });

  const { exitCode, stdout, stderr } = await clone.ldk('ci', '--json', '--junit', 'out/junit.xml');
  expect(exitCode, stderr).toBe(1);
  const { results, diff } = JSON.parse(stdout);
  const failures = results.filter(({ status }) => status === 'fail');
  expect(failures.map(({ stage, name, file }) => `${stage}: ${file ?? name}`).sort()).toEqual([
    'Audits and dq rules: audits/gone.sql',
    'Audits and dq rules: dq/kept.yaml',
    'Build: lakehouse.m.gone',
  ]);
  expect(results).toContainEqual(expect.objectContaining({ name: 'lakehouse.m.broken', status: 'warn' }));
  expect(diff.models).toContainEqual(
    expect.objectContaining({ model: 'lakehouse.m.totals', status: 'changed' }),
  );
  expect(diff.models).toContainEqual(
    expect.objectContaining({
      model: 'lakehouse.m.after',
      renamedFrom: 'lakehouse.m.before',
      status: 'same',
    }),
  );
  const read = (file) => readFileSync(join(clone.root, file), 'utf8');
  expect(read('out/junit.xml')).toMatch(/<testsuites name="ldk ci" tests="\d+" failures="3"/);
  expect(read('.state/ci/summary.md')).toMatch(/^## ldk ci failed.*max\(n\).*\| `2` \| `20` \|/s);
  expect(['.ldk', '.state/local.db'].filter((path) => existsSync(join(clone.root, path)))).toEqual([]);
  expect(await leftovers()).toEqual([]);
});

test.each(THOROUGH ? ['SIGKILL', 'SIGINT', 'SIGTERM'] : ['SIGKILL'])(
  '%s leaves no cluster',
  async (signal) => {
    const running = repository(FILES).spawn('ci');
    for await (const line of running.iterable({ from: 'stderr', preserveNewlines: false })) {
      if (!line.includes('Start Trino')) continue;
      const [{ projectId }] = await ciRecords();
      const nodes = async () =>
        (await (await openRuntime('native', '.', projectId)).nodes()).filter((node) => node.running);
      const [{ handle }] = await nodes();
      running.kill(signal);
      await expect.poll(leftovers, { timeout: 60_000 }).toEqual([]);
      await expect.poll(() => isAlive(Number(handle.replace('pid ', ''))), { timeout: 10_000 }).toBe(false);
    }
    expect.assertions(2);
  },
);

test.runIf(THOROUGH)('a change that mends a broken base passes', async () => {
  const project = repository({ ...FILES, 'models/totals.sql': totals('nothing') });
  project.write(FILES);
  const { exitCode, stdout, stderr } = await project.ldk('ci');
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toContain('does not build on main');
});

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
