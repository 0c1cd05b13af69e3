import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'lossless-json';
import { expect, test } from 'vitest';
import { silentProgress } from '../../../src/core/progress.ts';
import { loadConfig } from '../../../src/project/config/config.ts';
import { programArguments } from '../../../src/workflows/hand-over/arguments.ts';
import { engineDir } from '../../../src/workflows/hand-over/engines.ts';
import { localConfig } from '../../../src/workflows/hand-over/local-config.ts';
import { findProgram } from '../../../src/workflows/hand-over/program.ts';
import { writeStandIn } from '../../../src/workflows/hand-over/stand-in.ts';
import { confinedVariables } from '../../../src/workflows/hand-over/variables.ts';
import { onlyCommands, scratchProject, setVariable } from '../../support/scratch-project.ts';

const DESTINATION = { port: 1234, user: 'trino', statePath: '/state.db' };
const LOCAL = {
  type: 'trino',
  host: '127.0.0.1',
  port: 1234,
  user: 'trino',
  http_scheme: 'http',
  timezone: 'UTC',
};
const STATE = { type: 'duckdb', database: '/state.db', concurrent_tasks: 4 };

async function command(name, dir, options = {}) {
  const { run } = await import(`../../../src/cli/commands/${name}.ts`);
  const signal = new AbortController().signal;
  return run({ dir, yes: true, signal, progress: silentProgress }, options, []);
}

test('flags are passed on as text, or refused by name', () => {
  const flags = {
    prompts: true,
    diff: false,
    explain: false,
    start: '-1 day',
    selectModel: ['a+', 'tag:b c'],
  };
  expect(programArguments('sqlmesh', 'plan', flags, 'dev')).toEqual([
    ...['plan', '--no-diff', '--start=-1 day', '--select-model=a+', '--select-model=tag:b c', 'dev'],
  ]);
  const run = (given) => () => programArguments('vulcan', 'run', given, undefined);
  expect(run({ autoUpstream: false })()).toEqual(['run', '--no-auto-upstream']);
  expect(run({ force: true })).toThrow('`vulcan run` has no --force.');
  expect(run({ executionTime: 'now' })).toThrow('has no --execution-time');
  expect(run({ selectModel: ['+git:main'] })).toThrow('A git: selector');
});

test('only settings that name no other place reach the program', async () => {
  const { root } = scratchProject({
    'config.yaml': `name: shop
vde: false
users: [ana, { username: bo, notificationTargets: [{ type: smtp }] }]
objectStore: { endpoint: store }
notification_targets: [{ type: smtp }]
default_connection: { type: trino, host: far, catalog: shared, concurrent_tasks: 2, schema_location_mapping: { a: b } }
default_test_connection: { type: postgres }
variables: { big: 12345678901234567890, unset: "a-{{ env_var('NEVER_SET') }}", list: [1, { a: null }] }
gateways:
  Main:
    state_connection: { type: postgres }
    test_connection: { type: trino, host: far }
    scheduler: { type: remote }
    variables: { a: 1 }
  depot:
    connection: { type: depot, address: far, timezone: CET }
`,
  });
  const config = await loadConfig(root);
  const connection = { ...LOCAL, catalog: 'shared', concurrent_tasks: 2 };
  const common = {
    variables: { big: expect.anything(), unset: 'a-None', list: [1, { a: null }] },
    gateways: {
      main: { connection, test_connection: connection, state_connection: STATE, variables: { a: 1 } },
      depot: { connection: { ...LOCAL, catalog: 'lakehouse' }, state_connection: STATE },
    },
    default_gateway: 'main',
  };
  const forSqlmesh = localConfig('sqlmesh', config, DESTINATION);
  expect(forSqlmesh).toEqual({ ...common, virtual_environment_mode: 'dev_only' });
  expect(stringify(forSqlmesh)).toContain('"big":12345678901234567890');
  const users = ['ana', { username: 'bo' }];
  expect(localConfig('vulcan', config, DESTINATION)).toEqual({ ...common, name: 'shop', vde: false, users });
});

test('variables that override settings are withheld, in any letter case, and no proxy is used', () => {
  const given = {
    sqlmesh__default_gateway: 'x',
    VULCAN_GATEWAY: 'x',
    SQLMESH_DOTENV_PATH: 'x',
    MINE: 'kept',
  };
  const variables = confinedVariables({ ...given, NO_PROXY: 'intranet' }, '/empty');
  expect(Object.values(variables)).not.toContain('x');
  expect(variables).toMatchObject({ MINE: 'kept', no_proxy: 'intranet,127.0.0.1', SQLMESH_HOME: '/empty' });
  expect(confinedVariables({ no_proxy: '*' }, '/empty').no_proxy).toBe('*');
});

test("the stand-in follows the project, and reset removes it but none of the user's files", async () => {
  const { root, remove } = scratchProject({
    'config.yaml': '',
    '.env': '',
    'models/a.sql': 'mine',
    'old/b': '',
  });
  setVariable('XDG_DATA_HOME', scratchProject().root);
  const folder = join(engineDir(root, 'sqlmesh'), 'project');
  await writeStandIn(root, folder);
  remove('old');
  await writeStandIn(root, folder);
  expect(() => readlinkSync(join(folder, 'old'))).toThrow('ENOENT');
  expect([existsSync(join(folder, 'models/a.sql')), existsSync(join(folder, '.env'))]).toEqual([true, false]);
  await command('reset', root);
  expect(existsSync(engineDir(root, 'sqlmesh'))).toBe(false);
  expect(readFileSync(join(root, 'models/a.sql'), 'utf8')).toBe('mine');
});

test("what ldk built on a gateway can be managed, whatever the project's engine", async () => {
  const { root } = scratchProject({
    'ldk.yaml': 'engine: sqlmesh',
    'config.yaml': 'gateways: { team: { connection: { type: trino, catalog: lake } } }',
  });
  expect((await command('environments', root, { gateway: 'team' })).json).toEqual([]);
});

test('what cannot work is refused before a cluster is needed', async () => {
  const { root, write } = scratchProject({ 'ldk.yaml': 'engine: sqlmesh', 'models/a.py': '@model("a.b")' });
  onlyCommands({});
  await expect(command('up', root, { models: true })).rejects.toMatchObject({
    message: 'The program sqlmesh is not on the PATH.',
    fix: expect.stringContaining("pip install 'sqlmesh[trino]'"),
  });
  for (const name of ['rollback', 'janitor', 'environments', 'audit'])
    await expect(command(name, root)).rejects.toThrow(`\`ldk ${name}\` belongs to ldk's own engine`);
  expect((await command('migrate', root, { engine: 'ldk' })).text).toContain('was created');

  setVariable('HOME', scratchProject({ '.vulcan/config.yaml': '' }).root);
  await expect(command('run', root, { engine: 'vulcan' })).rejects.toThrow(
    '~/.vulcan/config.yaml could point',
  );
  write({ 'config.py': '', 'config.yml': '' });
  await expect(command('run', root)).rejects.toThrow('both config.yml and config.py');
  write({ 'dbt_project.yml': '' });
  await expect(command('plan', root)).rejects.toThrow("dbt project's profile");
});

test("a folder on the PATH that has the program's name is passed over", async () => {
  const checkout = scratchProject({ 'sqlmesh/__init__.py': '' });
  onlyCommands({ sqlmesh: 'true' });
  const bin = process.env.PATH;
  setVariable('PATH', `${checkout.root}:${bin}`);
  expect(await findProgram('sqlmesh')).toBe(join(bin, 'sqlmesh'));
});
