import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { writeRiskOfText } from '../../src/core/sql/read-only.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { openBackend } from '../../src/serve/backend.ts';
import { liveReader, searchCatalogs } from '../../src/workflows/catalog/search.ts';
import { openBrowser } from '../support/browser.ts';
import { openMcp } from '../support/mcp-client.ts';
import { model, useModels } from '../support/models.ts';
import { HOSTILE } from '../support/sales-project.ts';
import { startServer } from '../support/server.ts';
import { sharedRows, sharedTrino, uniqueName } from '../support/shared-cluster.ts';
import { sqlmeshBin } from '../support/sqlmesh.ts';
import { THOROUGH } from '../support/thorough.ts';

const schema = uniqueName('catalog');
const ORDERS = `memory.${schema}.orders`;
const ODD = `memory.${schema}."odd.name"`;
const FILES = {
  'models/totals.sql': model(`${schema}.totals`, 'kind VIEW', `SELECT sum(amount) AS total FROM ${ORDERS}`),
};
const ENDLESS = `WITH n (x) AS (SELECT * FROM UNNEST(sequence(1, 10000)))
  SELECT max(a.x + b.x + c.x) FROM n a, n b, n c -- ${schema}`;
const NEVER = new AbortController().signal;

beforeAll(async () => {
  await sharedRows(`CREATE SCHEMA memory.${schema}`);
  await sharedRows(`CREATE TABLE ${ORDERS} (id bigint, amount decimal(9,2) COMMENT 'Net of VAT\u001b[31m')
    COMMENT '${HOSTILE}'`);
  await sharedRows(`CREATE VIEW ${ORDERS}_net AS SELECT id FROM ${ORDERS}`);
  await sharedRows(`CREATE TABLE ${ODD} ("no" row("a b" date, c array(real)), "{{ x }}: #1" time(3) with time zone,
    "select" qdigest(bigint))`);
});

/** The shared cluster with three catalogs, two of which run other SQL in place of the statements that `at` picks. */
function withFaults(at: RegExp, sent: string[] = [], trino = sharedTrino()) {
  const swap = (statement: string) => {
    sent.push(statement);
    if (statement.includes('system.metadata.catalogs'))
      return `${statement} WHERE catalog_name IN ('memory', 'narrow', 'tpch')`;
    if (!at.test(statement) || statement.includes('"memory"')) return statement;
    return statement.includes('"narrow"') ? "SELECT fail('Connection refused')" : ENDLESS;
  };
  return {
    query: (statement) => trino.query(swap(statement)),
    stream: (statement) => trino.stream(swap(statement)),
    withSession: (settings) => withFaults(at, sent, trino.withSession(settings)),
  };
}

function search(trino, text: string, limits = {}) {
  const reader = liveReader(trino, { signal: NEVER, ...limits });
  return searchCatalogs(reader, { text, views: [] });
}

test('the command lists, searches and describes, and suggests the nearest names', async () => {
  const project = await useModels(schema, FILES);
  const text = async (...args) => (await project.succeed('catalog', ...args)).stdout;
  expect(await text(ORDERS.toUpperCase())).toBe(`${ORDERS} (table, source, 2 columns)
${HOSTILE}

  id      bigint
  amount  decimal(9,2)  Net of VAT\\u001b[31m

Read by lakehouse.${schema}.totals`);
  expect(await text(`memory.${schema}`, '--limit', '2')).toMatch(
    /^memory \(memory\): 3 tables in 1 schema\n.*"odd.name" +table, 3 columns\n.*orders .*\n {2}… and 1 more table/,
  );
  const { catalogs } = JSON.parse(await text('memory', schema, 'vat', '--json'));
  expect(catalogs).toMatchObject([
    { total: 1, tables: [{ name: ORDERS, comment: HOSTILE, matches: ['amount'], columns: [{}, {}] }] },
  ]);
  expect(await project.ldk('catalog', `memory.${schema}.ordrs`)).toMatchObject({
    exitCode: 1,
    stdout: `Nothing matches ordrs in memory.${schema}. Did you mean orders?`,
  });
});

