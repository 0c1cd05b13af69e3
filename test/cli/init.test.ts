import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { list } from 'tar';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../src/cli/commands/init.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { checkFixtures } from '../../src/engine/load/load-fixtures.ts';
import { findFixtures } from '../../src/project/fixtures.ts';
import { loadProject } from '../../src/project/project.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { failure, folderWith } from '../engine/load/files.ts';

async function init(dir, options = {}, ...args) {
  const warnings = [];
  const progress = { ...silentProgress, warn: (message) => warnings.push(message) };
  return { ...(await run({ dir, interactive: false, progress }, options, args)).json, warnings };
}

test('the starter is a whole project, named after its folder', async () => {
  const { root } = await init(folderWith(), {}, 'new/Café Sales');
  const { config, models, externalModels } = await loadProject(root);
  expect([config.name, config.catalog, config.pinnedPort]).toEqual(['cafe-sales', 'lakehouse', undefined]);
  expect(models.map(({ kind }) => kind.name).sort()).toEqual([
    'FULL',
    'INCREMENTAL_BY_TIME_RANGE',
    'SEED',
    'VIEW',
  ]);
  const fixtures = findFixtures(root);
  expect(fixtures.map(({ key }) => key)).toEqual(externalModels.map(({ key }) => key));
  await checkFixtures(root, fixtures, {
    columnsOf: (key) => externalModels.find((model) => model.key === key).columns,
  });
  expect(readFileSync(join(root, '.gitignore'), 'utf8')).toContain('.ldk/');
  expect((await loadSettings(root)).catalogs.map(({ catalog }) => catalog.name)).toEqual(['tpch']);
});

test('--github adds a workflow at the top of the repository, and never replaces one', async () => {
  const top = folderWith({ '.git/HEAD': '' });
  const { root } = await init(top, {}, 'data/shop');
  const path = '../../.github/workflows/ldk-data-shop.yml';
  const tarball = '../../.github/ldk.tgz';
  expect(await init(root, { github: true })).toMatchObject({ created: [tarball, path], warnings: [] });
  const packed = [];
  await list({ file: join(root, tarball), onReadEntry: (entry) => packed.push(entry.path) });
  expect(packed).toEqual(
    expect.arrayContaining(['package/package.json', 'package/templates/github/ldk.yml']),
  );
  const { steps } = parse(readFileSync(join(root, path), 'utf8')).jobs.ci;
  expect(steps.find(({ run }) => run?.startsWith('ldk ci'))['working-directory']).toBe('data/shop');
  expect(await init(root, { github: true })).toMatchObject({ created: [], kept: [tarball, path] });
});

test.each([
  ['none', []],
  ['TPCH, memory', ['tpch', 'memory']],
])('flags reach the files, with --catalogs %s', async (catalogs, names) => {
  const { root } = await init(folderWith(), {
    name: 'true',
    workers: 0,
    port: 19000,
    runtime: 'native',
    catalogs,
  });
  const settings = await loadSettings(root);
  expect(settings).toMatchObject({
    runtime: { value: 'native' },
    trino: { workers: { value: 0 }, port: { value: 19000 } },
  });
  expect(settings.catalogs.map(({ catalog }) => catalog.name)).toEqual(names);
  expect(readFileSync(join(root, 'config.yaml'), 'utf8')).toMatch(
    /^name: "true"$[\s\S]*'TRINO_PORT', '19000'/m,
  );
});

test('files that are there are kept, and named', async () => {
  const files = { '.gitignore': 'mine', 'seeds/countries.csv': 'mine' };
  const { root, kept, created, warnings } = await init(folderWith(files));
  expect(kept).toEqual(Object.keys(files));
  for (const path of kept) expect(readFileSync(join(root, path), 'utf8')).toBe('mine');
  expect(created).toContain('config.yaml');
  expect(warnings).toEqual([expect.stringContaining('.gitignore')]);
  expect(await init(root, { workers: 1 })).toMatchObject({
    created: [],
    warnings: [expect.stringContaining('ldk.yaml')],
  });
});

test("someone's own project gains no starter models", async () => {
  expect((await init(folderWith({ 'config.yml': 'name: mine' }))).created).toEqual([
    '.gitignore',
    'ldk.yaml',
  ]);
});

test.each([{ name: 'a: b' }, { workers: 99 }, { port: 80 }, { catalogs: 'tcph' }])(
  '%j is wrong usage, and writes nothing',
  async (options) => {
    const root = folderWith();
    expect(await failure(init(root, options))).toMatchObject({ exitCode: 2 });
    expect(readdirSync(root)).toEqual([]);
  },
);

test.each(['.', 'models', 'models/deeper'])(
  'a file in the way of %s is named, and nothing is written',
  async (dir) => {
    const root = folderWith({ models: '' });
    expect((await failure(init(root, {}, dir))).message).toMatch(/models is a file/);
    expect(readdirSync(root)).toEqual(['models']);
  },
);

test.each(['.', 'models'])(
  'a link to nowhere in the way of %s is named, and nothing is written',
  async (dir) => {
    const root = folderWith();
    symlinkSync('gone', join(root, 'models'));
    expect((await failure(init(root, {}, dir))).message).toMatch(
      /models is a symbolic link that leads nowhere/,
    );
    expect(readdirSync(root)).toEqual(['models']);
  },
);
