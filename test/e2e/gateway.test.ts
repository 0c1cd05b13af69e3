import { cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { quoteTable } from '../../src/core/sql/names.ts';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { startPostgres, type TestPostgres } from '../support/postgres-server.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { sharedCluster, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

// To these projects, which have no cluster of their own, the shared one is a team's. TLS and logins are in
// lifecycle/secure-trino.test.ts.

const { trino, port, url } = sharedCluster();
const TEAM = ['--gateway', 'team'];
const rows = async (query) => (await trino.query(query)).rows;

let postgres: TestPostgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

/** Gives clones of a new project. */
function newTeam(state = postgres.yaml()) {
  const schema = uniqueName('team');
  const numbers = (query) => ({
    'models/numbers.sql': model(`${schema}.numbers`, 'kind FULL, grain n', query),
  });
  const config = (host) => `name: ${schema}
gateways:
  team:
    connection: { type: trino, host: ${host}, port: ${port}, http_scheme: http, user: trino, catalog: lakehouse }
    state_connection: ${state}
model_defaults: { dialect: trino }
`;
  return {
    schema,
    numbers,
    clone: (host = '127.0.0.1') =>
      withModelCommands(scratchProject({ 'config.yaml': config(host), ...numbers('SELECT 1 AS n') })),
    schemas: () => rows(`SHOW SCHEMAS FROM lakehouse LIKE '%${schema}%'`),
    served: () => rows(`SELECT n FROM lakehouse.${schema}.numbers`),
  };
}

test('clones share one state, and neither a killed writer nor one that lost its lock gets in the way', async () => {
  const team = newTeam();
  // One cluster under two addresses.
  const [one, two] = [team.clone(), team.clone('localhost')];
  expect(await one.fail('plan', '--yes')).toContain("This project's cluster has not been started");
  const unasked = await one.ldk('plan', '--auto-apply', ...TEAM);
  expect(unasked).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`${url} (the gateway team)?`),
  });
  expect(await team.schemas()).toEqual([]);
  expect(await postgres.rows(`SELECT FROM pg_namespace WHERE nspname LIKE '%${team.schema}%'`)).toEqual([]);
  await one.apply('--yes', ...TEAM);

  const running = () =>
    rows(`SELECT query_id FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')
      AND source LIKE 'ldk-writer%' AND query LIKE 'CREATE%${team.schema}%sequence%'`);
  onTestFinished(async () => {
    for (const [id] of await running())
      await rows(`CALL system.runtime.kill_query('${id}', 'The test is over.')`);
  });
  two.write(team.numbers('SELECT count(*) AS n FROM TABLE(sequence(1, 100000000000)) WHERE random() < 0.5'));
  const startSlowPlan = async () => {
    const command = two.spawn('plan', '--yes', ...TEAM);
    onTestFinished(() => void command.kill('SIGKILL'));
    await expect.poll(running, { timeout: 60_000, interval: 200 }).toHaveLength(1);
    return { command };
  };

  const cutOff = await startSlowPlan();
  await postgres.rows("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
  expect(await cutOff.command).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('lost its lock'),
  });
  expect(await running()).toEqual([]);

  const killed = await startSlowPlan();
  killed.command.kill('SIGKILL');
  await killed.command;
  one.write(team.numbers('SELECT 2 AS n'));
  await one.apply('--yes', ...TEAM);
  expect([await running(), await team.served()]).toEqual([[], [[2]]]);

  const { stderr } = await two.succeed('rollback', '--yes', ...TEAM);
  expect(stderr).toContain(`Writing to http://localhost:${port} (the gateway team).`);
  expect(await team.served()).toEqual([[1]]);
});

/** A project that has planned on the gateway with its state in a file, and a copy of its folder. */
async function copiedProject() {
  const team = newTeam('{ type: duckdb, database: team.db }');
  const [original, copy] = [team.clone(), team.clone()];
  original.write({
    'models/semantics/numbers.yml': `kind: semantic
name: numbers
depends_on: ${team.schema}.numbers
dimensions: [n]
measures: [{ name: total, type: sum, expression: "{numbers.n}" }]
`,
  });
  await original.apply('--yes', ...TEAM);
  cpSync(original.root, copy.root, { recursive: true });
  return { ...team, original, copy };
}

