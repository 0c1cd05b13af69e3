import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { findProjectRoot } from '../../src/project/files/find-root.ts';
import { macroContext, projectScope } from '../../src/project/models/scope.ts';
import { withSecrets } from '../../src/project/models/secret-placeholders.ts';
import { loadProject } from '../../src/project/project.ts';
import { folderWith, projectWith, refusal } from './folder.ts';

afterEach(() => vi.unstubAllEnvs());

const configFrom = (yaml, others = {}) => loadConfig(folderWith({ 'config.yaml': yaml, ...others }));
const gateway = (body) => `gateways:\n  main:\n    ${body}\n`;

test('gateways may be written in the singular, but not both ways', async () => {
  const singular = 'gateway:\n  live:\n    connection: { type: trino, catalog: lake }\n';
  expect(await configFrom(singular)).toMatchObject({ gateway: 'live', catalog: 'lake' });
  await expect(configFrom(singular + gateway('variables: {}'))).rejects.toThrow('both gateway and gateways');
});

test('a production config with no variable set gives the local defaults', async () => {
  const root = folderWith({
    'config.yml': `
name: shop
vde: false
analytics: { enabled: false }
openlineage: { url: {{ env_var('NO_URL') }} }
gateways:
  live:
    connection:
      type: trino
      host: "{{ env_var('NO_HOST') }}"
      port: {{ env_var('NO_PORT') }}
      catalog: "{{ env_var('NO_CATALOG') }}"
      password: {{ env_var('NO_PASSWORD') }}
    state_connection: { type: postgres, database: "{{ env_var('NO_DB') }}" }
`,
  });
  expect((await loadProject(root)).config).toMatchObject({
    name: 'shop',
    gateway: 'live',
    catalog: 'lakehouse',
    statePath: join(root, '.state/local.db'),
    pinnedPort: undefined,
    concurrentTasks: 4,
    unusedTableTtl: 'in 1 week',
  });
});

test('camelCase keys are read, and only the default gateway is looked at', async () => {
  const config = await configFrom(`
gateways:
  other: { connection: { nonsense: 1 } }
  Local:
    connection: { catalog: Lake, concurrentTasks: "2", registerComments: false, sessionProperties: { a.b: 5 } }
    stateConnection: { type: duckdb, database: ./db/s.db }
defaultGateway: LOCAL
pinnedEnvironments: Demo
linter: { enabled: true, rules: ALL, warnRules: [NoSelectStar] }
`);
  expect(config).toMatchObject({
    gateway: 'local',
    catalog: 'lake',
    concurrentTasks: 2,
    registerComments: false,
    sessionProperties: { 'a.b': '5' },
    statePath: join(config.root, 'db/s.db'),
    pinnedEnvironments: ['demo'],
    linter: { enabled: true, rules: ['all'], warnRules: ['noselectstar'] },
  });
});

test.each([':memory:', 'md:shared', 's3://bucket/state.db'])(
  'the state database %s is not used',
  async (database) => {
    const config = await configFrom(gateway(`state_connection: { type: duckdb, database: "${database}" }`));
    expect(config.statePath).toBe(join(config.root, '.state/local.db'));
  },
);

test.each([
  ['localhost', '18080', 18080],
  ['127.0.0.1', '"9000"', 9000],
  ['trino.example.com', '8080', undefined],
  ['localhost', "{{ env_var('NO_PORT', '18080') }}", undefined],
])('host %s and port %s pin %s', async (host, port, expected) => {
  expect((await configFrom(gateway(`connection: { host: ${host}, port: ${port} }`))).pinnedPort).toBe(
    expected,
  );
});

test('.env is read, and wins over the real environment', async () => {
  vi.stubEnv('LDK_T_NAME', 'real');
  const config = await configFrom(
    `name: {{ env_var('LDK_T_NAME') }}\n${gateway("connection: { catalog: {{ env_var('LDK_T_CAT') }} }")}`,
    {
      '.env': '\uFEFFLDK_T_CAT="from_file"\r\nLDK_T_NAME=file\r\n',
    },
  );
  expect([config.name, config.catalog, process.env.LDK_T_CAT]).toEqual(['file', 'from_file', undefined]);
});

