import { expect, onTestFinished, test } from 'vitest';
import { expectToFitPhone, openBrowser, showing } from '../support/browser.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { HOSTILE, salesProject } from '../support/sales-project.ts';
import { spawnServer } from '../support/server.ts';
import { uniqueName } from '../support/shared-cluster.ts';

test('the page follows a project from before its first plan, and nothing leaves its origin', async () => {
  const schema = uniqueName('page');
  const project = await useModels(schema, {
    ...salesProject(schema),
    'models/apart.sql': model(`${schema}.apart`, 'kind VIEW', 'SELECT 1 AS one'),
  });
  const [page, { url, stop }] = await Promise.all([openBrowser(), spawnServer(project)]);
  onTestFinished(async () => void (await stop()));
  const requests: string[] = [];
  const complaints: string[] = [];
  page.context().on('request', (request) => requests.push(request.url()));
  // A model that is deleted while it is selected is rightly not found.
  page.on(
    'console',
    (message) =>
      /model\?name=.*(first|fresh)$/.test(message.location().url) || complaints.push(message.text()),
  );
  page.on('pageerror', (error) => complaints.push(String(error)));
  const shows = showing(page);
  const node = (table: string, state: string) =>
    page.getByRole('link', { name: `lakehouse.${schema}.${table}: ${state}` });

  const response = await page.goto(url);
  expect(response.headers()['content-security-policy']).toMatch(/default-src 'none'.*script-src 'self';/);
  await shows('h2', 'No plan has been applied to prod yet');
  project.write({ 'models/first.sql': model(`${schema}.first`, 'kind FULL', 'SELECT nope') });
  await project.fail('plan', '--auto-apply');
  await node('first', 'Failed').waitFor();
  await shows('.summary .callout', 'nope');
  project.remove('models/first.sql');
  await project.apply(...onDay(4));
  await node('sales', 'Quality warning').click();
  await node('shown', 'Up to date').waitFor();
  expect(await page.getByRole('link', { name: 'Trino UI' }).getAttribute('href')).toMatch(
    /^http:\/\/127.*\/ui\/$/,
  );

  // A column's path, and on along it to the next column's.
  await page.getByRole('tabpanel').getByRole('link', { name: 'amount' }).click();
  await shows('[aria-label="Downstream, direct"]', 'metric takings');
  await shows('.node small', 'amount');
  await page.getByRole('link', { name: `${schema}.shown.amount` }).click();
  await shows('.summary h2', 'shown');
  await shows('[aria-label="Upstream, direct"] li', `${schema}.sales.amount`);
  await node('sales', 'Quality warning').click();

  // The model's detail, by keyboard.
  await shows('.summary', HOSTILE);
  await shows('[role=tabpanel] tr', 'bigint');
  await page.getByRole('tab', { name: 'Columns' }).focus();
  for (const text of ['9007199254740993', '2026-03-01 to 2026-03-03', 'has_many_rows', 'plan #2']) {
    await page.keyboard.press('ArrowRight');
    await shows('[role=tabpanel]', text);
    await expectToFitPhone(page);
  }
  await page.locator('.node[aria-current=true]').focus();
  await page.keyboard.press('ArrowRight');
  await shows('.summary h2', 'shown');
  await page.reload();
  await shows('.summary h2', 'shown');
  await shows('[role=tab][aria-selected=true]', 'Runs');

  await page.getByRole('link', { name: 'Metrics' }).click();
  await page.getByLabel('Grain').selectOption('month');
  await page.getByLabel('Split by').selectOption('shop');
  await shows('.values', HOSTILE);
  expect(await page.locator('.values td').allTextContents()).toEqual([
    ...['2026-03-01', HOSTILE, '9007199254740995'],
    ...['2026-03-01', 'NULL', '7'],
  ]);
  const isPainted = (canvas) =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  expect(await page.locator('canvas').evaluate(isPainted)).toBe(true);

  // A new model that fails, and is then deleted.
  const fresh = (query: string) => ({ 'models/fresh.sql': model(`${schema}.fresh`, 'kind FULL', query) });
  project.write(fresh(`SELECT 1 / (amount - 7) AS x FROM ${schema}.sales`));
  await project.fail('plan', '--auto-apply');
  await page.getByRole('link', { name: 'Activity' }).click();
  await shows('.activity .callout', 'Division by zero');
  await page.getByRole('link', { name: `${schema}.fresh` }).click();
  await node('fresh', 'Failed').waitFor();
  await shows('.summary .callout', 'Division by zero');
  for (const path of ['overview', 'model?name=fresh']) {
    const seen = await (await fetch(`${url}/page/${path}`, { headers: { 'Ldk-Group': 'any' } })).text();
    expect(seen).toContain('not shown to a group');
    expect(seen).not.toContain('Division');
  }
  project.write({ 'models/fresh.sql': 'MODEL (' });
  await shows('.last-failure', /cannot be planned.*models\/fresh.sql:1/);
  project.remove('models/fresh.sql');
  await page.getByRole('link', { name: 'Activity' }).click();
  await shows('.activity td', 'not in prod');
  expect(await page.getByRole('link', { name: `${schema}.fresh` }).count()).toBe(0);

  // Only a view is due.
  const idle = await project.succeed('run', ...onDay(6), '--select-model', 'apart');
  expect(idle.stdout).toContain('Nothing to run');
  await shows('.activity summary', /run #4.*Nothing to run/);
  await shows('header', 'Last run had nothing to do');
  await expectToFitPhone(page);
  expect(complaints).toEqual([]);

  await page.route('**/page/overview', (route) => route.fulfill({ status: 401 }));
  await shows('[role=alert]', 'The server needs its token');
  expect(await page.locator('main img').count()).toBe(0);
  expect(requests).toContain(`${url}/api/v1/query/semantic/rest`);
  expect(requests.filter((each) => new URL(each).origin !== url)).toEqual([]);
});
