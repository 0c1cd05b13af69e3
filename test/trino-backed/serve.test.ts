import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { quoteTable } from '../../src/core/sql/names.ts';
import { PARQUET_SUFFIX } from '../../src/serve/rest/links.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { BIG_ID, semanticProject } from '../support/semantic-project.ts';
import { startServer } from '../support/server.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';

const schema = uniqueName('serve');
const reading = (kind: string, name: string, factor = 1) => ({
  [`models/${name}.sql`]: model(
    `${schema}.${name}`,
    `kind ${kind}, grain id, audits (not_null(columns := id))`,
    `SELECT id, n * ${factor} AS n FROM sources.${schema}.readings`,
  ),
  [`models/semantics/${name}.yml`]: `kind: semantic
name: ${name}
depends_on: ${schema}.${name}
dimensions: [n]
measures:
  - { name: total, type: sum, expression: "{${name}.n}" }
  - { name: this_year, type: max, expression: "year(current_date)" }
`,
});

let project: Awaited<ReturnType<typeof useModels>>;
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  project = await useModels(schema, {
    ...semanticProject(schema),
    ...reading('FULL', 'stored'),
    ...reading('VIEW', 'live'),
    ...reading('VIEW', 'many'),
    'models/many.sql': model(
      `${schema}.many`,
      'kind VIEW, grain id',
      'SELECT n AS id, n FROM UNNEST(sequence(1, 10000) || 10001) AS t (n)',
    ),
  });
  await project.source('readings', 'id, n', '(1, 10)');
  server = await startServer(project.root);
  await project.apply(...onDay(1));
  return server.stop;
});

it('answers a semantic query: submit, poll, result', async () => {
  const query = {
    measures: ['orders.revenue', 'lines.quantity'],
    dimensions: ['customers.region'],
    limit: 2,
    total: true,
  };
  const submitted = await server.post('semantic/rest', { query, ttl_minutes: 60 });
  expect(submitted).toMatchObject({ status: 202, json: { strategy: 'execute' } });
  const { self, result } = submitted.json._links;
  await expect
    .poll(async () => (await server.get(self.href)).json.status, { timeout: 30_000 })
    .toBe('SUCCESS');
  expect((await server.get(result.href)).json).toMatchObject({
    cols: ['customers.region', 'orders.revenue', 'lines.quantity'],
    types: ['varchar', 'decimal(38,2)', 'bigint'],
    rows: [
      ['south', '100.00', null],
      [null, '60.25', 10],
    ],
    total: 3,
  });
});

it('answers for metrics and semantic SQL', async () => {
  expect(
    (await server.get('metric/revenue?granularity=year&dimensions=status&limit=1&wait=true&format=csv')).text,
  ).toMatch(/^revenue.status,revenue.ts.year,revenue.measure\nopen,2026-01-01[^,]*,20.25\n$/);
  const onlyBig = `{"filters": [{"member": "orders.order_id", "operator": "equals", "values": [${BIG_ID}]}], "limit": null}`;
  expect((await server.post('metric/revenue?wait=true', onlyBig)).json.rows).toEqual([
    [expect.stringMatching(/^2026-03-01/), '55.00'],
  ]);
  expect((await server.get('metric/customer_total?wait=true')).json.rows).toEqual([[4]]);
  const sql = 'SELECT MEASURE(revenue) AS paid FROM orders WHERE paid IS TRUE';
  expect((await server.post('semantic/sql?wait=true', { sql })).json).toMatchObject({
    cols: ['paid'],
    rows: [['165.50']],
  });

  expect(await server.get('metric/customer_total?granularity=day')).toMatchObject({
    status: 400,
    json: {
      error: {
        message: expect.stringContaining('has no ts'),
        details: ['at models/metrics/customer_total.yml:2:1'],
      },
    },
  });
  expect(await server.get('metric/revenu')).toMatchObject({
    status: 404,
    json: { error: { fix: expect.stringContaining('Did you mean revenue?') } },
  });
});

it('answers in GraphQL, with every digit', async () => {
  const { status, text } = await server.graphql(
    `query ($id: Decimal) {
      table(where: {customers: {region: {set: false}}}) {
        orders(where: {order_id: {gte: $id}}) { revenue id: largest_id ordered_at { month } }
        customers { region }
      }
      customer_total { measure }
    }`,
    { id: String(BIG_ID) },
  );
  expect([status, text.replace(/ 00:00:00[.\d]*/, '')]).toEqual([
    200,
    `{"data":{"table":[{"orders":{"revenue":55.00,"id":${BIG_ID},"ordered_at":{"month":"2026-03-01"}},"customers":{"region":null}}],"customer_total":[{"measure":4}]}}\n`,
  ]);
  const partly = await server.post('/graphql', { query: '{ lines(timezone: "Nowhere") { count } }' });
  expect(partly.json).toMatchObject({
    data: { lines: null },
    errors: [{ path: ['lines'], extensions: { code: 'BAD_REQUEST' } }],
  });
  expect(await server.graphql('{ orders { revenu } }')).toMatchObject({
    status: 400,
    json: { errors: [{ message: expect.stringContaining('Did you mean "revenue"?') }] },
  });

  const hasty = await startServer(project.root, { backend: server.backend, maxWaitMs: 0 });
  const pending = await hasty.graphql('{ lines { quantity } }');
  expect([pending.status, pending.headers.get('retry-after'), pending.json.data]).toEqual([202, '30', null]);
  const result = async () => (await hasty.get(pending.json.extensions._links.result.href)).json.rows;
  await expect.poll(result, { timeout: 30_000 }).toEqual([[16]]);
  await hasty.close();
});