test('hooks are SQL, paths or file entries, alone or in a list', async () => {
  const config = await configFrom(
    'before_all:\n  - SELECT 1\n  - hooks/a.sql\n  - file: hooks/a.sql\nafterAll: SELECT 3',
    { 'hooks/a.sql': 'SELECT 2;' },
  );
  expect(
    [...config.beforeAll, ...config.afterAll].map(({ text, place }) => `${place.file}:${place.line} ${text}`),
  ).toEqual([
    'config.yaml:2 SELECT 1',
    'hooks/a.sql:1 SELECT 2;',
    'hooks/a.sql:1 SELECT 2;',
    'config.yaml:5 SELECT 3',
  ]);
});

test.each([
  ['model_default: {}', /^config.yaml:1 Unknown key model_default. Did you mean model_defaults/],
  [
    gateway('connection: { catalogue: x }'),
    /^config.yaml:3 Unknown key gateways.main.connection.catalogue. Did you mean catalog/,
  ],
  [`${gateway('connection: {}')}default_gateway: nope`, /^config.yaml:4 .*Use one of: main/],
  ['snapshot_ttl: soon', /^config.yaml:1 snapshot_ttl must be a length of time/],
  [gateway('connection: { concurrent_tasks: 0 }'), /concurrent_tasks must be at least 1/],
])('refuses %j', async (yaml, expected) => {
  expect(await refusal(() => configFrom(yaml))).toMatch(expected);
});

test.each([
  [
    { 'config.yaml': gateway('connection: { timezone: Europe/Paris }') },
    /^config.yaml:3 .*timezone.*--engine sqlmesh/,
  ],
  [{ 'config.yaml': 'environment_suffix_target: tables' }, /^config.yaml:1 .*environment_suffix_target/],
  [{ 'config.yaml': "environmentCatalogMapping: { 'prod\\Z': x }" }, /as a regular expression/],
  [
    { 'config.yaml': 'environment_suffix_target: catalog\nenvironment_catalog_mapping: { prod: x }' },
    /^config.yaml:2 .*cannot go with/,
  ],
  [{ 'config.yaml': 'plan: { forward_only: true }' }, /plan.forward_only/],
  [{ 'config.yaml': 'before_all: gone.sql' }, /^config.yaml:1 There is no file gone.sql/],
  [{ 'config.yaml': 'after_all: SELECT @nope' }, /^config.yaml:1 .*nope/],
  [{ 'config.yaml': 'model_defaults: { strat: 2026-01-01 }' }, /Did you mean start/],
  [{ 'macros/m.sql': '\n{% macro f() %}1' }, /^macros\/m.sql:2 .*never ends/],
])('the config loads, and the project does not: %j', async (files, expected) => {
  const root = folderWith(files);
  expect((await loadConfig(root)).catalog).toBe('lakehouse');
  expect(await refusal(() => loadProject(root))).toMatch(expected);
});

test('settings at their defaults, and Python files with no code, are harmless', async () => {
  const { config } = await projectWith({
    'config.yaml': `${gateway('connection: { timezone: UTC }')}environment_suffix_target: schema\nenvironment_catalog_mapping: {}\nplan: { auto_apply: true }`,
    'macros/__init__.py': '"""Macros."""\n# none yet\n',
    'models/__init__.py': '',
  });
  expect(config.engineProblems).toEqual([]);
});

