import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'lossless-json';
import { createConnection } from 'mysql2/promise';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { attach } from '../../src/workflows/library/index.ts';
import { openMcp } from '../support/mcp-client.ts';
import { model, useModels } from '../support/models.ts';
import { BIG_ID, semanticProject } from '../support/semantic-project.ts';
import { endlessQuery, spawnServer } from '../support/server.ts';
import { uniqueName } from '../support/shared-cluster.ts';

const TOKEN = randomUUID();
const CUSTOMERS = 'models/customers.sql';
const schema = uniqueName('five');
const authorized = { authorization: `Bearer ${TOKEN}` };

let project: Awaited<ReturnType<typeof useModels>>;
let server: Awaited<ReturnType<typeof spawnServer>>;
beforeAll(async () => {
  project = await useModels(schema, { ...semanticProject(schema), '.env': `LDK_API_TOKEN=${TOKEN}\n` });
  await project.apply();
  server = await spawnServer(project);
  return server.stop;
});

it('gives the same numbers through ldk query, REST, GraphQL, MySQL and MCP', async () => {
  // An order has several lines, so a plain join would inflate revenue.
  const measures = ['orders.revenue', 'lines.quantity', 'orders.largest_id'];
  const filters = [{ member: 'orders.status', operator: 'in', values: ['paid', 'open'] }];
  const query = { measures, dimensions: ['customers.region'], filters };
  const exactly = (json: string) => parse(json, null, String);
  const interfaces = {
    async command() {
      const flags = ['--metrics', measures.join(), '--group-by', 'customers.region', '--json'];
      const { stdout } = await project.succeed(
        'query',
        ...flags,
        '--where',
        "orders.status in ('paid', 'open')",
      );
      return exactly(stdout).map(Object.values);
    },
    async rest() {
      const { _links } = (await server.post('semantic/rest', { query }, authorized)).json;
      return exactly((await server.get(_links.result.href, authorized)).text).rows;
    },
    async graphql() {
      const document = `{ table {
        customers { region }
        orders(where: {status: {in: ["paid", "open"]}}) { revenue largest_id }
        lines { quantity } } }`;
      const { data } = exactly((await server.post('/graphql', { query: document }, authorized)).text);
      return data.table.map(({ customers, orders, lines }) => [
        customers.region,
        orders.revenue,
        lines.quantity,
        orders.largest_id,
      ]);
    },
    async mysql() {
      const { host, port, certificate } = server.mysql;
      const login = { host, port, user: 'me', password: TOKEN, ssl: { ca: readFileSync(certificate) } };
      const client = await createConnection({ ...login, supportBigNumbers: true, rowsAsArray: true });
      onTestFinished(() => client.destroy());
      const [rows] =
        await client.query(`SELECT region, MEASURE(revenue), MEASURE(quantity), MEASURE(largest_id)
        FROM orders CROSS JOIN customers CROSS JOIN lines WHERE status IN ('paid', 'open') GROUP BY 1 ORDER BY 2 DESC`);
      return rows;
    },
    mcp: async () => (await (await openMcp(project.root)).call('data', query)).rows,
  };
  const asText = (rows: unknown[][]) => rows.map((row) => row.map(String).join(' '));
  const answers = await Promise.all(
    Object.entries(interfaces).map(async ([name, ask]) => [name, asText(await ask())]),
  );
  const expected = ['south 100.00 null 3', `null 55.00 1 ${BIG_ID}`, 'north 30.75 6 2'];
  expect(answers).toEqual(Object.keys(interfaces).map((name) => [name, expected]));
});

it('warns through every interface while a grain is known to be broken, and only then', async () => {
  const query = { measures: ['customers.count'] };
  const mcp = await openMcp(project.root);
  const { host, port, certificate } = server.mysql;
  const client = await createConnection({
    host,
    port,
    user: 'me',
    password: TOKEN,
    ssl: { ca: readFileSync(certificate) },
  });
  onTestFinished(() => client.destroy());
  const interfaces = {
    command: async () => (await project.succeed('query', '--metrics', 'customers.count')).stderr,
    async rest() {
      const { _links } = (await server.post('semantic/rest', { query }, authorized)).json;
      return (await server.get(_links.result.href, authorized)).text;
    },
    graphql: async () =>
      (await server.post('/graphql', { query: '{ table { customers { count } } }' }, authorized)).text,
    async mysql() {
      await client.query('SELECT MEASURE(count) FROM customers');
      return JSON.stringify((await client.query('SHOW WARNINGS'))[0]);
    },
    mcp: async () => JSON.stringify(await mcp.call('data', query)),
  };
  const warning = async () => {
    const warns = Object.entries(interfaces).map(async ([name, ask]) =>
      (await ask()).includes('The data breaks the grain of customers') ? [name] : [],
    );
    return (await Promise.all(warns)).flat();
  };
  const sound = readFileSync(join(project.root, CUSTOMERS), 'utf8');
  project.write({ [CUSTOMERS]: sound.replace("(4, 'Zoë'", "(1, 'Zoë'") });
  await project.apply();
  expect(await warning()).toEqual(Object.keys(interfaces));
  project.write({ [CUSTOMERS]: sound });
  await project.apply();
  expect(await warning()).toEqual([]);
});

