import { appendFileSync, chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { openTarget } from '../../src/cli/target.ts';
import { withWriter } from '../../src/cli/workspace.ts';
import { digest } from '../../src/core/digest.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { createTrino } from '../../src/core/trino/client.ts';
import { ABANDONED_MS } from '../../src/engine/apply/leftovers.ts';
import { withLockedState } from '../../src/engine/state/open-state.ts';
import { OWNER_KEY } from '../../src/engine/state/records.ts';
import { put } from '../../src/engine/state/state-store.ts';
import { queryTag } from '../../src/engine/writer.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { failure } from '../engine/load/files.ts';
import { CLIENT_SECRET } from '../support/identity-provider.ts';
import { model, withModelCommands } from '../support/models.ts';
import { startPostgres, type TestPostgres } from '../support/postgres-server.ts';
import { projectAt } from '../support/project-folder.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';
import { PASSWORD, type SecureTrino, startSecureTrino } from '../support/secure-trino.ts';

let postgres: TestPostgres;
let server: SecureTrino;
beforeAll(async () => {
  postgres = await startPostgres();
  server = await startSecureTrino(postgres);
});
afterAll(async () => {
  await server?.stop();
  await postgres?.stop();
});

const TEAM = ['--gateway', 'team'];
const rows = async (query) => (await server.admin.query(query)).rows;
const contextIn = (dir, more = {}) => ({
  dir,
  yes: true,
  signal: new AbortController().signal,
  progress: silentProgress,
  ...more,
});

/** A project whose gateway logs in as admin, unless `connection` says otherwise. */
function project(name, connection = {}, files = {}) {
  const login = {
    method: 'basic',
    user: 'admin',
    password: "{{ env_var('TEAM_PASSWORD') }}",
    cert: server.ca,
  };
  const keys = {
    type: 'trino',
    host: '127.0.0.1',
    port: server.port,
    catalog: 'lake',
    ...login,
    ...connection,
  };
  const { root } = scratchProject({
    'config.yaml': `name: ${name}
gateways:
  team:
    connection: ${JSON.stringify(keys)}
    state_connection: ${postgres.yaml({ password: "{{ env_var('STATE_PASSWORD') }}" })}
model_defaults: { dialect: trino }
`,
    ...files,
  });
  setVariable('TEAM_PASSWORD', PASSWORD);
  setVariable('STATE_PASSWORD', postgres.login.password);
  return withModelCommands(projectAt(root));
}

async function ask({ root }, options, statement) {
  const { trino } = await openTarget(contextIn(root), options);
  return (await trino.query(statement)).rows;
}
const askGateway = (connection, statement = 'SELECT current_user') =>
  ask(project('sql', connection), { gateway: 'team' }, statement);

test('a password, a token, session properties and roles all reach Trino', async () => {
  expect(await askGateway({})).toEqual([['admin']]);
  expect(await askGateway({ method: 'jwt', jwt_token: server.token('robot'), user: undefined })).toEqual([
    ['robot'],
  ]);
  const session_properties = { query_max_run_time: '7m' };
  expect((await askGateway({ session_properties }, "SHOW SESSION LIKE 'query_max_run_time'"))[0][1]).toBe(
    '7m',
  );
  const currentRoles = async (roles) =>
    (await askGateway({ roles }, 'SHOW CURRENT ROLES FROM hive')).flat().sort();
  expect([await currentRoles(undefined), await currentRoles({ hive: 'admin' })]).toEqual([
    ['public'],
    ['admin', 'public'],
  ]);
});

test("Dosi's and VDK's profiles log in over HTTPS", async () => {
  setVariable('TEAM_PASSWORD', PASSWORD);
  const folder = scratchProject({
    'dosi-connections.yaml': `datasources:
  team: { type: trino, uri: "${server.url}", username: admin, password: \${TEAM_PASSWORD}, sslrootcert: "${server.ca}" }`,
    'config.ini': `[vdk]\ntrino_host=127.0.0.1\ntrino_port=${server.port}\ntrino_user=onlooker\ntrino_password=${PASSWORD}`,
  });
  expect(await ask(folder, { connection: 'team' }, 'SELECT current_user')).toEqual([['admin']]);
  setVariable('REQUESTS_CA_BUNDLE', server.ca);
  expect(await ask(folder, { connection: 'trino' }, 'SELECT current_user')).toEqual([['onlooker']]);
});

describe('OAuth2', () => {
  const OAUTH = { method: 'oauth', user: undefined, password: undefined };
  beforeEach(() => {
    const { root } = scratchProject({
      browser: `#!/bin/sh\nNODE_EXTRA_CA_CERTS=${server.ca} node -e 'fetch(process.argv[1])' "$1"`,
    });
    chmodSync(join(root, 'browser'), 0o755);
    setVariable('BROWSER', join(root, 'browser'));
    Object.assign(server.provider, { person: 'ada', grants: [] });
  });

  test('a command signs in once, and leaves no token behind', async () => {
    const files = { 'models/m.sql': model('signed.m', 'kind FULL', 'SELECT current_user AS who') };
    const signed = project('signed', OAUTH, files);
    const outputs = [
      await signed.succeed('plan', '--yes', '--verbose', '--json', ...TEAM),
      await signed.succeed('check', '--json', ...TEAM),
    ];
    for (const { stderr } of outputs)
      expect(stderr.match(/Sign in at \S+\/oauth2\//g)).toEqual([`Sign in at ${server.url}/oauth2/`]);
    expect(await rows('SELECT who FROM lake.signed.m')).toEqual([['ada']]);
    expect(JSON.parse(outputs[1].stdout).results).toContainEqual(
      expect.objectContaining({ rule: 'select-one', status: 'pass' }),
    );
    const written = readdirSync(signed.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
    const state = await postgres.rows('SELECT body FROM ldk__signed__team.records');
    // Trino's own tokens are encrypted JWTs.
    expect(JSON.stringify([outputs, written, state])).not.toMatch(/t0ken-|eyJ/);
  });

  test('an expired token is refreshed, or else replaced by one more sign-in', async () => {
    const { trino } = await openTarget(contextIn(project('sql', OAUTH).root), { gateway: 'team' });
    const together = async () => {
      const results = await Promise.all([1, 2, 3].map(() => trino.query('SELECT current_user')));
      expect(results.flatMap((result) => result.rows.flat())).toEqual(['ada', 'ada', 'ada']);
      return server.provider.grants.splice(0);
    };
    expect(await together()).toEqual(['authorization_code']);
    expect(await together()).toEqual([]);
    server.provider.expire('access');
    expect(new Set(await together())).toEqual(new Set(['refresh_token']));
    server.provider.expire('access');
    server.provider.expire('refresh');
    expect(await together()).toEqual(['authorization_code']);
  });

  test('a declined sign-in fails every waiting statement, and Ctrl-C ends the wait for one', async () => {
    server.provider.person = undefined;
    const declined = project('sql', { ...OAUTH, user: 'declined' });
    const { trino } = await openTarget(contextIn(declined.root), { gateway: 'team' });
    const errors = await Promise.all([1, 2].map(() => failure(trino.query('SELECT 1'))));
    expect(errors[0].message).toMatch(/gave no token \(.*access_denied/);
    expect(errors[1]).toBe(errors[0]);

    const stop = new AbortController();
    const waiting = createTrino({
      url: server.url,
      user: 'away',
      oauth: { flow: 'browser' },
      authorities: readFileSync(server.ca, 'utf8'),
      signal: stop.signal,
      onSignIn: () => void setTimeout(() => stop.abort(), 100),
    });
    expect((await failure(waiting.query('SELECT 1'))).name).toBe('AbortError');
  });

  test("VDK's team logs in with its client credentials, and again when the token has expired", async () => {
    const folder = scratchProject({
      'config.ini': `[vdk]\nteam_client_id=robots\nteam_oauth_authorize_url=${server.provider.url}/token
[vdk_reports]\ntrino_host=127.0.0.1\ntrino_port=${server.port}\ntrino_use_team_oauth=true`,
    });
    const whoAmI = () => ask(folder, { connection: 'reports' }, 'SELECT current_user');
    setVariable('REQUESTS_CA_BUNDLE', server.ca);
    setVariable('VDK_TEAM_CLIENT_SECRET', CLIENT_SECRET);
    expect([await whoAmI(), await whoAmI()]).toEqual([[['robots']], [['robots']]]);
    server.provider.expire('access');
    expect(await whoAmI()).toEqual([['robots']]);
    expect(server.provider.grants).toEqual(['client_credentials', 'client_credentials']);

    setVariable('VDK_TEAM_CLIENT_SECRET', 'wr0ng-secret');
    const error = await failure(whoAmI());
    expect(error.message).toContain(`needs a token, but ${server.provider.url} did not accept the login`);
    expect(inspect(error, { depth: 9 })).not.toContain('wr0ng');
  });
});

test('each refusal of a real server has its own message', async () => {
  const forged = `${server.token('robot').slice(0, -8)}AAAAAAAA`;
  const cases = [
    [{ password: 'wr0ng-password' }, /did not accept the login: HTTP 401/],
    [{ method: 'jwt', jwt_token: forged }, /did not accept the login: HTTP 401/],
    [{ method: 'no-auth' }, /needs a login, and none was sent/],
    [{ cert: undefined }, /certificate that is not trusted/],
    [{ method: 'no-auth', http_scheme: 'http', port: server.plainPort }, /forbids the request: HTTP 403/],
    [{ port: server.plainPort }, /does not speak HTTPS/],
  ];
  setVariable('REQUESTS_CA_BUNDLE', undefined);
  for (const [connection, expected] of cases) {
    const { message } = await failure(askGateway(connection));
    expect(message).toMatch(expected);
    expect(message).not.toMatch(new RegExp(`wr0ng|${forged.slice(-30)}`));
  }
  expect(await failure(askGateway({}, 'SELECT * FROM nowhere.t'))).toMatchObject({
    errorName: 'SCHEMA_NOT_FOUND',
    fix: expect.not.stringContaining('ldk up'),
  });
});

test("Vulcan's names are refused before any write, and dev is built beside them", async () => {
  await rows('CREATE SCHEMA lake.shop');
  await rows("CREATE TABLE lake.shop.orders AS SELECT 'vulcan' AS made_by");
  await postgres.rows('CREATE SCHEMA vulcan; CREATE TABLE vulcan._snapshots AS SELECT 1 AS kept');
  const shop = project(
    'shop',
    { session_properties: { query_max_run_time: '7m' } },
    {
      'models/orders.sql': model('shop.orders', 'kind FULL', "SELECT 'ldk' AS made_by"),
    },
  );
  expect(await shop.fail('plan', '--yes', ...TEAM)).toMatch(
    /lake.shop.orders already exists[\s\S]*ldk plan dev/,
  );
  expect(await rows("SHOW SCHEMAS FROM lake LIKE '%shop%'")).toEqual([['shop']]);

  const built = await shop.succeed('plan', 'dev', '--yes', '--verbose', '--json', ...TEAM);
  expect(built.stderr).toContain(`Writing to ${server.url} (the gateway team).`);
  expect(await rows('SELECT * FROM lake.shop.orders, lake.shop__dev.orders')).toEqual([['vulcan', 'ldk']]);
  expect(await postgres.rows('SELECT kept FROM vulcan._snapshots')).toEqual([[1]]);

  const checked = await shop.succeed('check', '--yes', '--json', ...TEAM);
  const statuses = Object.fromEntries(
    JSON.parse(checked.stdout).results.map(({ rule, status }) => [rule, status]),
  );
  expect(statuses).toMatchObject({
    runtime: 'skip',
    'select-one': 'pass',
    'catalog-schemas': 'pass',
    'catalog-write': 'pass',
    'plan-applied': 'pass',
  });
  const state = await postgres.rows('SELECT body FROM ldk__shop__team.records');
  const sent = Buffer.from(`admin:${PASSWORD}`).toString('base64');
  expect(JSON.stringify([built, checked, state])).not.toMatch(new RegExp(`s3cret|${sent.slice(0, 16)}`));
});

test("a project with no name does not take another's models for its own", async () => {
  const unnamed = (name) => project('', {}, { 'models/m.sql': model(name, 'kind VIEW', 'SELECT 1 AS n') });
  await unnamed('first.m').apply('--yes', ...TEAM);
  expect(await unnamed('second.m').fail('plan', '--yes', ...TEAM)).toContain(
    'but others, such as lake.first.m',
  );
});

test('a catalog that cannot hold views is refused before any write', async () => {
  const files = { 'models/m.sql': model('shop.m', 'kind FULL', 'SELECT 1 AS n') };
  const refusal = await project('viewless', { catalog: 'viewless' }, files).fail('plan', '--yes', ...TEAM);
  expect(refusal).toMatch(/The catalog viewless cannot hold views[\s\S]*models\/m.sql/);
  expect(
    await postgres.rows('SELECT FROM iceberg_namespace_properties UNION SELECT FROM iceberg_tables'),
  ).toEqual([]);
});

describe('grants', () => {
  const report = (grants, n = 1) => ({
    'models/report.sql': model('granted.report', `kind FULL, ${grants}`, `SELECT ${n} AS n`),
  });

  test('a catalog that has none is refused before anything is built', async () => {
    const refusal = await project('ungranted', {}, report("grants ('select' = ['ada'])")).fail(
      'plan',
      '--yes',
      ...TEAM,
    );
    expect(refusal).toMatch(/The catalog lake does not support grants[\s\S]*models\/report.sql/);
    expect(await rows("SHOW SCHEMAS FROM lake LIKE '%granted%'")).toEqual([]);
  });

  test('they follow the model through edits and a rollback, and those of others stay', async () => {
    await rows('SET ROLE admin IN hive');
    await rows('CREATE ROLE analysts IN hive');
    const team = project(
      'granted',
      { roles: { hive: 'admin' } },
      report("grants ('select' = ['ada', 'ROLE analysts'])"),
    );
    appendFileSync(join(team.root, 'config.yaml'), 'environment_catalog_mapping: { ^prod$: hive }\n');
    const held = async () =>
      (await rows('SHOW GRANTS ON hive.granted.report'))
        .filter(([, , grantee]) => grantee !== 'admin')
        .map(([, , grantee, type, , , , privilege]) => `${privilege} ${type} ${grantee}`)
        .sort();
    const plan = (files) => {
      team.write(files);
      return team.apply('--yes', ...TEAM);
    };
    await plan({});
    expect(await held()).toEqual(['SELECT ROLE analysts', 'SELECT USER ada']);

    await rows('GRANT SELECT ON hive.granted.report TO USER bo');
    expect((await plan(report("grants ('select' = ['bo', 'ROLE analysts'])"))).report).toMatchObject({
      change: 'metadata',
      action: 'no rebuild',
      grants: ['- grant SELECT to USER ada on its view', '+ grant SELECT to USER bo on its view'],
    });
    expect(await held()).toEqual(['SELECT ROLE analysts', 'SELECT USER bo']);

    await plan(report("grants ('select' = ['cy'])"));
    expect(await held()).toEqual(['SELECT USER bo', 'SELECT USER cy']);

    await plan(report("grants ('select' = ['cy', 'di'])", 2));
    expect(await held()).toEqual(expect.arrayContaining(['SELECT USER cy', 'SELECT USER di']));
    await team.succeed('rollback', '--yes', ...TEAM);
    expect(await rows('SELECT n FROM hive.granted.report')).toEqual([[1]]);
    expect((await held()).filter((grant) => !grant.endsWith('bo'))).toEqual(['SELECT USER cy']);
  });
});

/** Leaves state as a command of admin's that was killed does, and gives a way to recover it as `user`. */
async function interrupted(user, facts = {}) {
  const { root } = project(user, { user });
  const config = await loadConfig(root, 'team');
  const owner = { projectId: '0123abcd', stateId: user, writing: true, writtenBy: digest('admin'), ...facts };
  await withLockedState(config, contextIn(root), async (store) => {
    await store.migrate();
    await store.write([put('owner', OWNER_KEY, owner)]);
  });
  const recover = (more = {}) =>
    withWriter(contextIn(root, more), config, 'run', async (writer) => writer.owner);
  return { owner, recover };
}

test('a user who may not kill a leftover statement waits for its end', async () => {
  const { owner, recover } = await interrupted('onlooker');
  const end = new AbortController();
  onTestFinished(() => end.abort());
  // Its client reads one page and no more, so it stays open and costs nothing.
  const leftover = server.admin.withSession({ source: queryTag(owner), signal: end.signal });
  const pages = leftover.stream('SELECT * FROM TABLE(sequence(1, 1000000000))')[Symbol.asyncIterator]();
  await pages.next();
  let recovered = false;
  const recovering = recover().finally(() => (recovered = true));
  const kills = () =>
    rows(`SELECT error_code FROM system.runtime.queries WHERE "user" = 'onlooker' AND query LIKE 'CALL%'`);
  await expect.poll(kills, { timeout: 30_000, interval: 200 }).toEqual([['PERMISSION_DENIED']]);
  expect(recovered).toBe(false);
  await pages.return();
  expect(await recovering).toMatchObject({ projectId: '0123abcd', writing: false });
});

test.each(['blinkered', 'shut_out'])(
  '%s, who cannot see such statements, waits until Trino has dropped them',
  async (user) => {
    const { recover } = await interrupted(user);
    const patience = new AbortController();
    const step = (_title, work) => work({ update: () => patience.abort() });
    const waiting = recover({ signal: patience.signal, progress: { ...silentProgress, step } });
    expect((await failure(waiting)).name).toBe('AbortError');
    const [[body]] = await postgres.rows(`SELECT body FROM ldk__${user}__team.records`);
    expect(JSON.parse(body)).toMatchObject({ writing: true, silentSince: expect.closeTo(Date.now(), -5) });

    const later = await interrupted(user, { silentSince: Date.now() - ABANDONED_MS });
    expect(await later.recover()).toMatchObject({ writing: false });
  },
);

test("state that describes another cluster's tables is refused", async () => {
  const { root } = project('moved');
  const config = await loadConfig(root, 'team');
  const name = { catalog: 'lake', schema: 'ldk__moved', table: 't' };
  await withLockedState(config, contextIn(root), async (store) => {
    await store.migrate();
    await store.write([
      put('owner', OWNER_KEY, {
        projectId: '0123abcd',
        stateId: 's',
        writing: false,
        cluster: digest('https://other'),
      }),
      put('tables', 'lake.ldk__moved.t', { name, complete: true }),
    ]);
  });
  await expect(withWriter(contextIn(root), config, 'plan', async () => {})).rejects.toThrow(
    'describes another cluster',
  );
});