test('a variable from the environment is stored as a digest, and must not change after a plan', async () => {
  const root = folderWith({
    'config.yaml': `variables:\n  Salt: {{ env_var('LDK_T_SALT') }}\n  n: 1\n  unused: {{ env_var('NO_SUCH') }}\n${gateway('variables: { n: 2 }')}`,
    'models/m.sql': 'MODEL (name s.m); SELECT @salt AS a, @n AS b',
  });
  const moment = { stage: 'evaluating', executionTime: 0 } as const;
  vi.stubEnv('LDK_T_SALT', 'pepper');
  const { config, models } = await loadProject(root);
  expect(JSON.stringify([models, projectScope(config)])).not.toContain('pepper');
  expect(macroContext(models[0].scope, config, moment).variables).toEqual({ salt: 'pepper', n: 2 });
  vi.stubEnv('LDK_T_SALT', 'thyme');
  const message = await refusal(async () => macroContext(models[0].scope, await loadConfig(root), moment));
  expect(message).toMatch(/^config.yaml:2 The variable salt .*`ldk plan`/);
  expect(message).not.toMatch(/pepper|thyme/);
  vi.stubEnv('LDK_T_SALT', undefined);
  expect(await refusal(() => loadProject(root))).toMatch(
    /^config.yaml:2 The environment variable LDK_T_SALT is not set/,
  );
});

test.each([
  ["model_defaults: { cron: {{ env_var('LDK_T_X') }} }", "'${LDK_T_X}' is not a valid cron"],
  [
    "model_defaults: { pre_statements: [\"SELECT '{{ env_var('LDK_T_X') }}'\"] }",
    'cannot hold a value from the environment',
  ],
])('no message shows an environment value: %s', async (yaml, expected) => {
  vi.stubEnv('LDK_T_X', 'hunter2');
  const message = await refusal(() =>
    projectWith({ 'config.yaml': yaml, 'models/m.sql': 'MODEL (name s.m); SELECT 1 AS a' }),
  );
  expect(message).toContain(expected);
  expect(message).not.toContain('hunter2');
});

test('the root is the nearest project folder, and never one above a mistyped path', async () => {
  const root = folderWith({ 'ldk.yaml': '', 'models/deep/a.sql': '', 'inner/config.yaml': '' });
  expect(findProjectRoot(join(root, 'models/deep'))).toBe(root);
  expect(findProjectRoot(join(root, 'inner'))).toBe(join(root, 'inner'));
  expect(await refusal(() => findProjectRoot(join(root, 'typo')))).toMatch(/There is no folder/);
  expect(await refusal(() => findProjectRoot(folderWith({})))).toMatch(/ldk init/);
});

test("a value from the environment in a model's properties reaches Trino, and not the stored model", async () => {
  const secret = "pepper's $& salt";
  vi.stubEnv('LDK_T_SALT', secret);
  vi.stubEnv('LDK_T_ROLE', 'night-shift');
  const root = folderWith({
    'config.yaml': `variables:\n  salt: {{ env_var('LDK_T_SALT') }}
model_defaults:\n  session_properties: { role: "{{ env_var('LDK_T_ROLE') }}" }`,
    'models/m.sql': `MODEL (name s.m, kind FULL, physical_properties (key = ARRAY[@salt]), session_properties (key = @salt),
      description @salt, column_descriptions (a = @salt), @IF(1 = 1, owner @salt), tags (@salt), stamp @salt); SELECT 1 AS a`,
    'models/n.sql': "MODEL (name s.n, description 'For the night-shift'); SELECT 1 AS a",
  });
  const {
    models: [model, plain],
    config,
  } = await loadProject(root);
  expect(JSON.stringify(model)).not.toMatch(/pepper|night/);
  expect(model.description).toBe('${LDK_T_SALT}');
  expect(plain.description).toBe('For the night-shift');
  expect(withSecrets(model, config)).toMatchObject({
    physicalProperties: { key: "ARRAY['pepper''s $& salt']" },
    sessionProperties: { key: secret, role: 'night-shift' },
  });

  vi.stubEnv('LDK_T_SALT', 'thyme');
  const changed = await loadProject(root);
  expect(changed.models[0].stamp).not.toBe(model.stamp);
  expect(await refusal(() => withSecrets(model, changed.config))).toMatch(
    /uses LDK_T_SALT, which has changed.*`ldk plan`/,
  );
});
