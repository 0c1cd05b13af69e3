import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/project/config/config.ts';
import { loadProject } from '../../../src/project/project.ts';
import { chooseEnvironment } from '../../../src/project/python/environment.ts';
import { needsPython } from '../../../src/project/python/needs-python.ts';
import { projectRequirements } from '../../../src/project/python/requirements.ts';
import { onlyCommands, setVariable } from '../../support/scratch-project.ts';
import { folderWith, refusal } from '../folder.ts';

const venv = (folder, version) => ({
  [`${folder}/bin/python`]: '',
  [`${folder}/lib/python3.12/site-packages/sqlmesh-${version}.dist-info/METADATA`]: '',
});

test.each([
  [
    { 'models/a.sql': 'MODEL (name s.a, dialect trino); -- , dialect duckdb\nSELECT a, dialect FROM s.b' },
    false,
  ],
  [{ 'config.yaml': 'model_defaults: { dialect: Trino }', 'macros/__init__.py': '"""None yet."""' }, false],
  [{ 'config.yaml': 'ignore_patterns: [macros/old.py]', 'macros/old.py': 'x = 1' }, false],
  [{ 'config.yaml': 'gateways: { g: { model_defaults: { dialect: snowflake } } }' }, true],
  [{ 'audits/a.sql': "AUDIT (\n  dialect 'duckdb', name a); SELECT 1" }, true],
  [{ 'macros/m.py': 'x = 1' }, true],
])('whether %j needs Python', async (files, expected) => {
  expect(needsPython(await loadConfig(folderWith(files)))).toBe(expected);
});

test("the environment is the repository's own if its SQLMesh suits, and otherwise one in the cache", () => {
  setVariable('VIRTUAL_ENV', undefined);
  const top = folderWith({ '.git/HEAD': '', ...venv('.venv', '0.236.1'), ...venv('old/.venv', '0.100.0') });
  expect(chooseEnvironment(join(top, 'old')).folder).toBe(join(top, '.venv'));
  const alone = folderWith({ ...venv('.venv', '0.100.0'), 'requirements.txt': 'dagster' });
  expect(chooseEnvironment(alone)).toMatchObject({ version: 'sqlmesh-0.236.4', requirements: [] });
});

test('requirements come from the lock file, requirements.txt, pyproject.toml and well-known imports', () => {
  const root = folderWith({
    'macros/m.py': 'import requests, os\nfrom faker import Faker\nimport my_own\nimport polars',
    'sqlmesh-requirements.lock': 'pandas==2.2.0\n^numpy',
    'requirements.txt':
      'sqlmesh[web]==0.1\nsqlglotrs==1\n-e .\nPandas>=1 # why\nhumanize==4.0 \\\n  --hash=sha256:00',
    'pyproject.toml':
      '[project]\ndependencies = [\n  "polars[all]>=1", # it\'s fast\n  \'sqlmesh\',\n]\n[tool.x]\ndependencies = ["no"]',
  });
  expect(projectRequirements(root)).toEqual(['pandas==2.2.0', 'humanize==4.0', 'polars[all]>=1', 'faker']);
});

test('with no Python on the machine, the error says what to install', async () => {
  onlyCommands({});
  setVariable('VIRTUAL_ENV', undefined);
  setVariable('XDG_CACHE_HOME', folderWith({}));
  const root = folderWith({ 'config.yaml': 'model_defaults: { dialect: duckdb }' });
  expect(await refusal(() => loadProject(root))).toMatch(/needs Python.*Install Python 3/);
});