test("the gateway's rows are shown by the command that checked them, and are not stored", async () => {
  const { schema, clone } = newTeam('{ type: duckdb, database: team.db }');
  const project = clone();
  const people = (audit) => ({
    'models/numbers.sql': model(
      `${schema}.numbers`,
      `kind FULL, profiles (email), audits (${audit}(column := email))`,
      "SELECT reverse('terces') AS email",
    ),
  });
  project.write({
    ...people('valid_email_non_blocking'),
    'dq/numbers.yml': `depends_on: ${schema}.numbers\nrules: [{failed rows: {name: any, fail condition: 'true'}}]`,
  });
  const { stderr } = await project.succeed('plan', '--yes', ...TEAM);
  expect(stderr).toMatch(
    /valid_email[^\n]*\n +email\n +secret[\s\S]*any: 1 failed row[^\n]*\n +email\n +secret/,
  );
  expect((await project.ldk('audit', '--run', '--profiles', ...TEAM)).stdout).toContain('secret (1)');
  project.write(people('valid_email'));
  expect(await project.fail('plan', '--yes', ...TEAM)).toContain('secret');
  const { stdout } = await project.ldk('audit', '--profiles', ...TEAM);
  expect(stdout).toContain('2 failed');
  expect(stdout).not.toContain('secret');
  expect(readFileSync(join(project.root, 'team.db')).includes('secret')).toBe(false);
});

const TOTAL = ['query', '--metrics', 'numbers.total', '--format', 'csv', ...TEAM];
const OUTDATED = 'another copy of it has written to the cluster since';

test("a copy of a gateway's state cannot publish over the original's later plan", async () => {
  const { original, copy, numbers, served } = await copiedProject();
  original.write(numbers('SELECT 2 AS n'));
  await original.apply('--yes', ...TEAM);
  copy.write(numbers('SELECT 3 AS n'));
  expect(await copy.fail('plan', '--yes', ...TEAM)).toContain(OUTDATED);
  expect(await served()).toEqual([[2]]);
  expect((await original.succeed(...TOTAL)).stdout).toBe('numbers.total\n2');
});

test("with a gateway's state lost, a plan stops, and goes on once the state is back", async () => {
  const team = newTeam('{ type: duckdb, database: team.db }');
  const project = team.clone();
  await project.apply('--yes', ...TEAM);
  const [state, aside] = ['team.db', 'aside.db'].map((name) => join(project.root, name));
  renameSync(state, aside);
  project.write(team.numbers('SELECT 2 AS n'));
  expect(await project.fail('plan', '--yes', ...TEAM)).toContain('ldk made it with another state');
  expect(await team.served()).toEqual([[1]]);
  renameSync(aside, state);
  await project.apply('--yes', ...TEAM);
  expect(await team.served()).toEqual([[2]]);
});

test.runIf(THOROUGH)(
  'an outdated state is refused everywhere, until the user lets it take over',
  async () => {
    const { original, copy, numbers, served } = await copiedProject();
    copy.write(numbers('SELECT 2 AS n'));
    await copy.apply('--yes', ...TEAM);
    for (const command of [['run', '--force'], ['rollback'], ['janitor', '--ignore-ttl'], ['audit', '--run']])
      expect(await original.fail(...command, '--yes', ...TEAM)).toContain(OUTDATED);
    const [, drop] = /`ldk sql '(.*)' --gateway team`/.exec(await original.fail(...TOTAL));
    await original.succeed('sql', drop, '--yes', ...TEAM);
    await original.apply('--yes', ...TEAM);
    expect(await served()).toEqual([[1]]);
    expect(await copy.fail('plan', ...TEAM)).toContain(OUTDATED);

    // A run moves no view, and outdates the other copy all the same.
    cpSync(original.root, copy.root, { recursive: true });
    await copy.succeed('run', '--force', '--yes', '--lineage-log', 'events.jsonl', ...TEAM);
    const events = readFileSync(join(copy.root, 'events.jsonl'), 'utf8');
    expect([events.includes('.numbers'), events.includes('ldk_receipt')]).toEqual([true, false]);
    expect(await original.fail('run', '--force', '--yes', ...TEAM)).toContain(OUTDATED);
  },
);

test.runIf(THOROUGH)(
  'a receipt that never landed is no fork, and one that changes during a build is',
  async () => {
    const { clone, numbers, schema, served } = newTeam();
    const project = clone();
    await project.apply('--yes', ...TEAM);
    const [[owner]] = await postgres.rows(
      `SELECT body FROM ldk__${schema}__team.records WHERE key = 'owner'`,
    );
    const { view, previous } = JSON.parse(owner).receipt;
    const leave = (token) => `CREATE OR REPLACE VIEW ${quoteTable(view)} AS SELECT '${token}' AS token`;
    await rows(leave(previous));
    project.write(numbers(`SELECT 2 AS n;\n${leave('of another copy')}`));
    expect(await project.fail('plan', '--yes', ...TEAM)).toMatch(
      new RegExp(`✔ Build models.*${OUTDATED}`, 's'),
    );
    expect(await served()).toEqual([[1]]);
  },
);

