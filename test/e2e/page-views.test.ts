import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectToFitPhone, openBrowser, showing } from '../support/browser.ts';
import { model, useModels } from '../support/models.ts';
import { HOSTILE } from '../support/sales-project.ts';
import { endlessQuery, spawnServer } from '../support/server.ts';
import { uniqueName } from '../support/shared-cluster.ts';

const schema = uniqueName('views');
const long = (part: string | number) => `customer_lifetime_value_by_channel_${part}_of_the_monthly_snapshot`;
let server: Awaited<ReturnType<typeof spawnServer>>;

beforeAll(async () => {
  const project = await useModels(schema, {
    // Two weeks, a gap of six, and two more.
    'models/sales.sql': model(
      `${schema}.sales`,
      'kind VIEW, grain day',
      `SELECT date_add('week', n, DATE '2026-03-02') AS day, '${long('shop')}' AS shop, 5 AS amount
       FROM UNNEST(ARRAY[0, 1, 8, 9]) AS t (n)`,
    ),
    'models/semantics/sales.yaml': `kind: semantic
name: sales
depends_on: ${schema}.sales
dimensions: [day, shop, amount]
measures: [{ name: total, type: sum, expression: "{sales.amount}" }]
`,
    'models/people.sql': model(
      `${schema}.people`,
      'kind VIEW, grain id',
      "SELECT * FROM (VALUES (1, 'ann'), (2, 'bo')) AS t (id, name)",
    ),
    'models/semantics/people.yaml': `kind: semantic
name: people
depends_on: ${schema}.people
dimensions: [id, { name: name, mask_expression: "'hidden'" }]
policies: [{ group: staff }, { group: press, mask: [name] }]
`,
    'dq/people.yaml': `kind: dq\ndepends_on: ${schema}.people\nprofiles: [name]\n`,
    'models/metrics/takings.yaml':
      'kind: metric\nname: takings\nmeasure: sales.total\nts: sales.day\ngranularity: week\ndimensions: [sales.shop]\n',
  });
  await project.apply();
  server = await spawnServer(project);
});
afterAll(async () =>
  expect(await server.stop()).toMatchObject({ stderr: expect.not.stringContaining('bug') }),
);

async function openPage() {
  const page = await openBrowser();
  const complaints: string[] = [];
  page.on('pageerror', (error) => complaints.push(String(error)));
  page.on('console', (message) => {
    // Chromium itself tries to style text that is typed over a selection, and is refused.
    const isOwnEditing =
      /^Applying inline style/.test(message.text()) && !message.location().url.endsWith('.js');
    if (message.type() === 'error' && !isOwnEditing && !/status of 4/.test(message.text()))
      complaints.push(message.text());
  });
  const open = (route: Record<string, string>) => page.goto(`${server.url}/#${new URLSearchParams(route)}`);
  const address = () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
  return { page, open, address, complaints, shows: showing(page) };
}

test('Metrics shows what its address says or why it cannot, and draws no line where there is no data', async () => {
  const { page, open, address, complaints, shows } = await openPage();
  await open({ view: 'metrics' });
  await shows('.answer', '4 rows');
  const saved = { view: 'metrics', measure: 'takings.measure', time: 'takings.ts', grain: 'week' };
  expect(address()).toEqual(saved);
  const hasLineAt = (canvas, share) => {
    const { data } = canvas.getContext('2d').getImageData(canvas.width * share, 0, 1, canvas.height);
    return data.some((red, index) => index % 4 === 0 && data[index + 2] - red > 100);
  };
  const canvas = page.locator('canvas');
  expect([await canvas.evaluate(hasLineAt, 0.08), await canvas.evaluate(hasLineAt, 0.5)]).toEqual([
    true,
    false,
  ]);

  await page.clock.setFixedTime('2030-01-02T03:04:05Z');
  const asked = page.waitForResponse('**/semantic/rest');
  await page.getByRole('button', { name: 'Refresh' }).click();
  expect(await (await asked).json()).toMatchObject({ strategy: 'execute' });
  await shows('.freshness', 'As of 2030-01-02 03:04:05 UTC');

  await page.getByLabel('Split by').selectOption('shop');
  await page.getByLabel('Period').selectOption('custom…');
  await page.getByLabel('From').fill('2026-03-09');
  await page.getByLabel('To', { exact: true }).fill('2026-04-27');
  await page.getByRole('button', { name: 'Apply' }).click();
  await page.reload();
  await shows('.answer', '2 rows');
  expect(await page.locator('.values td:first-child').allTextContents()).toEqual([
    '2026-04-27',
    '2026-03-09',
  ]);
  await expectToFitPhone(page);

  for (const [wrong, noun] of [
    [{ measure: 'sales.totl' }, 'measure sales.totl'],
    [{ time: 'takings.at' }, 'time dimension takings.at'],
    [{ grain: 'fortnight' }, 'grain fortnight'],
    [{ range: 'lately' }, 'period lately'],
    [{ view: 'metrix' }, 'view metrix'],
    [{ view: 'lineage', tab: 'sequel' }, 'tab sequel'],
    [{ view: 'lineage', state: 'red' }, 'state red'],
    [{ by: 'takings.shoq' }, 'split takings.shoq'],
  ]) {
    await open({ ...saved, ...wrong });
    await shows('h2', `There is no ${noun}`);
    expect(await page.locator('.values').isVisible()).toBe(false);
  }
  await page.getByRole('link', { name: 'Go on without this split' }).click();
  await shows('.answer', '4 rows');

  for (const [route, text] of [
    [{ view: 'catalog', search: `lakehouse.${schema}.sales` }, 'Show in the graph'],
    [{ view: 'performance' }, 'Slowest models'],
    [{ view: 'diff' }, 'There is only prod'],
  ]) {
    await open(route);
    await shows('main > :not([hidden])', text);
    await expectToFitPhone(page);
  }
  expect(complaints).toEqual([]);
});