test('a search takes three reading statements for each catalog, and finds by any part', async () => {
  const sent = [];
  const found = async (text: string, limits?) =>
    (await search(withFaults(/^$/, sent), text, limits)).catalogs.flatMap(({ tables }) =>
      tables.map(({ table, type, matches }) => [type, table, ...matches].join(' ')),
    );
  expect(await found(`${schema}.orders.amount`)).toEqual(['table orders amount']);
  expect(sent.length).toBeLessThanOrEqual(1 + 3 * 3);
  expect(sent.filter((statement) => writeRiskOfText(statement))).toEqual([]);
  expect(await found(`memory.${schema} net`)).toEqual(['view orders_net', 'table orders amount']);
  expect(await found(`${ODD} qdigest`)).toEqual(['table odd.name select']);
  expect(await found(`memory.${schema} %`)).toEqual([]);
  expect(await found(`memory.${schema} emory`)).toEqual([]);

  // Past what ldk holds, a listing says so, and a search still reaches the last table.
  const small = { maxCharacters: 1500 };
  const { catalogs } = await search(sharedTrino(), 'tpch.tiny', small);
  expect(catalogs).toMatchObject([{ truncated: true, total: 3 }]);
  expect(await found('tpch.tiny supplier.phone', small)).toEqual(['table supplier phone']);
});

test('a catalog that fails or hangs is named, and keeps what it had listed', async () => {
  const { catalogs } = await search(withFaults(/\.columns|"narrow"/), '', { timeoutS: 5 });
  expect(catalogs.map(({ error }) => error?.message)).toEqual([
    undefined,
    expect.stringMatching(/^The catalog narrow failed to list its schemas: Connection refused/),
    'The catalog tpch did not list its columns and comments within 5 s.',
  ]);
  expect(catalogs[0].tables.find(({ name }) => name === ORDERS).columns).toHaveLength(2);
  expect(catalogs[2].tables.find(({ name }) => name === 'tpch.tiny.orders').columns).toEqual([]);
  const running = `SELECT 1 FROM system.runtime.queries WHERE state = 'RUNNING' AND query LIKE 'WITH%${schema}'`;
  await expect.poll(() => sharedRows(running), { timeout: 10_000 }).toEqual([]);
});