test.runIf(THOROUGH)("an edit to a comment reaches a gateway's state only with consent", async () => {
  const { clone, numbers, schema } = newTeam();
  const project = clone();
  const records = () => postgres.rows(`SELECT body FROM ldk__${schema}__team.records ORDER BY body`);
  await project.apply('--yes', ...TEAM);
  const before = await records();
  project.write(numbers('SELECT /* one row */ 1 AS n'));
  expect((await project.succeed('plan', ...TEAM)).stderr).toContain('only if the plan is applied');
  expect((await project.ldk('plan', '--auto-apply', ...TEAM)).exitCode).toBe(2);
  expect(await records()).toEqual(before);
  await project.apply('--yes', ...TEAM);
  expect(String(await records())).toContain('one row');
  expect((await project.succeed('plan', '--auto-apply', ...TEAM)).stderr).toBe('');
});

test.runIf(THOROUGH)(
  'every other model command works on the gateway, and asks only if it would write',
  async () => {
    const team = newTeam();
    const project = team.clone();
    project.write({
      'tests/test_numbers.yaml': `test_one: { model: ${team.schema}.numbers, outputs: { query: [{ n: 1 }] } }`,
    });
    expect((await project.succeed('migrate', ...TEAM)).stdout).toContain(
      `the schema ldk__${team.schema}__team of`,
    );
    expect((await project.succeed('plan', ...TEAM)).stdout).toContain('add --yes');
    await project.apply('dev', '--yes', ...onDay(2), ...TEAM);
    for (const command of [
      ['test'],
      ['lint'],
      ['lineage'],
      ['render', `${team.schema}.numbers`],
      ['audit', 'dev', '--run'],
    ])
      await project.succeed(...command, ...TEAM);
    expect((await project.succeed('run', 'dev', ...onDay(2), ...TEAM)).stdout).toContain(
      '`ldk run dev --force --gateway team`',
    );
    expect(await project.fail('rollback', 'dev', ...TEAM)).toContain('`ldk plan dev --gateway team`');
    for (const command of [
      ['run', 'dev', '--force'],
      ['janitor', '--environment', 'dev'],
      ['plan', '--engine', 'sqlmesh'],
    ])
      expect((await project.ldk(...command, ...TEAM)).exitCode).toBe(2);
    expect((await project.succeed('environments', ...TEAM)).stdout).toMatch(/^dev +1 model/);
    expect((await project.succeed('environments')).stdout).toContain('No environments yet');
    await project.succeed('janitor', '--environment', 'dev', '--ignore-ttl', '--yes', ...TEAM);
    expect(await team.schemas()).toEqual([[`ldk__${team.schema}`]]);
  },
);

test("ingest asks, loads over the wire, and keeps off a model's name that ldk has not built", async () => {
  const { schema, clone } = newTeam();
  const project = clone();
  project.write({ 'rows.csv': 'n\n7\n' });
  const ingest = (table) => ['ingest', 'rows.csv', `${schema}.${table}`, ...TEAM];
  expect(await project.ldk(...ingest('loaded'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(url),
  });
  expect(await project.fail(...ingest('numbers'), '--yes')).toContain(`model lakehouse.${schema}.numbers`);
  await project.succeed(...ingest('loaded'), '--yes');
  expect(await rows(`SELECT CAST(n AS integer) FROM lakehouse.${schema}.loaded`)).toEqual([[7]]);
});

test('a named connection needs no project, and no statement of a script runs until its write is allowed', async () => {
  const { schema, schemas } = newTeam();
  const profile = `{ type: trino, uri: "${url}", password: s3cret, catalog: memory, database: lakehouse.${schema} }`;
  const folder = withModelCommands(
    scratchProject({ 'dosi-connections.yaml': `datasources: { main: ${profile} }` }),
  );
  const script = [
    'sql',
    '--connection',
    'main',
    '--format',
    'csv',
    `SELECT current_catalog c, current_schema s; CREATE SCHEMA ${schema}`,
  ];
  expect(await folder.ldk(...script)).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining(url),
  });
  const { stdout, stderr } = await folder.succeed(...script, '--yes');
  expect(stdout.split(/\r?\n/)).toEqual(['c,s', `lakehouse,${schema}`]);
  expect(stderr).toContain('The password of the connection main is left out');
  expect(await schemas()).toEqual([[schema]]);
  expect(await folder.fail('sql', '--connection', 'main', 'SELECT no_such(1)')).toContain(
    '`ldk sql "SHOW FUNCTIONS" --connection main`',
  );
});