test('a large graph says where it is cut, has whole names, and can be searched and walked', async () => {
  const { page, open, address, complaints, shows } = await openPage();
  const node = (table: string, reads: string[] = []) => ({
    name: `lakehouse.s.${table}`,
    schema: 's',
    table,
    kind: 'FULL',
    state: 'current',
    reasons: [],
    reads,
  });
  const parents = Array.from({ length: 45 }, (_, index) => node(long(index)));
  const others = Array.from({ length: 60 }, (_, index) => node(`a_wide_${index}`));
  const wide = node(
    'wide',
    parents.map(({ name }) => name),
  );
  // To build a hundred models would take a minute, and only the drawing is in question.
  const overview = await (await fetch(`${server.url}/page/overview`)).json();
  const graph = [...parents, ...others, node('warehouse_stock'), wide];
  const error = { message: 'A unit test failed.', details: [], fix: 'Mend it.' };
  const about = {
    ...overview.about,
    lastCommand: { ...overview.about.lastCommand, outcome: 'failed', error },
  };
  await page.route('**/page/overview', (route) => route.fulfill({ json: { ...overview, about, graph } }));
  await page.route('**/page/model?*', () => {});
  await open({ model: 's.wide' });
  await shows('.graph-notes', 'The graph is cut: 40 of 107 tables are drawn');
  await shows('.node[aria-current=true]', '+6');
  await shows('.last-failure', 'The last plan failed: A unit test failed.');
  const isCutShort = (all) =>
    all.some((each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1);
  expect(await page.locator('.node, .node strong, .choices a').evaluateAll(isCutShort)).toBe(false);
  await expectToFitPhone(page);

  await page.locator('.node[aria-current=true]').focus();
  const reached = new Set<string>();
  const press = (key: string) =>
    page.evaluate(async (key) => {
      const changed = new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
      document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
      await changed;
      return document.activeElement.dataset.key;
    }, key);
  for (const index of parents.keys()) reached.add(await press(index === 0 ? 'ArrowLeft' : 'ArrowDown'));
  expect(reached).toEqual(new Set(wide.reads));
  await shows('.graph-notes', 'of the 45 parents of s.wide');
  await page.keyboard.press('ArrowRight');
  await expect.poll(() => address().model).toBe(wide.name);

  const found = async (text: string) => {
    await page.getByLabel('Find a model').fill(text);
    return page.locator('.choices a:visible').allTextContents();
  };
  expect((await found('WIDE')).slice(0, 2)).toEqual(['wide', 'a_wide_0']);
  expect(await found('house')).toEqual(['warehouse_stock']);
  expect(await found('lakehouse')).toEqual([]);
  expect(await found('lakehouse.s.wide')).toEqual(['wide']);
  expect(complaints).toEqual([]);
});

test('the SQL tab completes, runs, cancels and saves a query, and points at its mistakes', async () => {
  const { page, open, address, complaints, shows } = await openPage();
  const requests: string[] = [];
  page.on('request', (request) => requests.push(new URL(request.url()).pathname));
  const editor = page.getByRole('textbox', { name: 'Query' });
  const run = async (sql: string) => {
    await editor.fill(sql);
    await page.keyboard.press('ControlOrMeta+Enter');
  };
  const download = async (name: string) => {
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name }).click(),
    ]);
    return readFileSync(await file.path(), 'utf8');
  };
  await open({});
  await shows('.node', 'sales');
  expect(requests).not.toContain('/page/workbench.js');

  // A link fills the editor, and runs nothing.
  await open({ view: 'sql', sql: `SELECT 6 FROM ${schema}.sales s WHERE s` });
  await editor.press('End');
  await page.keyboard.type('.am');
  const offered = page.getByRole('option', { name: 'amount' });
  await offered.click();
  await page.keyboard.type('/5 = 1');
  await expect.poll(() => address().sql).toContain('WHERE s.amount/5 = 1');
  expect(requests).not.toContain('/page/sql');
  await page.getByRole('button', { name: 'Run' }).click();
  await shows('[role=status]', '4 rows');

  await run(`SELECT 9007199254740993 AS "=n", DECIMAL '-1.10' AS d, TIMESTAMP '2026-03-01 00:00:00.000001' AS t,
    '=1+1' AS f, NULL AS z, '' AS e, '${HOSTILE}' AS h, ARRAY[9007199254740993] AS a, 'é' || chr(10) || 'x' AS l`);
  await shows('.grid td', HOSTILE);
  const exact = ['9007199254740993', '-1.10', '2026-03-01 00:00:00.000001'];
  expect(await page.locator('.grid td').allTextContents()).toEqual([
    ...[...exact, '=1+1', 'NULL', '', HOSTILE, '[9007199254740993]', 'é↵x'],
  ]);
  await page.locator('.grid td').last().click();
  expect(await page.getByLabel('Whole value').textContent()).toBe('é\nx');
  expect(await download('Download CSV')).toBe(
    `\uFEFF'=n,d,t,f,z,e,h,a,l\n${exact},'=1+1,,"","${HOSTILE.replaceAll('"', '""')}",[9007199254740993],"é\nx"\n`,
  );
  await expectToFitPhone(page);

  await run('SELECT n FROM TABLE(sequence(1, 10001)) t (n) ORDER BY n');
  await shows('[role=status]', 'Only the first 10,000 rows');
  await page.getByLabel('Rows').evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  await shows('.grid td', /^10000$/);
  expect(await page.locator('.grid tr').count()).toBeLessThan(100);
  expect(await download('Download all as CSV')).toMatch(/\n10000\n10001\n$/);

  await run("-- two\nSELECT '😀', nope FROM (VALUES 1)");
  await shows('[role=alert]', "Line 2, column 14: Column 'nope'");
  await shows('.cm-lintRange-error', /^nope$/);
  await editor.fill('SELECT 1;\nSELECT oops');
  await page.keyboard.press('Shift+Home');
  await page.keyboard.press('ControlOrMeta+Enter');
  await shows('[role=alert]', "Line 2, column 8: Column 'oops'");

  const { sql, fate } = endlessQuery();
  await run(sql);
  await expect.poll(fate, { timeout: 30_000 }).toBe('RUNNING');
  await page.getByRole('button', { name: 'Cancel' }).click();
  await shows('[role=status]', 'Cancelled');
  await expect.poll(fate, { timeout: 30_000 }).toBe('USER_CANCELED');
  expect(complaints).toEqual([]);
});