it('announces a call that works, names what has taken its port, and cancels on Trino at Ctrl-C', async () => {
  expect(server.example).not.toContain(TOKEN);
  const { stdout } = await execa('sh', ['-c', server.example], {
    env: { LDK_API_TOKEN: TOKEN, no_proxy: '*' },
  });
  expect(JSON.parse(stdout).rows).toEqual([[4]]);

  const { port } = new URL(server.url);
  expect(await project.fail('serve', '--port', port)).toMatch(
    new RegExp(`Port ${port} is taken by .*\\nFix: .*--port`),
  );

  const { sql, fate } = endlessQuery();
  const waiting = server.post('statement?wait=true', { sql }, authorized);
  await expect.poll(fate, { timeout: 20_000 }).toBeDefined();
  expect(await server.stop()).toEqual({ exitCode: 130, stderr: '' });
  expect((await waiting).json.error.message).toBe('The server is stopping.');
  expect(await fate()).toBe('USER_CANCELED');
});

it('shows a group the same through every interface, and nothing by another way', async () => {
  const file = 'models/semantics/customers.yml';
  const masked = readFileSync(join(project.root, file), 'utf8').replace(
    'name, ',
    '{ name: name, mask_expression: "substr(name, 1, 1)" }, ',
  );
  const rule =
    '{ group: support, mask: [name], filter: [{ member: region, operator: equals, values: [north] }] }';
  project.write({ [file]: `${masked}policies: [{ group: staff }, ${rule}]\n` });
  await project.apply();
  const own = await spawnServer(project);
  onTestFinished(async () => void (await own.stop()));
  const query = { dimensions: ['customers.name'] };
  const header = (group) => ({ ...authorized, ...(group && { 'ldk-group': group }) });
  const flag = (group) => (group ? ['--as', group] : []);
  const interfaces = {
    async command(group) {
      const { stdout, stderr } = await project.ldk('query', '-g', 'customers.name', '--json', ...flag(group));
      return stdout + stderr;
    },
    library: async (as) => JSON.stringify(await (await attach({ dir: project.root })).ask(query, { as })),
    rest: async (group) => (await own.post('semantic/rest?wait=true', { query }, header(group))).text,
    sql: async (group) =>
      (await own.post('semantic/sql?wait=true', { sql: 'SELECT name FROM customers' }, header(group))).text,
    graphql: async (group) =>
      (await own.post('/graphql', { query: '{ table { customers { name } } }' }, header(group))).text,
    async mysql(user = '') {
      const { host, port, certificate } = own.mysql;
      const ssl = { ca: readFileSync(certificate) };
      const client = await createConnection({ host, port, user, password: TOKEN, ssl });
      onTestFinished(() => client.destroy());
      return JSON.stringify((await client.query('SELECT name FROM customers'))[0]);
    },
    async mcp(group) {
      const { client } = await openMcp(project.root, ...flag(group));
      if (group) expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['about', 'data']);
      return (await client.callTool({ name: 'data', arguments: query })).content[0].text;
    },
  };
  for (const [name, ask] of Object.entries(interfaces)) {
    const [seen, refused] = await Promise.all(
      ['support', undefined].map((group) => ask(group).catch(String)),
    );
    expect(seen.match(/"(A|B|O|Z)(da|o|'|oë)?"/g), `${name}: ${seen}`).toEqual(['"A"']);
    expect(refused, name).toContain('this query names no group');
  }

  const { _links } = (await own.post('semantic/rest', { query }, header('staff'))).json;
  expect((await own.get(_links.result.href, header('staff'))).text).toContain('Ada');
  const refusals = await Promise.all([
    own.get(_links.result.href, header('support')),
    own.get(_links.result.href, header()),
    own.post('semantic/rest', { query }, header('guest')),
    own.post('statement', { sql: 'SELECT 1' }, header('support')),
    own.get('/api/v1/quality', header('support')),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
  for (const path of ['statement?wait=true', '/page/sql']) {
    const read = (table) => own.post(path, { sql: `SELECT count(*) FROM (TABLE ${table})` }, header());
    expect((await read(`${schema}.Customers`)).json.error.message).toContain('customers, which has policies');
    expect((await read(`${schema}.orders`)).status).toBe(200);
  }
  expect((await own.get('/api/v1/metadata/semantic', authorized)).json.groups).toEqual(['staff', 'support']);

  const cast = `SELECT CAST(name AS integer) AS n FROM ${schema}.customers WHERE customer_id = 1`;
  project.write({ 'models/broken.sql': model(`${schema}.broken`, 'kind FULL', cast) });
  expect(await project.fail('plan', '--auto-apply')).toContain('Ada');
  expect((await own.get('/api/v1/metadata', authorized)).text).toContain('Ada');
  expect((await own.get('/api/v1/metadata', header('support'))).text).not.toContain('Ada');
  const assistant = await openMcp(project.root, '--as', 'support');
  expect(JSON.stringify(await assistant.call('about', {}))).not.toContain('Ada');
});
