import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { silentProgress } from '../../src/core/progress.ts';
import { projectCacheFile } from '../../src/core/project-cache.ts';
import { columnLineage } from '../../src/engine/lineage/column-lineage.ts';
import { defineModel } from '../../src/engine/plan/definition.ts';
import { loadCheckedProject } from '../../src/engine/prepare/checked-project.ts';
import { defineModels } from '../../src/engine/prepare/goals.ts';
import { COLLECTIONS } from '../../src/engine/state/state-store.ts';
import { loadProject } from '../../src/project/project.ts';
import { loadDrafts } from '../../src/semantic/read/files.ts';
import { lintModels } from '../../src/workflows/lint.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';

const config = (more = '', catalog = 'lake') =>
  `gateways: { local: { connection: { type: trino, catalog: ${catalog} } } }\n${more}\n`;

const FILES = {
  'config.yaml': config('variables: { n: 1, m: { a: 1, b: 2 } }'),
  'audits/small.sql': 'AUDIT (name small); SELECT * FROM @this_model WHERE x > 9',
  'macros/m.sql': '{% macro one() %}1{% endmacro %}',
  'seeds/s.csv': 'a\n1\n',
  'models/seed.sql': "MODEL (name s.seed, kind SEED (path '../seeds/s.csv'));",
  'models/a.sql': 'MODEL (name s.a, audits (small)); SELECT @n AS x FROM raw.t',
  'models/b.sql': `MODEL (name s.b); JINJA_QUERY_BEGIN;
    SELECT {{ one() }} AS x {% for k in var('m') %}, 1 AS {{ k }}{% endfor %}; JINJA_END;`,
  'models/c.sql': 'MODEL (name s.c, kind FULL); SELECT @this_env AS x; INSERT INTO s.log SELECT 1',
};

function cachedProject(files) {
  const project = scratchProject(files);
  const cache = scratchProject().root;
  const read = async (folder = cache, environment = 'prod', fixtures = new Map()) => {
    setVariable('XDG_CACHE_HOME', folder);
    const { models, config } = (await loadCheckedProject(project.root, silentProgress, {})).project;
    const state = { ...Object.fromEntries(COLLECTIONS.map((name) => [name, new Map()])), fixtures };
    const definitions = defineModels(models, config, state, environment);
    expect(definitions).toEqual(models.map((model) => defineModel(model, config, fixtures, environment)));
    return definitions;
  };
  return { ...project, cache, read };
}

test('an edit to anything that a model is read from gives what a first reading would', async () => {
  const { write, read, cache } = cachedProject(FILES);
  const variables = 'variables: { n: 2, m: { b: 2, a: 1 } }';
  let before = await read();
  for (const edit of [
    { 'models/a.sql': FILES['models/a.sql'].replace('x', 'y') },
    { 'config.yaml': config('variables: { n: 2, m: { a: 1, b: 2 } }') },
    { 'config.yaml': config(variables) },
    { 'config.yaml': config(variables, 'other') },
    { 'config.yaml': config(`${variables}\nmodel_defaults: { cron: '@hourly' }`, 'other') },
    { 'audits/small.sql': FILES['audits/small.sql'].replace('9', '8') },
    { 'macros/m.sql': FILES['macros/m.sql'].replace('1', '2') },
    { 'seeds/s.csv': 'a\n2\n' },
    { 'models/log.sql': 'MODEL (name s.log, kind FULL); SELECT 1 AS x' },
  ]) {
    write(edit);
    const after = await read();
    expect(after).not.toEqual(before);
    expect(await read()).toEqual(after);
    expect(await read(scratchProject().root)).toEqual(after);
    before = after;
  }
  expect(await read(cache, 'dev')).not.toEqual(before);
  expect(await read(cache, 'prod', new Map([['other.raw.t', 'v2']]))).not.toEqual(before);
});

test('an unchanged file is not parsed again, and an audit that is wrong is refused every time', async () => {
  const { root, write, read } = cachedProject({
    'models/a.sql': "MODEL (name s.a, owner 'ann'); SELECT 1 AS x",
  });
  await read();
  const file = projectCacheFile('models', root);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"ann"', '"cached"'));
  expect((await read())[0].model.owner).toBe('cached');
  write({ 'models/a.sql': 'MODEL (name s.a, audits (no_such)); SELECT 1 AS x' });
  await expect(read()).rejects.toThrow('no audit named no_such');
  await expect(read()).rejects.toThrow('no audit named no_such');
});

test.each([
  ['its query', 'SELECT @Token AS x', {}],
  ['an audit', 'SELECT 1 AS x', { 'audits/small.sql': 'AUDIT (name small); SELECT @token FROM @this_model' }],
])('a model that takes a secret through %s stays out of the cache', async (_, query, files) => {
  const { cache, read } = cachedProject({
    'config.yaml': config(`variables: { token: "{{ env_var('TOKEN') }}" }`),
    'audits/small.sql': FILES['audits/small.sql'],
    'models/a.sql': `MODEL (name s.hidden, audits (small)); ${query}`,
    'models/b.sql': 'MODEL (name s.b); SELECT 1 AS x',
    ...files,
  });
  setVariable('TOKEN', 'first-secret');
  const before = await read();
  setVariable('TOKEN', 'second-secret');
  expect(await read()).not.toEqual(before);
  const kept = readdirSync(cache, { recursive: true }).filter((name) => name.endsWith('.json'));
  for (const name of kept) expect(readFileSync(join(cache, name), 'utf8')).not.toMatch(/secret|hidden/);
});

test('a secret that SQL uses as a name stays out of the caches of lint and lineage', async () => {
  const { root, cache } = cachedProject({
    'config.yaml': config(`variables: { token: "{{ env_var('TOKEN') }}" }`),
    'models/a.sql': 'MODEL (name s.a); SELECT 1 AS x',
    'models/b.sql': 'MODEL (name s.b); SELECT x FROM s.a WHERE x = "@{token}"',
    'models/c.sql': 'MODEL (name s.c); SELECT x, 1 AS @{token} FROM s.b',
  });
  setVariable('XDG_CACHE_HOME', cache);
  setVariable('TOKEN', 'Hunter2Hunter2');
  const project = await loadProject(root);
  await lintModels(project, undefined);
  await columnLineage({ project, packs: [], drafts: loadDrafts(project.config) }, 's.c', 'x');
  for (const name of ['lint', 'lineage'])
    expect(readFileSync(projectCacheFile(name, root), 'utf8')).not.toMatch(/hunter2/i);
});

test("a new project's cache clears away those that have not changed for a week", async () => {
  const { root, read } = cachedProject({ 'models/a.sql': 'MODEL (name s.a); SELECT 1 AS x' });
  await read();
  const file = projectCacheFile('models', root);
  const [old, recent] = ['old', 'recent'].map((name) => join(dirname(file), basename(file)[0] + name));
  for (const each of [old, recent, file]) writeFileSync(each, '');
  utimesSync(old, 0, 0);
  await read();
  expect([old, recent].map(existsSync)).toEqual([false, true]);
});
