import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { recordDir } from '../../src/cluster/record.ts';
import { openBrowser } from '../support/browser.ts';
import { askThrough } from '../support/clients.ts';
import { status, up } from '../support/cluster-commands.ts';
import { expectClosedToStrangers } from '../support/login.ts';
import { startPostgres, type TestPostgres } from '../support/postgres-server.ts';
import { newProject, projectAt } from '../support/project-folder.ts';
import { spawnServer } from '../support/server.ts';
import { sqlmeshBin } from '../support/sqlmesh.ts';
import { THOROUGH } from '../support/thorough.ts';

// A project that gains a source. Each test goes on from the one before.

const SETTINGS = 'runtime: native\ntrino: { workers: 0, memory: 1Gi }\ncatalogs:\n  tpch: { type: tpch }\n';
const READ = { sql: 'SELECT pay FROM hr.public.salaries' };
const project = newProject({ 'ldk.yaml': SETTINGS });
const variables = async () => JSON.parse((await project.ldk('env', '--json')).stdout);
let postgres: TestPostgres;
let projectId: string;

beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.rows('CREATE TABLE salaries AS SELECT 7100 AS pay');
});
afterAll(() => Promise.all([project.ldk('reset', '--yes'), postgres.stop()]));

test('a source closes the cluster, also to a server that began without a token', async () => {
  expect((await up(project)).url).toMatch(/^http:/);
  expect(await variables()).not.toHaveProperty('TRINO_PASSWORD');
  const server = await spawnServer(project);
  onTestFinished(async () => void (await server.stop()));
  expect((await server.post('statement?wait=true', { sql: 'SELECT 1' })).status).toBe(200);

  project.write({ 'ldk.yaml': `${SETTINGS}  hr: ${postgres.yaml()}\n` });
  ({ projectId } = await up(project));
  expect(await project.rows(READ.sql)).toEqual([[7100]]);
  await expectClosedToStrangers(project, true);
  const { text } = await server.post('statement?wait=true', READ);
  expect(text).toContain('Start `ldk serve` again');
  expect(text).not.toContain('"pay"');
});

test('serve asks every interface for the token of `ldk env`', async () => {
  const { LDK_API_TOKEN: token } = await variables();
  const server = await spawnServer(project);
  onTestFinished(async () => void (await server.stop()));
  expect(JSON.stringify(server)).not.toContain(token);
  for (const path of ['/', '/page/overview', '/graphql', '/api/v1/metadata'])
    expect((await fetch(server.url + path)).status, path).toBe(401);
  expect((await server.post('statement?wait=true', READ)).status).toBe(401);
  expect(
    (await server.post('statement?wait=true', READ, { authorization: `Bearer ${token}` })).text,
  ).toContain('[7100]');

  const { host, port, certificate } = server.mysql;
  const login = (password: string) =>
    createConnection({ host, port, user: 'me', password, ssl: { ca: readFileSync(certificate) } });
  await expect(login('')).rejects.toThrow('Access denied');
  await (await login(token)).end();
});

test.for(THOROUGH ? ['python', 'mysql', 'jdbc', 'dbt'] : ['python', 'mysql'])(
  '%s logs in with what `ldk connect` prints',
  async (client) => {
    expect(await askThrough[client](project, 'SELECT 42')).toBe('42');
  },
);

test('the page opens from the link that serve prints', async () => {
  const child = project.spawn('serve', '--port', '0');
  onTestFinished(async () => void (child.kill('SIGINT') && (await child)));
  const lines = createInterface(child.stdout);
  let link: string | undefined;
  lines.on('line', (line) => (link ??= /Web page +(\S+)/.exec(line)?.[1]));
  await once(lines, 'line');
  await expect.poll(() => link).toBeDefined();
  const page = await openBrowser();
  await page.goto(link);
  await page.locator('h2', { hasText: 'No plan has been applied to prod yet' }).waitFor();
  expect(await page.getByRole('link', { name: 'Trino UI' }).getAttribute('href')).toMatch(/^https:/);
});