test("the SQL tab's endpoint only reads, and only for the server's own page", async () => {
  const send = async (sql: string, headers = {}) => {
    const response = await fetch(`${server.url}/page/sql`, {
      method: 'POST',
      body: JSON.stringify({ sql }),
      headers,
    });
    const { error, rows } = await response.json();
    return error?.code ?? rows;
  };
  const view = `${schema}.sales`;
  for (const sql of [
    `DROP VIEW ${view}`,
    `SELECT 1; DROP VIEW ${view}`,
    `EXPLAIN ANALYZE CREATE TABLE ${schema}.made AS SELECT 1 AS one`,
    `EXECUTE IMMEDIATE 'DROP VIEW ${view}'`,
    'START TRANSACTION',
  ])
    expect(await send(sql), sql).toBe('READ_ONLY');
  expect(await send(`SHOW TABLES FROM ${schema};`)).toEqual([['people'], ['sales']]);
  expect(await send('SELECT 1', { Origin: 'http://localhost:1' })).toBe('FORBIDDEN');
  expect(await send('SELECT 1', { 'Sec-Fetch-Site': 'cross-site' })).toBe('FORBIDDEN');
});

test('the page shows what a group sees, and gives it no raw rows', async () => {
  const { page, open, complaints, shows } = await openPage();
  await open({ view: 'metrics', measure: 'people.count', by: 'people.name' });
  await shows('h2', 'people has policies');
  await page.getByLabel('View as').selectOption('staff');
  await shows('.values', 'ann');
  await page.getByLabel('View as').selectOption('press');
  await shows('.values', 'hidden');
  expect(await page.locator('.values td').allTextContents()).toEqual(['hidden', '2']);
  await expectToFitPhone(page);
  await page.getByRole('link', { name: 'SQL' }).click();
  await page.reload();
  await shows('h2', 'SQL is not for a group');
  await page.getByLabel('View as').selectOption('no group');
  await page.getByRole('textbox', { name: 'Query' }).waitFor();
  await page.goto(`${server.url}/?as=誰#view=metrics&measure=people.count`);
  await shows('h2', 'has no rule');
  expect(complaints).toEqual([]);

  const asPress = (path: string, init = {}) =>
    fetch(server.url + path, { ...init, headers: { 'Ldk-Group': 'press' } });
  const query = { method: 'POST', body: JSON.stringify({ sql: `SELECT name FROM ${schema}.people` }) };
  for (const asked of [
    asPress('/page/sql', query),
    asPress('/page/sql/', query),
    asPress('/page/diff?env=dev'),
    asPress('/page/activity'),
  ])
    expect((await asked).status).toBe(403);
  const detail = '/page/model?name=people';
  expect((await (await fetch(server.url + detail)).json()).quality).toHaveLength(1);
  expect(await (await asPress(detail)).json()).toMatchObject({ table: 'people', quality: [] });
});