it('reuses a result only while it must be right, and follows plans and runs that overlap its queries', async () => {
  const submit = async (measure: string, more = {}) =>
    (await server.post('semantic/rest', { query: { measures: [measure] }, ...more })).json;
  const ask = async (measure: string, more = {}) => {
    const { strategy, _links } = await submit(measure, more);
    return [strategy, (await server.get(_links.result.href)).json.rows[0][0]];
  };
  const [first, twin] = await Promise.all([submit('stored.total'), submit('stored.total')]);
  expect([first.strategy, twin.strategy].sort()).toEqual(['await_primary', 'execute']);
  const kept = () => server.get(first._links.result.href);
  expect((await kept()).headers.get('is-stale')).toBeNull();
  expect(await ask('stored.total')).toEqual(['from_cache', 10]);
  expect(await ask('stored.total', { ttl_minutes: 0 })).toEqual(['execute', 10]);
  const { release } = await server.backend.current();
  await sharedTrino().query(
    `UPDATE ${quoteTable(release[`lakehouse.${schema}.stored`].table)} SET n = n + 1`,
  );
  expect(await ask('stored.total')).toEqual(['execute', 11]);
  await ask('stored.this_year');
  expect((await ask('stored.this_year'))[0]).toBe('execute');

  expect(await ask('live.total')).toEqual(['execute', 10]);
  await project.source('readings', 'id, n', '(1, 20)');
  expect(await ask('live.total')).toEqual(['execute', 20]);
  await project.succeed('run', ...onDay(2));
  expect(await ask('stored.total')).toEqual(['execute', 20]);
  expect((await kept()).headers.get('is-stale')).toBe('true');

  project.write(reading('FULL', 'stored', 2));
  let applied = false;
  const plan = project.apply(...onDay(2)).finally(() => (applied = true));
  const client = async () => {
    while (!applied) expect([20, 40]).toContain((await ask('stored.total'))[1]);
  };
  await Promise.all([plan, client(), client()]);
  expect((await ask('stored.total'))[1]).toBe(40);
});

it('describes the layer, the checks and the history', async () => {
  const get = async (path: string) => (await server.get(`/api/v1/${path}`)).json;
  const { models } = await get('metadata/semantic');
  expect(models.find(({ name }) => name === 'revenue')).toMatchObject({
    kind: 'METRIC',
    default_granularity: 'month',
    description: 'Revenue over time.',
    columns: [
      { name: 'measure', kind: 'MEASURE', ltype: 'number' },
      { name: 'ts', ltype: 'time' },
      { name: 'region', ltype: 'string' },
      {},
    ],
  });
  expect((await get('metadata')).lineage).toHaveLength(7);
  expect((await get('quality')).counts).toMatchObject({ fail: 0, pass: 2 });
  expect((await get(`quality/checks?model=${schema}.stored`)).checks).toMatchObject([
    { kind: 'audit', status: 'pass' },
  ]);
  expect((await get('activity/plans')).plans).toMatchObject([{ outcome: 'success' }, { outcome: 'success' }]);
  expect((await get('activity/runs')).runs).toMatchObject([{ command: 'run' }]);
  expect((await get(`activity/models?model=${schema}.stored`)).models.map(({ command }) => command)).toEqual([
    'plan',
    'run',
    'plan',
  ]);
});

it('says when the default limit cuts an answer, and gives no file of it', async () => {
  const ask = (more, format = 'json') =>
    server.post(`semantic/rest?wait=true&format=${format}`, { query: { dimensions: ['many.n'], ...more } });
  const cut = (await ask({})).json;
  expect(cut).toMatchObject({
    row_count: 10_000,
    has_more: true,
    warnings: [expect.stringContaining('10,000')],
  });
  const { href } = cut._links.self;
  for (const path of [`${href}?format=csv`, `${href}?format=parquet`, `${href}${PARQUET_SUFFIX}`])
    expect((await server.get(path)).json.error.code).toBe('RESULT_TOO_LARGE');
  expect((await server.get(`${href}?format=csv&limit=2`)).text).toBe('many.n\n1\n2\n');
  for (const more of [{ offset: 1 }, { limit: 10_000 }])
    expect((await ask(more)).json).toMatchObject({ row_count: 10_000, has_more: false, warnings: [] });
  expect((await ask({ limit: 10_001 }, 'csv')).text.split('\n')).toHaveLength(10_003);
  const { extensions } = (await server.graphql('{ all: many { n } few: many(limit: 1) { n } }')).json;
  expect(extensions).toEqual({ hasMore: true, warnings: [expect.stringMatching(/^all: There are more/)] });
});

it('keeps text as text in CSV, and the sign of zero in every format', async () => {
  const ask = async (format, sql) =>
    (await server.post(`statement?wait=true&format=${format}`, { sql })).text;
  const cells = "'=1+1' AS \"@a\", '-5' AS b, chr(9) || 'x' AS c, 'a;=b' AS d, -5 AS e, -1.50 AS f";
  expect(await ask('csv', `SELECT ${cells}`)).toBe(`'@a,b,c,d,e,f\n'=1+1,'-5,"'\tx","a;=b",-5,-1.50\n`);
  const bound = await server.post('statement?wait=true', '{"sql": "SELECT ?", "params": [-0.0]}');
  expect(bound.json.rows).toEqual([[-0]]);
  for (const format of ['json', 'yaml', 'csv']) {
    const text = await ask(format, 'SELECT -0e0, ARRAY[-0e0, 0e0]');
    expect(text.match(/-0\.0/g), format).toHaveLength(2);
    if (format !== 'csv') expect(parse(text).rows).toEqual([[-0, [-0, 0]]]);
  }
});
