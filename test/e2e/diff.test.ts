import { expect, onTestFinished, test } from 'vitest';
import { openBrowser } from '../support/browser.ts';
import { openMcp } from '../support/mcp-client.ts';
import { model, useModels, withModelCommands } from '../support/models.ts';
import { HOSTILE } from '../support/sales-project.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { spawnServer } from '../support/server.ts';
import { sharedCluster, uniqueName } from '../support/shared-cluster.ts';

const metric = (name, measure) => ({
  [`models/metrics/${name}.yaml`]: `kind: metric\nname: ${name}\nmeasure: sales.${measure}\nts: sales.day\ngranularity: day\n`,
});

test('the command, MCP and the page show what dev changes', async () => {
  const schema = uniqueName('diff');
  const view = (name, query, header = '') => ({
    [`models/${name}.sql`]: model(`${schema}.${name}`, `kind VIEW${header}`, query),
  });
  const sales = (rows, more = '') =>
    view(
      'sales',
      `SELECT id, DATE '2026-03-01' + INTERVAL '1' DAY * id AS day, CAST(shop AS varchar) AS shop, amount${more}
      FROM (VALUES ${rows}) AS t (id, shop, amount)`,
      ', grain id',
    );
  const project = await useModels(schema, {
    ...sales("(1, 'a', 9007199254740993), (2, 'b', 5), (3, NULL, 7)"),
    ...view('ids', `SELECT id FROM ${schema}.sales`),
    ...view('untouched', 'SELECT 1 AS n'),
    ...view('gone', 'SELECT 1 AS n'),
    'models/inlined.sql': model(`${schema}.inlined`, 'kind EMBEDDED', 'SELECT 1 AS n'),
    'models/semantics/sales.yaml': `kind: semantic\nname: sales\ndepends_on: ${schema}.sales\ndimensions: [day, amount]
measures: [{ name: total, type: sum, expression: "{sales.amount}" }]\n`,
    ...metric('takings', 'total'),
    ...metric('sold', 'count'),
  });
  await project.apply();
  expect((await project.ldk('diff')).stderr).toContain('`ldk plan dev` makes one');
  project.remove('models/gone.sql');
  project.write(sales(`(1, 'a', 9007199254740995), (2, '${HOSTILE}', 5), (3, NULL, 7)`, ', 1 AS extra'));
  const [page, server, mcp] = await Promise.all([
    openBrowser(),
    spawnServer(project),
    openMcp(project.root),
    project.apply('dev'),
  ]);
  onTestFinished(async () => void (await server.stop()));
  const key = (name) => `lakehouse.${schema}.${name}`;

  const { exitCode, stdout } = await project.ldk('diff', '--json', '--exit-code');
  expect(exitCode).toBe(1);
  expect(stdout).toContain('"amount": 9007199254740995');
  const { models, ...rest } = JSON.parse(stdout);
  expect(Object.fromEntries(models.map((each) => [each.model, each]))).toMatchObject({
    [key('sales')]: {
      status: 'changed',
      key: ['id'],
      columns: { added: [{ name: 'extra' }], changed: [{ name: 'shop', share: 1 / 3 }, { name: 'amount' }] },
      rows: { changed: 2, unchanged: 1 },
    },
    [key('gone')]: { status: 'removed', rows: 1 },
  });
  // The count of sales reads no column that changed.
  expect(rest).toMatchObject({
    before: 'prod',
    after: 'dev',
    shared: expect.arrayContaining([key('untouched')]),
    metrics: [{ metric: 'takings', change: '2', periods: { granularity: 'day', all: 3, differing: 1 } }],
  });
  const [text, same, ...mistakes] = await Promise.all(
    [['dev'], ['dev', '--model', 'ids', '--exit-code'], ['dve'], ['--model', 'sale'], ['--key', 'idd']].map(
      (args) => project.ldk('diff', ...args),
    ),
  );
  expect(text).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('3 rows, by id: 2 changed') });
  expect(text.stdout).toMatch(/takings +│ 9007199254741005 │ 9007199254741007 │ +\+2 │/);
  expect(text.stdout).toContain('1 metric moved.');
  expect(await project.ldk('diff', '--model', 'inlined')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no table to compare'),
  });
  expect(same).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('No differences.') });
  expect(mistakes.map(({ stderr }) => /Did you mean (.*?)\?/.exec(stderr)?.[1])).toEqual([
    'dev',
    'sales',
    'id',
  ]);

  expect(await mcp.call('diff', { models: ['sales'] })).toMatchObject({
    models: [
      { samples: { changed: [{ after: { amount: '9007199254740995' } }, { after: { shop: HOSTILE } }] } },
    ],
    metrics: [{ metric: 'takings' }],
  });

  const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  await page.goto(server.url);
  await page.getByRole('link', { name: 'Diff', exact: true }).click();
  await shows('.diff td', HOSTILE);
  await shows('.diff td', '9007199254741007');
  expect(await page.locator('main img').count()).toBe(0);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);

  // A model that cannot be read is named, and the others are still shown.
  project.write(view('ids', `SELECT 1 / (id - 2) AS id FROM ${schema}.sales`));
  expect(same.stderr).not.toContain('wait for');
  expect((await project.ldk('diff', '--model', 'ids')).stderr).toMatch(/\.ids, wait for `ldk plan dev`/);
  await project.apply('dev');
  await shows('.diff article', 'Division by zero');
  expect(await project.ldk('diff')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Metrics.*1 model could not be compared/s),
  });
});