test("the password is in no output, process list or file but the cluster's private record", async () => {
  const { TRINO_PASSWORD: password, LDK_API_TOKEN: token } = await variables();
  const shown = [
    JSON.stringify(await up(project)),
    ...(await Promise.all([['status', '--json'], ['logs']].map((args) => project.ldk(...args)))).map(
      ({ stdout }) => stdout,
    ),
    JSON.stringify(await project.rows('SELECT user, source, query FROM system.runtime.queries')),
    (await execa('ps', ['axww'])).stdout,
  ].join();
  expect([shown.includes(password), shown.includes(token)]).toEqual([false, false]);
  const holders = [project.root, recordDir(projectId)]
    .flatMap((dir) => readdirSync(dir, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && !entry.name.endsWith('.jar'))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(password));
  expect(holders).toEqual([join(recordDir(projectId), 'cluster.json')]);
  for (const dir of [join(project.root, '.ldk'), recordDir(projectId)])
    expect(statSync(dir).mode & 0o077).toBe(0);
});

test.runIf(THOROUGH)("Trino's Python client and SQLMesh log in, whatever authorities are set", async () => {
  const bin = await sqlmeshBin();
  const env = { PATH: bin + delimiter + process.env.PATH, REQUESTS_CA_BUNDLE: postgres.ca };
  const user = projectAt(project.root, env);
  const script = `import os, trino
e = os.environ
login = trino.auth.BasicAuthentication(e["TRINO_USER"], e["TRINO_PASSWORD"])
connection = trino.dbapi.connect(host=e["TRINO_HOST"], port=e["TRINO_PORT"], http_scheme=e["TRINO_HTTP_SCHEME"], auth=login, verify=e["TRINO_CERT"])
print(connection.cursor().execute("${READ.sql}").fetchall())`;
  const given = JSON.parse((await user.ldk('env', '--json')).stdout);
  expect((await execa(join(bin, 'python'), ['-c', script], { env: { ...env, ...given } })).stdout).toBe(
    '[[7100]]',
  );

  project.write({
    'config.yaml': 'model_defaults: { dialect: trino, start: 2024-01-01 }\n',
    'models/pay.sql': `MODEL (name gold.pay, kind FULL);\n${READ.sql}`,
  });
  const { exitCode, stdout, stderr } = await user.ldk('plan', '--engine', 'sqlmesh', '--auto-apply');
  expect(exitCode, stdout + stderr).toBe(0);
  expect(await project.rows('SELECT pay FROM lakehouse.gold.pay')).toEqual([[7100]]);
  const found = await execa('grep', ['-rlF', '-f', '-', project.root], {
    input: given.TRINO_PASSWORD,
    reject: false,
  });
  expect(found.stdout).toBe('');
});

test.runIf(THOROUGH)('a user who may insert but not create tables appends to a source', async () => {
  await postgres.rows(`CREATE ROLE clerk LOGIN PASSWORD 'clerk-pass'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    GRANT SELECT, INSERT ON salaries TO clerk`);
  // Otherwise Trino itself creates a table for each INSERT.
  const properties = { 'insert.non-transactional-insert.enabled': true };
  const clerk = postgres.yaml({ user: 'clerk', password: 'clerk-pass', writable: true, properties });
  project.write({ 'ldk.yaml': `${SETTINGS}  hr: ${clerk}\n`, 'pay.csv': 'pay\n8200\n' });
  await up(project, '--workers', '1');
  const { exitCode, stderr } = await project.ldk('ingest', 'pay.csv', 'hr.public.salaries');
  expect(exitCode, stderr).toBe(0);
  expect(await postgres.rows('SELECT pay FROM salaries ORDER BY 1')).toEqual([[7100], [8200]]);
});

test.runIf(THOROUGH)('a killed worker is named, and `up` replaces it', async () => {
  await up(project, '--workers', '1');
  const worker = (await status(project)).nodes.find(({ name }) => name === 'worker-1');
  process.kill(Number(worker.handle.replace('pid ', '')), 'SIGKILL');
  const { exitCode, stderr } = await project.ldk('sql', READ.sql);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('worker-1')]);
  expect((await up(project, '--workers', '1')).started).toContain('worker-1');
  expect(await project.rows(`${READ.sql} WHERE pay = 7100`)).toEqual([[7100]]);
});