test('--write-external-models updates each source where it is declared, and names those that it cannot', async () => {
  const fixture = `- name: sources.${schema}.tills\n  columns: { id: SMALLINT }\n`;
  const project = await useModels(schema, {
    ...FILES,
    'models/odd.sql': model(`${schema}.odd`, 'kind VIEW', `SELECT * FROM ${ODD}, sources.${schema}.tills`),
    'models/typo.sql': model(
      `${schema}.typo`,
      'kind VIEW',
      `SELECT 1 AS x FROM ${ORDERS}s, lakehouse.${schema}x.t`,
    ),
    [`fixtures/sources/${schema}/tills.csv`]: 'id\n1\n',
    'schema.yaml': `# Ours\n${fixture}`,
    'external_models/shop.yaml': `- name: ${ORDERS}\n  columns:\n    amount: DOUBLE # euros\n    old: INT\n`,
  });
  const read = (file: string) => readFileSync(join(project.root, file), 'utf8');
  chmodSync(join(project.root, 'schema.yaml'), 0o640);
  const { exitCode, stdout, stderr } = await project.ldk('catalog', '--write-external-models');
  expect(stderr).toContain(`The cluster has no table ${ORDERS}s.\n  Fix: Did you mean orders?`);
  expect(stderr).toMatch(/models\/typo.sql.*The cluster has no table lakehouse/);
  expect([exitCode, ...stdout.split('\n')]).toEqual([
    1,
    `Added ${ODD} to schema.yaml, with 3 columns.`,
    `Updated ${ORDERS} in external_models/shop.yaml: added id; dropped old; retyped amount.`,
    '1 source is up to date.',
  ]);
  expect(read('external_models/shop.yaml')).toBe(
    `- name: ${ORDERS}\n  columns:\n    id: bigint\n    amount: decimal(9,2) # euros\n`,
  );
  expect(read('schema.yaml')).toContain(`# Ours\n${fixture}- name:`);
  expect(statSync(join(project.root, 'schema.yaml')).mode & 0o777).toBe(0o640);
  expect(readdirSync(project.root).filter((name) => /^(schema|external_models)\./.test(name))).toHaveLength(
    1,
  );

  project.remove('models/typo.sql');
  expect((await project.succeed('catalog', '--write-external-models')).stdout).toBe(
    '3 sources are up to date.',
  );
  if (!THOROUGH) return;
  project.write({
    'config.yaml': 'default_connection: { type: duckdb }\nmodel_defaults: { dialect: trino }\n',
  });
  const script = `from sqlmesh import Context
for name, model in sorted(Context(paths=".").models.items()):
    if model.kind.is_external and "memory" in name: print(*(f"{c}={t.sql('trino')}" for c, t in model.columns_to_types.items()), sep="|")`;
  const python = await execa(join(await sqlmeshBin(), 'python'), ['-c', script], {
    cwd: project.root,
    env: { SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true' },
  });
  expect(python.stdout.split('\n')).toEqual([
    'no=ROW("a b" DATE, c ARRAY(REAL))|{{ x }}: #1=TIME(3) WITH TIME ZONE|select=UNKNOWN',
    'id=BIGINT|amount=DECIMAL(9, 2)',
  ]);
});

test('MCP and the page find a table with its lineage, while other catalogs fail and hang', async () => {
  const project = await useModels(schema, FILES);
  await project.apply();
  const { call } = await openMcp(project.root);
  expect((await call('catalog', { search: `lakehouse.${schema}` })).tables).toMatchObject([
    { type: 'view', columns: [{ name: 'total' }], lineage: { kind: 'VIEW', reads: [ORDERS] } },
  ]);

  const live = liveReader(withFaults(/"narrow"/), { signal: NEVER });
  const scan = (scope) => (scope.catalog === 'tpch' ? new Promise(() => {}) : live.scan(scope));
  const backend = {
    ...openBackend(await loadConfig(project.root), 'prod'),
    catalogReader: () => ({ ...live, scan }),
  };
  const [page, server] = await Promise.all([openBrowser(), startServer(project.root, { backend })]);
  onTestFinished(() => page.close().then(server.stop));
  const complaints: string[] = [];
  page.on('pageerror', (error) => complaints.push(String(error)));
  const shows = (selector: string, text: string) =>
    page.locator(selector, { hasText: text }).first().waitFor();
  await page.goto(server.url);
  await page.getByRole('link', { name: 'Catalog', exact: true }).click();
  await shows('.callout', 'Still reading tpch');
  await shows('.callout', 'The catalog narrow failed');
  await page.getByRole('navigation', { name: 'Choose a schema' }).getByRole('link', { name: schema }).click();
  await page.getByRole('link', { name: `${schema}.odd.name` }).click();
  await shows('.found td', 'qdigest(bigint)');

  await sharedRows(`COMMENT ON COLUMN ${ODD}."no" IS 'Just written'`);
  await page.getByRole('button', { name: 'Scan again' }).click();
  await shows('.found td', 'Just written');

  await page.getByRole('searchbox', { name: 'Find a table' }).fill(`${schema}.orders.amont`);
  await page.getByRole('link', { name: `${schema}.orders.amount` }).click();
  await shows('.match', 'Net of VAT');
  await page.getByRole('link', { name: `${schema}.orders`, exact: true }).click();
  await shows('.table-comment', HOSTILE);
  await shows('.found dd', `${schema}.totals`);
  await page.getByRole('link', { name: 'amount' }).click();
  await shows('[aria-label="Downstream, direct"]', `${schema}.totals.total`);
  expect(await page.locator('main img').count()).toBe(0);
  expect(complaints).toEqual([]);
});