test('a metric whose amounts only move between days is shown, and secrets are not', async () => {
  const schema = uniqueName('diff');
  const secret = 'hunter2-Zq81xkLm';
  const models = (day, text) => ({
    'models/sales.sql': model(
      `${schema}.sales`,
      'kind VIEW, grain id',
      `SELECT 1 AS id, DATE '${day}' AS day, ARRAY[${text}] AS notes`,
    ),
    'models/parsed.sql': model(
      `${schema}.parsed`,
      'kind VIEW',
      `SELECT CAST(${text} || digit AS integer) AS n FROM (VALUES '1', '2') AS t (digit)`,
    ),
  });
  const project = await useModels(schema, {
    'config.yaml': `model_defaults: { dialect: trino }\nvariables: { token: "{{ env_var('DIFF_TOKEN') }}" }\n`,
    '.env': `DIFF_TOKEN=${secret}\n`,
    'models/semantics/sales.yaml': `kind: semantic\nname: sales\ndepends_on: ${schema}.sales\ndimensions: [day]
measures: [{ name: recent, type: count, rolling_window: { trailing: 2 days } }]\npolicies: [{ group: staff }]\n`,
    ...metric('lately', 'recent'),
    ...metric('sold', 'count'),
    ...models('2026-03-01', "'1'"),
  });
  await project.apply();
  project.write(models('2026-03-02', "@VAR('token')"));
  await project.apply('dev');
  const tables = (name) => [`${schema}.${name}`, `${schema}__dev.${name}`];
  const results = await Promise.all(
    [['dev', '--json'], tables('sales'), tables('parsed')].map((args) => project.ldk('diff', ...args)),
  );
  expect(JSON.parse(results[0].stdout).metrics).toMatchObject([
    { metric: 'lately', status: 'changed', change: '0', periods: { all: 2, differing: 2 } },
    { metric: 'sold', status: 'changed', change: '0', periods: { all: 2, differing: 2 } },
  ]);
  for (const { stdout, stderr } of results) {
    expect(stdout + stderr).toContain('{DIFF_TOKEN}');
    expect(stdout + stderr).not.toContain(secret);
  }
});

test('on a gateway it compares environments and tables without asking, since it writes nothing', async () => {
  const schema = uniqueName('diff');
  const numbers = (n) => ({
    'models/numbers.sql': model(`${schema}.numbers`, 'kind VIEW', `SELECT ${n} AS n`),
  });
  const project = withModelCommands(
    scratchProject({
      'config.yaml': `gateways:
  team:
    connection: { type: trino, host: 127.0.0.1, port: ${sharedCluster().port}, http_scheme: http, user: trino, catalog: lakehouse }
    state_connection: { type: duckdb, database: team.db }
model_defaults: { dialect: trino }
`,
      ...numbers(1),
    }),
  );
  await project.apply('--yes', '--gateway', 'team');
  project.write(numbers(2));
  await project.apply('dev', '--yes', '--gateway', 'team');
  for (const names of [['dev'], [`${schema}.numbers`, `${schema}__dev.numbers`]]) {
    const { stdout, stderr } = await project.succeed(
      'diff',
      ...names,
      '--gateway',
      'team',
      '--format',
      'markdown',
      '--verbose',
    );
    expect(stdout).toContain('1 row, compared whole: 1 added, 1 removed');
    expect(stderr).toContain('UNION ALL');
    expect(stderr).not.toMatch(/\b(CREATE (OR|TABLE|VIEW|SCHEMA)|INSERT|DROP)\b/);
  }
});
